#include "tools/plugin/loops/match/division.hpp"

#include <algorithm>

#include "tools/plugin/loops/match/unrolled.hpp"
#include "tools/plugin/loops/model/near_miss.hpp"

namespace shunt::plugin::loops {
namespace {

// Which statements have to wait for which, directly or not.
class Order {
 public:
  Order(size_t size, Dependences& dependences) : later_(size) {
    for (size_t a = 0; a < size; ++a) {
      for (size_t b = 0; b < size; ++b) later_[a] |= dependences.must_precede(a, b) ? only(b) : 0;
    }
    close();
  }

  StatementSet after(StatementSet set) const {
    StatementSet all = 0;
    for (size_t i = 0; i < later_.size(); ++i) all |= (set & only(i)) != 0 ? later_[i] : 0;
    return all;
  }

  StatementSet before(StatementSet set) const {
    StatementSet all = 0;
    for (size_t i = 0; i < later_.size(); ++i) all |= (later_[i] & set) != 0 ? only(i) : 0;
    return all;
  }

  // With the statements that would have to run in its midst.
  StatementSet whole(StatementSet set) const { return set | (after(set) & before(set)); }

  void join(StatementSet set) {
    for (size_t i = 0; i < later_.size(); ++i) later_[i] |= (set & only(i)) != 0 ? set : 0;
    close();
  }

 private:
  void close() {
    for (size_t via = 0; via < later_.size(); ++via) {
      for (StatementSet& set : later_) set |= (set & only(via)) != 0 ? later_[via] : 0;
    }
  }

  std::vector<StatementSet> later_;
};

// One side of a branch, such as the lower half of a Gauss-Seidel sweep, is not what its author wrote.
bool has_all_sides(const Nest& nest, StatementSet set) {
  for (size_t a = 0; a < nest.statements.size(); ++a) {
    for (size_t b = 0; b < nest.statements.size(); ++b) {
      const Statement &inside = nest.statements[a], &outside = nest.statements[b];
      if ((set & only(a)) != 0 && (set & only(b)) == 0 && inside.adds && outside.adds &&
          inside.source == outside.source && inside.limits != outside.limits)
        return false;
    }
  }
  return true;
}

Match with_any_scaling(Matcher& matcher, const Order& order, const Match& match, StatementSet free) {
  for (size_t i = 0; i < most_statements_in_set; ++i) {
    const StatementSet both = match.statements | only(i);
    if ((free & ~match.statements & only(i)) == 0 || order.whole(both) != both) continue;
    // An alpha of a solve may as well come after it.
    const bool comes_after = (order.after(match.statements) & only(i)) != 0;
    const std::optional<Match> scaled = matcher.with_scaling(match, i);
    if (scaled && (!comes_after || match.entry->scale->scalar == 'a')) return *scaled;
  }
  return match;
}

}  // namespace

Division divide(Nest& nest, const Layout& layout, Dependences& dependences) {
  const size_t size = nest.statements.size();
  if (size >= most_statements_in_set) throw NearMiss("it is too long");
  Order order(size, dependences);
  Division division;
  for (size_t i = 0; i < size; ++i) division.cyclic |= order.after(only(i)) & only(i);

  Matcher matcher(nest, layout, dependences);
  std::vector<Match> matches;
  StatementSet free = only(size) - 1;
  const auto stands_alone = [&](const Match& match) {
    return order.whole(match.statements) == match.statements && has_all_sides(nest, match.statements);
  };
  for (const Operator& entry : library()) {
    while (const std::optional<Match> match = matcher.find(entry, free, stands_alone)) {
      const StatementSet taken =
          matches.emplace_back(with_any_scaling(matcher, order, *match, free)).statements;
      order.join(taken);
      free &= ~taken;
    }
  }

  const auto can_join = [&](StatementSet first, StatementSet others) {
    if (order.whole(first | others) != (first | others) || (order.after(others) & first) != 0) return false;
    order.join(first | others);
    return true;
  };
  while (join_copies(matches, layout, can_join)) {
  }

  // Neighbours that stay in loops stay in one, in their order.
  for (StatementSet left = only(size) - 1; left != 0;) {
    size_t next = 0;
    while ((left & only(next)) == 0 || (order.before(only(next)) & left & ~order.whole(only(next))) != 0)
      ++next;
    const StatementSet set = order.whole(only(next));
    left &= ~set;
    if (const auto match = std::ranges::find(matches, set, &Match::statements); match != matches.end()) {
      division.parts.push_back({set, *match});
    } else if (!division.parts.empty() && !division.parts.back().match) {
      division.parts.back().statements |= set;
    } else {
      division.parts.push_back({set, std::nullopt});
    }
  }
  return division;
}

}  // namespace shunt::plugin::loops
