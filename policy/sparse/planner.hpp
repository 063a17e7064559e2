// The front of `policy` for sparse calls: it chooses a plan, runs it, and learns from its time. Any thread
// may use it. Its own arithmetic raises no flag, and it keeps errno.
#pragma once

#include <memory>
#include <string>

#include "backends/plan.hpp"
#include "backends/sparse/product/product.hpp"
#include "policy/choose/account.hpp"

namespace shunt {
class Adviser;
}

namespace shunt::sparse {

// What SHUNT_POLICY asks of a routine.
struct Rule;

enum class HostKind : uint8_t {
  none,   // Shunt has to serve the call, under any policy
  loops,  // plain ones on one thread, as in SuiteSparse
  mkl,
};

struct Terms {
  const Rule* rule;
  int threads = 1;  // that Shunt may use
  HostKind host = HostKind::none;
  int host_threads = 1;
};

// Has the host run the program's own call. It may leave by longjmp or an exception.
using HostCall = Callback<void()>;

// Each `multiply` completes the product and returns the plan that did so, which lasts for ever. That is
// `&host_plan` if and only if it has called `host`. Its arguments are valid. It fills in what it knows of
// `account`, unless that is null.

// A matrix that lives between calls, in arrays that outlive it.
class Handle {
 public:
  virtual ~Handle() = default;

  // The program expects that many such products. Only the form, `vectors` and `by_rows` are read.
  virtual void expect(const Product& product, int64_t calls) noexcept = 0;

  // From now on the arrays do not change, so copies may be made. Those that expected calls repay are made
  // at once, and those that exist are kept. It may run while other threads multiply.
  virtual void freeze(const Terms& terms) noexcept = 0;

  // Drops the copies. Until the next `freeze`, each product reads the arrays as they are then. What was
  // expected is kept. Not while other threads multiply.
  virtual void thaw() noexcept = 0;

  virtual const Plan* multiply(const Product& product, const Terms& terms, HostCall host,
                               Account* account = nullptr) = 0;
};

class Planner {
 public:
  explicit Planner(Adviser& adviser);
  ~Planner();

  // For a name that `is_policy_name` accepts. It lasts as long as the planner. Throws std::bad_alloc. Not
  // for several threads at once, nor during `Chooser::set_policy`.
  const Rule* rule_named(const std::string& policy);

  // Null without memory. A source of `Coo` needs a host.
  std::unique_ptr<Handle> new_handle(const Source& source) noexcept;

  // Keeps nothing of the arrays.
  const Plan* multiply(const Csr& matrix, const Product& product, const Terms& terms, HostCall host,
                       Account* account = nullptr);

  // Null if it failed and there is no host.
  const Plan* multiply(const MatrixProduct& product, const Terms& terms, HostCall host,
                       Account* account = nullptr);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace shunt::sparse
