#include "tools/plugin/loops/analyse/sums.hpp"

#include <algorithm>

#include "tools/plugin/loops/analyse/terms.hpp"
#include "tools/plugin/loops/model/near_miss.hpp"

namespace shunt::plugin::loops {
namespace {

using Kind = Node::Kind;

class Sums {
 public:
  Sums(Nest& nest, const Layout& layout, Dependences& dependences)
      : nest_(nest), graph_(nest.graph), all_(nest.statements), layout_(layout), dependences_(dependences) {}

  void run() {
    move_reads_to_uses();
    for (size_t i = all_.size(); i-- > 0;) {
      if (dependences_.domain(i).is_empty) all_.erase(at(i));
    }
    for (size_t i = all_.size(); i-- > 0;) {
      if (layout_.array_of(all_[i].target).is_storage) split(i, false);
    }
    for (size_t i = 0; i < all_.size();) i = fold_accumulator(i) ? 0 : i + 1;
    for (size_t i = all_.size(); i-- > 0;) split(i, is_added_to_later(i));
  }

 private:
  std::vector<Statement>::iterator at(size_t statement) const {
    return all_.begin() + static_cast<ptrdiff_t>(statement);
  }
  std::vector<Term> terms(NodeId value) const { return terms_of(graph_, layout_, value); }
  size_t depth(size_t statement) { return dependences_.domain(statement).loops.size(); }
  static Term plain(NodeId read) { return {false, {}, {{read}}}; }

  bool mentions(const Term& term, NodeId read) const {
    return std::ranges::any_of(term.factors,
                               [&](const Factor& each) { return graph_.mentions(each.node, read); });
  }

  // Whether `value`, which is a part of the reader's, can read what `write` writes in one iteration of
  // `shared` loops.
  bool reads_from(size_t reader, NodeId value, Touch write, size_t shared) {
    return std::ranges::any_of(graph_.find(Kind::read, value), [&](NodeId read) {
      return dependences_.can_meet({reader, read}, write, shared);
    });
  }

  // After this a statement reads its operands as it runs, however early the source did.
  void move_reads_to_uses() {
    for (size_t user = 0; user < all_.size(); ++user) {
      for (const NodeId read : dependences_.reads(user)) {
        if (!graph_[read].type.is_real()) continue;
        const size_t outside = nest_.loops_around(graph_[read].loop).size();
        for (size_t writer = graph_[read].position; writer < all_.size(); ++writer) {
          const bool is_between = writer < user || dependences_.shared_loops(writer, user) > outside;
          if (is_between && dependences_.can_meet({user, read}, {writer, all_[writer].target}, outside))
            throw NearMiss("a dependence is carried in a temporary, past a store to its element");
        }
      }
    }
    const auto forget_when = [&](NodeId id) {
      return graph_[id].kind == Kind::read ? graph_.read(graph_[id].operands[0], graph_[id].type) : id;
    };
    for (NodeId* root : nest_.roots()) *root = graph_.rewrite(*root, forget_when);
  }

  Statement like(size_t statement, const std::vector<Term>& sum, bool adds) {
    Statement changed = all_[statement];
    changed.value = sum_of(graph_, sum, graph_[changed.target].type);
    changed.adds = adds;
    return changed;
  }

  bool is_added_to_later(size_t statement) const {
    return std::any_of(at(statement + 1), all_.end(), [&](const Statement& other) {
      return other.adds && other.loop != all_[statement].loop &&
             layout_[other.target].array == layout_[all_[statement].target].array;
    });
  }

  // As Kahan's correction does, which reordering would undo.
  bool is_watched(size_t statement) {
    const Statement& sum = all_[statement];
    return std::ranges::any_of(all_, [&](const Statement& other) {
      return other.loop == sum.loop && other.target != sum.target && graph_.mentions(other.value, sum.target);
    });
  }

  // x = b*x + p + q becomes x = b*x, x += p and x += q.
  void split(size_t statement, bool starts_a_sum) {
    if (all_[statement].adds) return;
    const NodeId target = all_[statement].target;
    const bool is_reduction = layout_[target].strides.size() < depth(statement);
    const std::vector<Term> sum = terms(all_[statement].value);
    const bool accumulates = std::ranges::count(sum, plain(target)) == 1;
    const bool has_own = std::ranges::any_of(sum, [&](const Term& term) { return mentions(term, target); });
    if ((!has_own && !starts_a_sum) || (is_reduction && is_watched(statement))) return;

    std::vector<Term> kept;
    std::vector<Statement> pieces;
    for (const Term& term : sum) {
      const bool is_of_reads = std::ranges::all_of(term.factors, [&](const Factor& each) {
        return graph_[each.node].kind == Kind::read && !each.divides;
      });
      const bool could_match =
          is_of_reads && (term.factors.size() == 2 || (term.factors.size() == 1 && accumulates));
      Statement piece = like(statement, {term}, true);
      if ((could_match || (is_reduction && accumulates)) &&
          !reads_from(statement, piece.value, {statement, target}, depth(statement))) {
        pieces.push_back(std::move(piece));
      } else {
        kept.push_back(term);
      }
    }
    // One that reads its own element, such as x[i] += a[i][k] * x[k], is still a sum if it is the only term.
    if (kept.size() == 2 && pieces.empty() && accumulates) {
      std::erase(kept, plain(target));
      all_[statement] = like(statement, kept, true);
      return;
    }
    const bool keeps_nothing = kept == std::vector{plain(target)};
    if (pieces.empty() && !keeps_nothing) return;
    if (!keeps_nothing) pieces.insert(pieces.begin(), like(statement, kept, false));
    all_.insert(all_.erase(at(statement)), pieces.begin(), pieces.end());
  }

