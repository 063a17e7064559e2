#include "tools/plugin/loops/match/match.hpp"

#include <algorithm>
#include <numeric>

namespace shunt::plugin::loops {

// A formula's index is the sum of a loop's index and a shift. On a diagonal, it has two such loops.
struct Matcher::Binding {
  struct Index {
    char name;
    int64_t shift;
  };
  std::map<int, Index> by_loop;
  std::map<char, int> depths;  // by name
};

namespace {

using Age = Formula::Operand::Age;

// That two sizes are equal, which the guard checks if it is not known.
bool equate(Match& match, const Polynomial& a, const Polynomial& b) {
  if (const auto difference = (a - b).constant()) return *difference == 0;
  match.zeros.push_back(a - b);
  return true;
}

// The relation that makes one index follow another.
const Domain::Relation* diagonal_of(const Domain& domain) {
  for (const Domain::Relation& one : domain.relations) {
    for (const Domain::Relation& other : domain.relations) {
      if (one.larger == other.smaller && one.smaller == other.larger && one.gap == -other.gap) return &one;
    }
  }
  return nullptr;
}

bool fit_scalar(Match& match, const Formula& formula, Term coefficient) {
  coefficient.is_negative = coefficient.is_negative != formula.subtracts;
  // A product with a reciprocal is not the quotient, and only a sum excuses the difference.
  const bool has_sum = formula.indices.size() > formula.target.indices.size();
  if (!has_sum && (match.entry->level() == 1 || !formula.adds) &&
      std::ranges::any_of(coefficient.scalars, &Factor::divides))
    return false;
  if (formula.scalar == 0) return coefficient.is_one();
  if (formula.scalar == 'b') return match.beta = coefficient, true;
  if (!match.alpha) match.alpha = coefficient;
  return match.alpha == coefficient;
}

}  // namespace

Matcher::Matcher(Nest& nest, const Layout& layout, Dependences& dependences)
    : nest_(nest), layout_(layout), dependences_(dependences) {
  for (const Statement& statement : nest.statements)
    terms_.push_back(terms_of(nest.graph, layout, statement.value));
}

bool Matcher::fit_domain(Match& match, const Formula& formula, size_t statement, Binding& binding) {
  const Domain& domain = dependences_.domain(statement);
  const Domain::Relation* diagonal = diagonal_of(domain);
  if (domain.relations.size() != (formula.triangle ? 1 : 0) + (diagonal != nullptr ? 2U : 0)) return false;
  Formula::Triangle triangle = formula.triangle.value_or(Formula::Triangle{});
  if (match.is_upper) std::swap(triangle.larger, triangle.smaller);
  if (formula.triangle) {
    const Domain::Relation& relation = domain.relations[0];
    if (relation.larger != binding.depths[triangle.larger] ||
        relation.smaller != binding.depths[triangle.smaller] ||
        domain.ranges[relation.larger].lower != domain.ranges[relation.smaller].lower + relation.gap)
      return false;
  }

  std::map<char, Polynomial> sizes;
  for (const auto& [name, depth] : binding.depths) {
    const int64_t shift = (name == triangle.larger ? triangle.gap : 0) - domain.ranges[depth].lower;
    const int loop = domain.loops[depth];
    if ((nest_.loops[loop].row_start != no_node) != (formula.is_sparse && name == 'k')) return false;
    binding.by_loop[loop] = {name, shift};
    if (diagonal != nullptr && depth == diagonal->larger)
      binding.by_loop[domain.loops[diagonal->smaller]] = {name, shift + diagonal->gap};
    sizes[name] = domain.ranges[depth].upper + shift + (name == triangle.smaller ? triangle.gap : 0);
  }
  if (formula.triangle) {
    if (!equate(match, sizes[triangle.larger], sizes[triangle.smaller])) return false;
    sizes[triangle.smaller] = sizes[triangle.larger];
  }
  return std::ranges::all_of(sizes, [&](const auto& size) {
    return equate(match, match.sizes.insert(size).first->second, size.second);
  });
}

bool Matcher::fit_operand(Match& match, const Formula::Operand& operand, NodeId read,
                          const Binding& binding) {
  if (nest_.graph[read].kind != Node::Kind::read) return false;
  const Access& access = layout_[read];
  if ((access.columns != no_node) != operand.is_by_column) return false;
  View view{nest_.graph[read].type, access.base};
  std::map<char, Polynomial> strides;
  for (const auto& [loop, stride] : access.strides) {
    const Binding::Index& index = binding.by_loop.at(loop);
    strides[index.name] = strides[index.name] + stride;
    view.base = view.base - stride * index.shift;
  }
  // An input that is also the output must be written as such in the formula.
  const char output = match.entry->operands[0];
  if (operand.name != output && access.array == match.arrays.at(output)) return false;
  // With its output's pointer, it is more likely a solve that could not be followed.
  if (operand.name != output && (match.entry->flags & loop::flag::out_of_place) != 0 &&
      nest_.graph.pointers(view.base) == nest_.graph.pointers(match.operands.at(output).base))
    return false;
  if (match.arrays.emplace(operand.name, access.array).first->second != access.array) return false;

  const auto known = match.operands.find(operand.name);
  if (known == match.operands.end()) {
    for (const char index : operand.indices) view.dimensions.push_back({strides[index], match.sizes[index]});
    const auto& all = view.dimensions;
    // Equal strides make a convolution.
    if (strides.size() != all.size() || std::ranges::count(all, 0, &View::Dimension::stride) > 0 ||
        (all.size() == 2 && (all[0].stride == all[1].stride || all[0].stride == 0 - all[1].stride)))
      return false;
    return match.operands.emplace(operand.name, view).second;
  }
  std::map<char, Polynomial> expected;
  for (size_t d = 0; d < operand.indices.size(); ++d)
    expected[operand.indices[d]] = expected[operand.indices[d]] + known->second.dimensions[d].stride;
  return view.base == known->second.base && strides == expected;
}

bool Matcher::fit_rows(Match& match, const Binding& binding, NodeId by_column) {
  const auto packed = [&](NodeId read, int loop, const Polynomial& extent) -> std::optional<View> {
    const Type type = nest_.graph[read].type;
    const Access& access = layout_[read];
    if (type.bits < 32 || access.columns != no_node ||
        access.strides != std::map<int, Polynomial>{{loop, type.bytes()}})
      return std::nullopt;
    return View{type, access.base, {{type.bytes(), extent}}};
  };
  const int rows = binding.by_loop.begin()->first, entries = binding.by_loop.rbegin()->first;
  match.starts = packed(nest_.loops[entries].row_start, rows, match.sizes['i'] + 1);
  match.columns = packed(layout_[by_column].columns, entries, 1);
  return match.starts && match.columns;
}

bool Matcher::fit(const Match& so_far, const Formula& formula, size_t statement, const Next& next) {
  const Statement& source = nest_.statements[statement];
  const bool clears = terms_[statement].empty() && formula.scalar == 'b';
  const Term term = clears                          ? Term{false, {}, {{source.target}}}
                    : terms_[statement].size() == 1 ? terms_[statement][0]
                                                    : Term{};
  if (source.adds != formula.adds || term.factors.size() != formula.factors.size()) return false;
  if (formula.is_under_root && !nest_.takes_root) return false;
  const Domain& domain = dependences_.domain(statement);
  std::vector<int> depths(domain.loops.size());
  std::iota(depths.begin(), depths.end(), 0);
  if (const Domain::Relation* diagonal = diagonal_of(domain)) std::erase(depths, diagonal->smaller);
  if (!domain.is_exact || depths.size() != formula.indices.size()) return false;

  do {
    Match match = so_far;
    Binding binding;
    for (size_t i = 0; i < depths.size(); ++i) binding.depths[formula.indices[i]] = depths[i];
    if (!fit_domain(match, formula, statement, binding) ||
        !fit_operand(match, formula.target, source.target, binding) ||
        !fit_scalar(match, formula, term.coefficient()))
      continue;
    match.statements |= only(statement);
    match.overwrites = clears;
    std::vector<Factor> factors = term.factors;
    std::ranges::sort(factors);
    do {
      Match whole = match;
      std::vector<NodeId> reads;
      for (const Formula::Operand& operand : formula.factors) {
        const Factor& factor = factors[reads.size()];
        if (factor.divides != operand.divides || !fit_operand(whole, operand, factor.node, binding) ||
            (operand.is_by_column && !fit_rows(whole, binding, factor.node)))
          break;
        reads.push_back(factor.node);
      }
      if (reads.size() == factors.size() && next(whole, reads)) return true;
    } while (std::ranges::next_permutation(factors).found);
  } while (std::ranges::next_permutation(depths).found);
  return false;
}

// Whether the loops change and read each element of the output in the order that the entry gives.
bool Matcher::is_in_order(const Operator& entry, const std::vector<size_t>& statements,
                          const std::vector<std::vector<NodeId>>& factors) {
  const auto write = [&](size_t step) {
    return Touch{statements[step], nest_.statements[statements[step]].target};
  };
  for (size_t step = 0; step < statements.size(); ++step) {
    for (size_t other = 0; other < statements.size(); ++other) {
      const bool commutes = entry.steps[step].adds && entry.steps[other].adds;
      if (other > step && !commutes && dependences_.can_precede(write(other), write(step))) return false;
      for (size_t i = 0; i < factors[step].size(); ++i) {
        const Touch read{statements[step], factors[step][i]};
        const Age age = entry.steps[step].factors[i].age;
        if ((age == Age::done && dependences_.can_precede(read, write(other))) ||
            (age == Age::old && dependences_.can_precede(write(other), read)))
          return false;
      }
    }
  }
  return true;
}

std::optional<Match> Matcher::find(const Operator& entry, StatementSet free,
                                   const std::function<bool(const Match&)>& acceptable) {
  // A matrix has to be known before its diagonal.
  std::vector<size_t> order(entry.steps.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](size_t step) { return entry.steps[step].indices.size(); });

