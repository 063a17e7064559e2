#include "shim/dispatch/audit.hpp"

#include <random>

#include "backends/plan_name.hpp"
#include "backends/system/allowance.hpp"
#include "backends/system/clock.hpp"
#include "policy/verify/rehearsal.hpp"
#include "shim/dispatch/books.hpp"
#include "shim/engine/runtime.hpp"
#include "shim/host/fortran_function.hpp"
#include "shim/host/loop_host.hpp"

namespace shunt {

struct Audit {
  GrantedMemory claim;
  const Plan* plan;
  const Call* call;
  std::unique_ptr<Rehearsal> rehearsal;
};

namespace {

constexpr double copies_of_operands = 5;

void judge(const Audit& audit) {
  const std::optional<double> difference = audit.rehearsal->correct();
  const Routine& routine = *audit.call->routine;
  const bool is_news = difference && runtime->retire(routine, *audit.plan->backend);
  book_check(is_news ? (std::string(routine.name) + " ").append(name_of(*audit.plan)) : "");
  if (!is_news) return;
  const auto [m, n, k] = shape_of(*audit.call);
  log(LogLevel::error,
      "%s %ld %ld %ld by %s disagrees with the host, by %.2g of the largest result. The host's results are "
      "used, and %s is retired from %s",
      routine.name.data(), m, n, k, name_of(*audit.plan).c_str(), *difference,
      audit.plan->backend->name().c_str(), routine.name.data());
}

}  // namespace

// At random, since every n-th call of a loop could always be the same one.
bool is_drawn(double share) {
  thread_local std::minstd_rand random(now_ns());
  return std::bernoulli_distribution(share)(random);
}

Audit* begin_audit(ThreadState& thread, const Slot& slot, const Request& request) noexcept {
  const Plan* plan = slot.plan;
  if (plan == &host_plan || !can_rehearse(*request.call->routine)) return nullptr;
  const Binding binding{slot.host_function, slot.host};
  const FloatState modes = FloatState::current();
  Audit* audit = nullptr;
  as_bookkeeping(thread, [&] {
    try {
      if (!is_drawn(runtime->verified_share())) return;
      void* function = fortran_function(binding, request.symbol, *request.call->routine);
      if (function != nullptr || is_of_loop(request.symbol))
        audit =
            new Audit{GrantedMemory(static_cast<size_t>(copies_of_operands * bytes_of(*request.call))), plan,
                      request.call, Rehearsal::of(*request.call, function, modes, slot.host->is_wide)};
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // Without memory for the copies, the call goes unchecked.
    }
  });
  return audit;
}

void end_audit(ThreadState& thread, Audit* audit, bool planned) noexcept {
  as_bookkeeping(thread, [&] {
    const std::unique_ptr<Audit> owned(audit);
    try {
      if (planned) judge(*owned);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // As above.
    }
  });
}

}  // namespace shunt