  bool is_used_after(NodeId sum) const {
    const auto uses = [&](NodeId value) {
      return graph_.find(Kind::storage, value) == graph_.find(Kind::storage, sum);
    };
    return std::ranges::any_of(nest_.results, uses) || std::ranges::any_of(nest_.cells, uses, &Cell::last);
  }

  // The one statement that reads the sum which begins at `first`, if all between only add to it.
  std::optional<size_t> sole_user(size_t first) {
    const NodeId sum = all_[first].target;
    if (all_[first].adds || !layout_.array_of(sum).is_storage || is_used_after(sum)) return std::nullopt;
    std::optional<size_t> user;
    for (size_t i = 0; i < all_.size(); ++i) {
      if (all_[i].target == sum && i != first && (i < first || user || !all_[i].adds)) return std::nullopt;
      if (!graph_.mentions(all_[i].value, sum)) continue;
      if (user || all_[i].target == sum) return std::nullopt;
      user = i;
    }
    const bool is_beside =
        user && all_[*user].loop == all_[first].loop && all_[*user].limits == all_[first].limits;
    return is_beside ? user : std::nullopt;
  }

  // Whether the user's target can hold the sum from the start.
  bool is_free(size_t first, size_t user, bool only_adds) {
    const Touch target{user, all_[user].target};
    for (size_t i = first + 1; i < user; ++i) {
      const bool commutes = only_adds && all_[i].adds;
      if ((!commutes && dependences_.can_meet({i, all_[i].target}, target, depth(user))) ||
          reads_from(i, all_[i].value, target, depth(user)))
        return false;
    }
    return graph_[target.access].type == graph_[all_[first].target].type;
  }

  // x = c*t + rest, for a sum t: x begins as c times t's start and the rest, and gets c times each term.
  bool fold_linear(size_t first, size_t user, std::vector<Term> rest) {
    const NodeId sum = all_[first].target, target = all_[user].target;
    const auto has_sum = [&](const Term& term) { return mentions(term, sum); };
    const auto use = std::ranges::find_if(rest, has_sum);
    if (std::ranges::count_if(rest, has_sum) != 1 || use->factors != plain(sum).factors) return false;
    const Term scale = use->coefficient();
    rest.erase(use);

    std::vector<Term> start, late;
    for (const Term& term : rest) {
      const NodeId value = like(user, {term}, true).value;
      bool can_move = true;
      for (size_t i = first; i < user; ++i)
        can_move &= !reads_from(user, value, {i, all_[i].target}, depth(user));
      if (!can_move && term != plain(target) && reads_from(user, value, {user, target}, depth(user)))
        return false;
      (can_move || term == plain(target) ? start : late).push_back(term);
    }
    const std::vector<Term> own_start = terms(all_[first].value);
    for (const Term& term : own_start) start.push_back(scale * term);
    const bool only_adds =
        std::ranges::count(start, plain(target)) == 1 && own_start.empty() &&
        std::ranges::count_if(start, [&](const Term& term) {
          return reads_from(user, like(user, {term}, true).value, {user, target}, depth(user));
        }) == 1;
    if (!is_free(first, user, only_adds)) return false;

    for (size_t i = first + 1; i < user; ++i) {
      if (all_[i].target != sum) continue;
      std::vector<Term> added = terms(all_[i].value);
      for (Term& term : added) term = scale * term;
      all_[i] = like(i, added, true);
      all_[i].target = target;
    }
    all_[first] = like(user, start, false);
    std::vector<Statement> pieces;
    pieces.reserve(late.size());
    for (const Term& term : late) pieces.push_back(like(user, {term}, true));
    all_.insert(all_.erase(at(user)), pieces.begin(), pieces.end());
    split(first, true);
    return true;
  }

  // x = (b - t) / d is x = b - t, and then x = x / d.
  bool fold_numerator(size_t first, size_t user, Term whole) {
    const NodeId sum = all_[first].target, target = all_[user].target;
    const auto has_sum = [&](const Factor& factor) { return graph_.mentions(factor.node, sum); };
    const auto numerator = std::ranges::find_if(whole.factors, has_sum);
    if (std::ranges::count_if(whole.factors, has_sum) != 1 || numerator->divides) return false;
    std::vector<Term> inner = terms(numerator->node);
    for (Term& term : inner) term = whole.coefficient() * term;
    whole = {false, {}, whole.factors};
    std::erase_if(whole.factors, has_sum);
    if (reads_from(user, like(user, {whole}, false).value, {user, target}, depth(user))) return false;
    all_.insert(at(user + 1), like(user, {plain(target) * whole}, false));
    if (fold_linear(first, user, inner)) return true;
    all_.erase(at(user + 1));
    return false;
  }

  // x = f(t) is x = t, and then x = f(x).
  bool fold_in_place(size_t first, size_t user) {
    const NodeId sum = all_[first].target, target = all_[user].target;
    if (all_[user].adds || reads_from(user, all_[user].value, {user, target}, depth(user)) ||
        !is_free(first, user, false))
      return false;
    nest_.replace(sum, target);
    return true;
  }

  bool fold_accumulator(size_t first) {
    const std::optional<size_t> user = sole_user(first);
    if (!user) return false;
    std::vector<Term> used = terms(all_[*user].value);
    if (all_[*user].adds) used.push_back(plain(all_[*user].target));
    return fold_linear(first, *user, used) || (used.size() == 1 && fold_numerator(first, *user, used[0])) ||
           fold_in_place(first, *user);
  }

  Nest& nest_;
  Graph& graph_;
  std::vector<Statement>& all_;
  const Layout& layout_;
  Dependences& dependences_;
};

}  // namespace

void normalise_sums(Nest& nest, const Layout& layout, Dependences& dependences) {
  Sums(nest, layout, dependences).run();
}

}  // namespace shunt::plugin::loops