  std::optional<Match> found;
  std::vector<size_t> statements(order.size());
  std::vector<std::vector<NodeId>> factors(order.size());
  const std::function<bool(const Match&, size_t)> extend = [&](const Match& match, size_t done) {
    if (done == order.size()) {
      if (!is_in_order(entry, statements, factors) || !acceptable(match)) return false;
      found = match;
      found->deepest = statements[order[0]];
      return true;
    }
    const size_t step = order[done];
    const Next next = [&](const Match& more, const std::vector<NodeId>& reads) {
      factors[step] = reads;
      return extend(more, done + 1);
    };
    for (size_t i = 0; i < nest_.statements.size(); ++i) {
      statements[step] = i;
      if ((free & ~match.statements & only(i)) != 0 && fit(match, entry.steps[step], i, next)) return true;
    }
    return false;
  };
  if (!extend({&entry, false}, 0) && entry.steps[order[0]].triangle) extend({&entry, true}, 0);
  return found;
}

std::optional<Match> Matcher::with_scaling(const Match& match, size_t statement) {
  if (!match.entry->scale) return std::nullopt;
  Match unscaled = match;
  unscaled.alpha.reset();
  std::optional<Match> found;
  // A size that is not known to be the same might make the guard fail where the operator alone would pass.
  fit(unscaled, *match.entry->scale, statement,
      [&](const Match& scaled, const std::vector<NodeId>& /*factors*/) {
        if (scaled.zeros.size() == match.zeros.size()) found = scaled;
        return found.has_value();
      });
  if (found) {
    found->alpha = found->alpha.value_or(Term{}) * match.alpha.value_or(Term{});
    found->has_scaling = true;
  }
  return found;
}

}  // namespace shunt::plugin::loops
