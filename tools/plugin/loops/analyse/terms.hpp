// A real value as a sum of products. Only a scalar is multiplied into a sum and nothing cancels, since either
// could cost more accuracy than reordering a sum does.
#pragma once

#include "tools/plugin/loops/analyse/layout.hpp"

namespace shunt::plugin::loops {

struct Factor {
  NodeId node;
  bool divides = false;
  auto operator<=>(const Factor&) const = default;
};

struct Term {
  bool is_negative = false;
  std::vector<Factor> scalars{};  // which are stable; sorted
  std::vector<Factor> factors{};

  bool is_one() const { return !is_negative && scalars.empty() && factors.empty(); }
  Term coefficient() const { return {is_negative, scalars}; }
  bool operator==(const Term&) const = default;
};

Term operator*(const Term& a, const Term& b);

// A constant 0 has none.
std::vector<Term> terms_of(const Graph& graph, const Layout& layout, NodeId value);

NodeId sum_of(Graph& graph, const std::vector<Term>& terms, Type type);

}  // namespace shunt::plugin::loops
