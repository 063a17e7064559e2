// A loop that was unrolled by hand gives a match for each copy of its body. Together they are one.
#pragma once

#include "tools/plugin/loops/match/match.hpp"

namespace shunt::plugin::loops {

// Joins the first such copies for which `can_join` holds. Of those it is given, only the first may scale what
// the others add to. False if there are none.
bool join_copies(std::vector<Match>& matches, const Layout& layout,
                 const std::function<bool(StatementSet first, StatementSet others)>& can_join);

}  // namespace shunt::plugin::loops
