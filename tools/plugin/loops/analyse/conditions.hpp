// Turns what must hold in every iteration into what the guard can test once.
#pragma once

#include "tools/plugin/loops/model/nest.hpp"

namespace shunt::plugin::loops {

// Puts the first row's size for a[i].size(), and adds the condition that all rows have it.
void assume_rows_of_one_size(Nest& nest);

// Takes the counters out of the conditions, by testing at the domain's corners. They must still count from 0.
void move_conditions_to_corners(Nest& nest);

// Drops those that are known or implied, and throws if one cannot be met.
void tidy_conditions(Nest& nest);

}  // namespace shunt::plugin::loops
