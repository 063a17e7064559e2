#include "tools/plugin/loops/analyse/terms.hpp"

#include <algorithm>

#include "tools/plugin/loops/model/near_miss.hpp"

namespace shunt::plugin::loops {
namespace {

using Kind = Node::Kind;
using Terms = std::vector<Term>;

class Expansion {
 public:
  Expansion(const Graph& graph, const Layout& layout) : graph_(graph), layout_(layout) {}

  Terms of(NodeId id) {
    if (++steps_ > 500) throw NearMiss("it is too long");
    const Node& node = graph_[id];
    const std::vector<NodeId>& operands = node.operands;
    if (graph_.number(id) == 0) return {};
    if (node.kind == Kind::negate) return negated(of(operands[0]));
    if (node.kind == Kind::multiply) return product(operands[0], operands[1]);
    if (layout_.is_stable(id)) return {whole(id)};
    switch (node.kind) {
      case Kind::add: return joined(of(operands[0]), of(operands[1]));
      case Kind::subtract: return joined(of(operands[0]), negated(of(operands[1])));
      case Kind::multiply_add: return joined(product(operands[0], operands[1]), of(operands[2]));
      case Kind::divide: return {single(operands[0], of(operands[0])) * whole(operands[1], true)};
      default: return {whole(id)};
    }
  }

 private:
  static Terms negated(Terms terms) {
    for (Term& term : terms) term.is_negative = !term.is_negative;
    return terms;
  }

  static Terms joined(Terms terms, const Terms& more) {
    terms.insert(terms.end(), more.begin(), more.end());
    return terms;
  }

  Term whole(NodeId id, bool divides = false) const {
    if (const auto number = graph_.number(id); number && std::abs(*number) == 1) return {*number < 0};
    return layout_.is_stable(id) ? Term{false, {{id, divides}}} : Term{false, {}, {{id, divides}}};
  }

  Term single(NodeId id, const Terms& terms) const { return terms.size() == 1 ? terms[0] : whole(id); }

  Terms product(NodeId a, NodeId b) {
    if (layout_.is_stable(b)) std::swap(a, b);
    const Term left = single(a, of(a));
    Terms terms = of(b);
    if (terms.empty() || !left.factors.empty()) terms = {single(b, terms)};
    for (Term& term : terms) term = left * term;
    return terms;
  }

  const Graph& graph_;
  const Layout& layout_;
  int steps_ = 0;
};

NodeId magnitude_of(Graph& graph, const Term& term, Type type) {
  std::vector<Factor> all = term.scalars;
  all.insert(all.end(), term.factors.begin(), term.factors.end());
  std::ranges::stable_sort(all, {}, &Factor::divides);
  NodeId product = all.empty() || all[0].divides ? graph.number(1, type) : no_node;
  for (const Factor& factor : all) {
    product = product == no_node
                  ? factor.node
                  : graph.arithmetic(factor.divides ? Kind::divide : Kind::multiply, {product, factor.node});
  }
  return product;
}

}  // namespace

Term operator*(const Term& a, const Term& b) {
  Term product{a.is_negative != b.is_negative, {}, a.factors};
  std::ranges::merge(a.scalars, b.scalars, std::back_inserter(product.scalars));
  product.factors.insert(product.factors.end(), b.factors.begin(), b.factors.end());
  return product;
}

Terms terms_of(const Graph& graph, const Layout& layout, NodeId value) {
  return Expansion(graph, layout).of(value);
}

NodeId sum_of(Graph& graph, const Terms& terms, Type type) {
  NodeId sum = no_node;
  for (const Term& term : terms) {
    const NodeId size = magnitude_of(graph, term, type);
    if (sum == no_node) {
      sum = term.is_negative ? graph.arithmetic(Kind::negate, {size}) : size;
    } else {
      sum = graph.arithmetic(term.is_negative ? Kind::subtract : Kind::add, {sum, size});
    }
  }
  return sum != no_node ? sum : graph.number(0, type);
}

}  // namespace shunt::plugin::loops
