#include "tools/plugin/loops/read/evolution.hpp"

#include <algorithm>

#include "tools/plugin/loops/model/near_miss.hpp"

namespace shunt::plugin::loops {
namespace {

using Need = Condition::Kind;

class Solver {
 public:
  Solver(Nest& nest, LoopTrace& trace)
      : nest_(nest),
        graph_(nest.graph),
        trace_(trace),
        counter_(nest.loops[trace.loop].counter),
        parent_(nest.loops[trace.loop].parent) {}

  void run() {
    std::vector<Recurrence>& open = trace_.recurrences;
    // One solution can make way for another.
    for (auto each = open.begin(); each != open.end();) {
      if (!solve(*each++)) continue;
      open.erase(each - 1);
      each = open.begin();
    }
    for (const Recurrence& recurrence : open) {
      if (is_used_inside(recurrence.carried) || is_used_after(recurrence.carried))
        throw NearMiss("an integer is carried between iterations, and not by a fixed step");
    }

    Polynomial last = passes(trace_.tests[0]);
    for (size_t i = 1; i < trace_.tests.size(); ++i) last = graph_.minimum(last, passes(trace_.tests[i]));
    nest_.loops[trace_.loop].count = graph_.add(trace_.tests_first ? last : last + 1);
    place_conditions(last);
    for (NodeId& value : trace_.at_exit) value = graph_.replace(value, counter_, graph_.add(last));
  }

 private:
  bool varies(const Polynomial& value) const { return (graph_.loops(value) >> trace_.loop & 1) != 0; }
  Polynomial at(const Polynomial& value, const Polynomial& time) {
    return graph_.replace(value, counter_, time);
  }
  Condition need(Need kind, const Polynomial& value) { return {kind, graph_.add(value), parent_}; }

  bool is_open(NodeId value) const {
    return std::ranges::any_of(trace_.recurrences,
                               [&](const Recurrence& each) { return graph_.mentions(value, each.carried); });
  }

  bool is_used_inside(NodeId carried) {
    const auto uses = [&](NodeId value) { return value != no_node && graph_.mentions(value, carried); };
    return std::ranges::any_of(nest_.roots(), [&](const NodeId* root) { return uses(*root); }) ||
           std::ranges::any_of(trace_.tests, uses, &ExitTest::gap) ||
           std::ranges::any_of(trace_.recurrences, [&](const Recurrence& other) {
             return other.carried != carried && uses(other.next);
           });
  }

  bool is_used_after(NodeId carried) const {
    return std::ranges::any_of(trace_.at_exit, [&](NodeId value) { return graph_.mentions(value, carried); });
  }

  // The sum of `step` over the iterations so far.
  std::optional<Polynomial> sum_of(const Polynomial& step) {
    const Polynomial time = Polynomial::atom(counter_);
    if (!varies(step)) return step * time;
    // Rows' lengths add up to a row's start.
    const Polynomial start = 0 - step.negative_part();
    if (is_open(graph_.add(step)) || at(start, time + 1) - start != step) return std::nullopt;
    return start - at(start, 0);
  }

  // For one that each iteration sets anew. If the first iteration uses it, it must begin as if there had been
  // one before.
  std::optional<Polynomial> left_by_last_iteration(const Recurrence& recurrence) {
    if (is_open(recurrence.next)) return std::nullopt;
    const Polynomial next = graph_.polynomial(recurrence.next);
    if (is_used_inside(recurrence.carried)) {
      const Polynomial before = at(next, -1);
      for (const NodeId other : graph_.find(Node::Kind::other, recurrence.next)) {
        if (varies(Polynomial::atom(other))) return std::nullopt;
      }
      for (const NodeId read : graph_.find(Node::Kind::read, graph_.add(before))) {
        const bool is_start_of_array = graph_[graph_[read].operands[0]].kind != Node::Kind::polynomial;
        if (!is_start_of_array && !graph_.mentions(recurrence.next, read)) return std::nullopt;
      }
      after_start_.push_back(need(Need::zero, before - graph_.polynomial(recurrence.first)));
    } else if (is_used_after(recurrence.carried)) {
      needs_a_pass_ = true;
    }
    return at(next, Polynomial::atom(counter_) - 1);
  }

