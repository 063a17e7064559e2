// Whether two statements can touch one element, and in which order.
#pragma once

#include "tools/plugin/loops/analyse/domain.hpp"
#include "tools/plugin/loops/analyse/layout.hpp"

namespace shunt::plugin::loops {

// A statement's target, or a read in its value.
struct Touch {
  size_t statement;
  NodeId access;
};

// An answer of false is a proof, once the guard has checked the arrays.
class Dependences {
 public:
  Dependences(Nest& nest, const Layout& layout) : nest_(nest), layout_(layout) {}

  const Domain& domain(size_t statement);
  std::vector<NodeId> reads(size_t statement) const;
  size_t shared_loops(size_t a, size_t b);

  // In one iteration of their `shared` outermost loops.
  bool can_meet(Touch a, Touch b, size_t shared) { return has_solution(a, b, shared, false); }

  // The same, with `a` in an earlier iteration of the next loop.
  bool is_carried(Touch a, Touch b, size_t shared) { return has_solution(a, b, shared, true); }

  bool can_precede(Touch a, Touch b);

  // Whether some of statement `a` has to run before some of `b`. Additions to one element may come in any
  // order.
  bool must_precede(size_t a, size_t b);

 private:
  bool has_solution(Touch a, Touch b, size_t shared, bool is_earlier);

  Nest& nest_;
  const Layout& layout_;
  std::map<std::pair<int, std::vector<NodeId>>, Domain> domains_;
};

}  // namespace shunt::plugin::loops
