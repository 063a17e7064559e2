#include "tools/plugin/loops/model/graph.hpp"

#include <algorithm>
#include <bit>

#include "tools/plugin/loops/model/near_miss.hpp"

namespace shunt::plugin::loops {

using Kind = Node::Kind;

NodeId Graph::add(const Node& node) {
  constexpr size_t most_nodes = 20'000;
  if (const auto known = ids_.find(node); known != ids_.end()) return known->second;
  if (entries_.size() == most_nodes) throw NearMiss("it is too long");

  const auto id = static_cast<NodeId>(entries_.size());
  Entry& entry = entries_.emplace_back(Entry{node});
  const bool belongs_to_loop =
      node.kind == Kind::counter || node.kind == Kind::carried || node.kind == Kind::accumulator;
  entry.loops = belongs_to_loop ? 1U << node.loop : 0;
  entry.reads_reals = node.kind == Kind::read && node.type.is_real();
  for (const NodeId part : parts(id)) {
    entry.loops |= loops(part);
    entry.reads_reals |= reads_reals(part);
  }
  ids_.emplace(entry.node, id);
  return id;
}

NodeId Graph::add(const Polynomial& value, Type type, bool may_wrap) {
  if (value.monomials().size() == 1 && !value.constant()) {
    const NodeId atom = value.monomials()[0].atoms[0];
    if ((*this)[atom].type == type && value == Polynomial::atom(atom)) return atom;
  }
  return add({.type = type, .polynomial = value, .may_wrap = may_wrap && type.bits < 64});
}

NodeId Graph::number(double value, Type type) {
  return add({.kind = Kind::number, .type = type, .number_bits = std::bit_cast<int64_t>(value)});
}

NodeId Graph::arithmetic(Kind kind, const std::vector<NodeId>& operands) {
  return add({kind, (*this)[operands[0]].type, operands});
}

Polynomial Graph::minimum(const Polynomial& a, const Polynomial& b) {
  if (const auto gap = (a - b).constant()) return *gap < 0 ? a : b;
  return Polynomial::atom(add({Kind::minimum, {}, {add(std::min(a, b)), add(std::max(a, b))}}));
}

Polynomial Graph::polynomial(NodeId id) const {
  return (*this)[id].kind == Kind::polynomial ? (*this)[id].polynomial : Polynomial::atom(id);
}

std::optional<double> Graph::number(NodeId id) const {
  if ((*this)[id].kind != Kind::number) return std::nullopt;
  return std::bit_cast<double>((*this)[id].number_bits);
}

std::vector<NodeId> Graph::pointers(const Polynomial& address) const {
  std::vector<NodeId> atoms = address.atoms();
  std::erase_if(atoms, [&](NodeId atom) { return !(*this)[atom].type.is_pointer(); });
  return atoms;
}

uint32_t Graph::loops(const Polynomial& value) const {
  uint32_t all = 0;
  for (const NodeId atom : value.atoms()) all |= loops(atom);
  return all;
}

std::vector<NodeId> Graph::parts(NodeId id) const {
  const Node& node = (*this)[id];
  return node.kind == Kind::polynomial ? node.polynomial.atoms() : node.operands;
}

std::vector<NodeId> Graph::find(Kind kind, NodeId root) const {
  std::vector<NodeId> seen{root};
  // A node comes after its parts.
  std::vector<bool> is_seen(root);
  for (size_t i = 0; i < seen.size(); ++i) {
    for (const NodeId part : parts(seen[i])) {
      if (!is_seen[part]) seen.push_back(part);
      is_seen[part] = true;
    }
  }
  std::erase_if(seen, [&](NodeId id) { return (*this)[id].kind != kind; });
  return seen;
}

bool Graph::mentions(NodeId root, NodeId part) const {
  return root >= part && std::ranges::count(find((*this)[part].kind, root), part) > 0;
}

NodeId Graph::rewrite(NodeId root, const Change& change, std::map<NodeId, NodeId>& done) {
  if (const auto known = done.find(root); known != done.end()) return known->second;
  bool is_changed = false;
  for (const NodeId part : parts(root)) is_changed |= rewrite(part, change, done) != part;
  if (!is_changed) return done[root] = change(root);

  Node node = (*this)[root];
  for (NodeId& operand : node.operands) operand = done[operand];
  if (node.kind != Kind::polynomial) return done[root] = change(add(node));
  Polynomial sum;
  for (const Polynomial::Monomial& monomial : node.polynomial.monomials()) {
    Polynomial product = monomial.coefficient;
    for (const NodeId atom : monomial.atoms) {
      if (atom != no_node) product = product * polynomial(done[atom]);
    }
    sum = sum + product;
  }
  // A lone atom has been through `change` already.
  return done[root] = add(sum, node.type, node.may_wrap);
}

NodeId Graph::rewrite(NodeId root, const Change& change) {
  std::map<NodeId, NodeId> done;
  return rewrite(root, change, done);
}

NodeId Graph::replace(NodeId root, NodeId part, NodeId by) {
  if (root < part) return root;
  std::map<NodeId, NodeId> done{{part, by}};
  return rewrite(root, std::identity{}, done);
}

Polynomial Graph::replace(const Polynomial& value, NodeId atom, const Polynomial& by) {
  return polynomial(replace(add(value), atom, add(by, (*this)[atom].type)));
}

}  // namespace shunt::plugin::loops
