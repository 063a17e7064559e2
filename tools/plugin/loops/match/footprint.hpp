// All the memory that a divided nest touches, for the guard to check that what is written overlaps nothing.
#pragma once

#include "tools/plugin/loops/match/division.hpp"

namespace shunt::plugin::loops {

struct Footprint {
  View view;
  loop::Use use;
};

// Each operand of a match is among them. Throws if the guard could never pass.
std::vector<Footprint> footprints_of(Nest& nest, const Layout& layout, Dependences& dependences,
                                     const Division& division);

// A view's part that steps through a table of rows, and the rest. For a plain view, the first is empty.
std::pair<std::optional<View>, View> split_table(const Graph& graph, const View& view);

}  // namespace shunt::plugin::loops