  bool solve(const Recurrence recurrence) {
    if (recurrence.next == no_node || graph_.reads_reals(recurrence.next)) return false;
    const Type type = graph_[recurrence.carried].type;
    std::optional<Polynomial> value =
        sum_of(graph_.polynomial(recurrence.next) - Polynomial::atom(recurrence.carried));
    value = value ? *value + graph_.polynomial(recurrence.first) : left_by_last_iteration(recurrence);
    if (!value) return false;
    const bool is_used = is_used_inside(recurrence.carried) || is_used_after(recurrence.carried);
    if (is_used && (graph_[recurrence.first].may_wrap || graph_[recurrence.next].may_wrap)) {
      std::ranges::copy(fitting(graph_, *value, type, trace_.loop), std::back_inserter(at_each_test_));
    }

    const NodeId solution = graph_.add(*value, type);
    const auto replace = [&](NodeId& node) { node = graph_.replace(node, recurrence.carried, solution); };
    nest_.replace(recurrence.carried, solution);
    for (Recurrence& other : trace_.recurrences) replace(other.next);
    for (ExitTest& test : trace_.tests) replace(test.gap);
    std::ranges::for_each(trace_.at_exit, replace);
    return true;
  }

  // How often the test lets the loop go on.
  Polynomial passes(const ExitTest& test) {
    Polynomial gap = graph_.polynomial(test.gap).without(counter_);
    Polynomial step = 0 - graph_.polynomial(test.gap).factor_of(counter_);
    if (!test.is_ordered && step.likely_sign() < 0) gap = 0 - gap, step = 0 - step;
    if (varies(gap) || varies(step) || step.likely_sign() <= 0)
      throw NearMiss("the number of iterations is not known when the loop begins");

    if (!step.constant()) {
      // The step may be read in the body.
      if (trace_.tests_first) before_start_.push_back(need(Need::not_negative, gap - 1));
      before_start_.push_back(need(Need::not_negative, step - 1));
    }
    if (const auto exact = gap.divided_by(step)) return *exact;
    const int64_t rest = gap.constant_part();
    if (const auto size = step.constant(); size && test.is_ordered) {
      if (const auto whole = (gap - rest).divided_by(step))
        return *whole + (rest / *size + (rest % *size > 0 ? 1 : 0));
    }
    const std::vector operands{graph_.add(test.is_ordered ? gap + step - 1 : gap), graph_.add(step)};
    Polynomial quotient = Polynomial::atom(graph_.add({Node::Kind::quotient, {}, operands}));
    if (!test.is_ordered) before_start_.push_back(need(Need::zero, gap - quotient * step));
    return quotient;
  }

  // What comes before the exit test is also computed when that fails.
  void place_conditions(const Polynomial& last) {
    std::vector<Condition>& all = nest_.conditions;
    std::vector<Condition> added = before_start_;
    added.push_back({Need::has_iterations, no_node, trace_.loop});
    added.push_back(need(Need::not_negative, needs_a_pass_ ? last - 1 : last));
    added.insert(added.end(), after_start_.begin(), after_start_.end());
    if (trace_.tests_first) {
      at_each_test_.insert(at_each_test_.end(), all.begin() + trace_.conditions_at_start,
                           all.begin() + trace_.conditions_at_test);
    }
    for (const Condition& condition : at_each_test_) {
      for (const Polynomial& time : {Polynomial(0), last})
        added.push_back(
            {condition.kind, graph_.replace(condition.value, counter_, graph_.add(time)), parent_});
    }
    if (trace_.tests_first) {
      for (ptrdiff_t i = trace_.conditions_at_start; i < trace_.conditions_at_test; ++i) {
        if (all[i].kind == Need::not_negative)
          all[i] = {all[i].kind, graph_.replace(all[i].value, counter_, graph_.add(Polynomial(0))), parent_};
      }
    }
    all.insert(all.begin() + trace_.conditions_at_test, added.begin(), added.end());
  }

  Nest& nest_;
  Graph& graph_;
  LoopTrace& trace_;
  NodeId counter_;
  int parent_;
  std::vector<Condition> before_start_, after_start_, at_each_test_;
  bool needs_a_pass_ = false;
};

}  // namespace

void solve(Nest& nest, LoopTrace& trace) { Solver(nest, trace).run(); }

std::vector<Condition> fitting(Graph& graph, const Polynomial& value, Type type, int loop) {
  const int64_t limit = int64_t{1} << (type.bits - 1);
  return {{Need::not_negative, graph.add(value + limit), loop},
          {Need::not_negative, graph.add(limit - 1 - value), loop}};
}

}  // namespace shunt::plugin::loops
