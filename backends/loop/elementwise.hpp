// Copies and scales the elements of views, and touches nothing outside a part.
#pragma once

#include "backends/loop/view.hpp"
#include "backends/routine/call.hpp"

namespace shunt::loop {

// The views have the same extents, and at most one has a table.
void copy_elements(Precision precision, const View& to, const View& from, Part part);
void add_elements(Precision precision, const View& to, const View& from, Part part);

// A factor of 0 keeps NaNs.
void scale_elements(Precision precision, const View& view, double factor, Part part);
void clear_elements(Precision precision, const View& view, Part part);

}  // namespace shunt::loop
