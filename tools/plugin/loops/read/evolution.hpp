// Scalar evolution: the integers and pointers that a loop carries, and its count, as polynomials.
// LLVM's own stops at a load that it cannot hoist and at a narrow cast. Here those become conditions for the
// guard.
#pragma once

#include "tools/plugin/loops/model/nest.hpp"

namespace shunt::plugin::loops {

struct Recurrence {
  NodeId carried, first;
  NodeId next = no_node;  // none if the loop's paths disagree
};

// The loop goes on while `gap` is positive, or else while it is not 0.
struct ExitTest {
  NodeId gap;
  bool is_ordered;
};

struct LoopTrace {
  int loop = no_loop;
  std::vector<Recurrence> recurrences{};
  std::vector<ExitTest> tests{};
  bool tests_first = true;
  ptrdiff_t conditions_at_start = 0, conditions_at_test = 0;
  std::vector<NodeId> at_exit{};  // values at the last test, which are used after the loop
};

// Sets the loop's count, takes its carried nodes out of the nest, and the loop itself out of `at_exit`.
void solve(Nest& nest, LoopTrace& trace);

// The conditions for `value` to be what an integer of that type can hold.
std::vector<Condition> fitting(Graph& graph, const Polynomial& value, Type type, int loop);

}  // namespace shunt::plugin::loops
