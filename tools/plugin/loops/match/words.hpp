// What was derived from a nest, in words for its author.
#pragma once

#include "tools/plugin/loops/match/division.hpp"

namespace shunt::plugin::loops {

// Such as "C[i,j] = b*C[i,j] + a*sum_k A[i,k]*B[k,j]".
std::string formula_of(const Match& match);
std::string domain_of(const Match& match);
std::string layout_of(const Graph& graph, const Match& match);

// Why a statement is no operator.
std::string fault_of(const Nest& nest, const Layout& layout, const Division& division, size_t statement);

}  // namespace shunt::plugin::loops
