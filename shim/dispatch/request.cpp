// Built without exceptions, so that the program's own pass through with no code of ours involved.
#include "shim/dispatch/request.hpp"

#include "backends/backend.hpp"
#include "backends/machine/cpu.hpp"
#include "backends/pool/loader_lock.hpp"
#include "backends/system/clock.hpp"
#include "shim/defer/region.hpp"
#include "shim/dispatch/audit.hpp"
#include "shim/dispatch/fork_gate.hpp"
#include "shim/dispatch/steering.hpp"
#include "shim/engine/runtime.hpp"
#include "shim/host/precautions.hpp"

namespace shunt {
namespace {

// Another thread may be inside the same MKL, and hold a lock of that while it waits for the loader's.
bool could_deadlock(const Plan& plan) {
  return holds_loader_lock() && plan.backend != nullptr && plan.backend->uses_loader();
}

// False if the plan declined.
bool complete(ThreadState& thread, Slot& slot, const Request& request, Forward forward) {
  if (slot.plan != &host_plan) {
    if (has_room_for_plans(thread) && !could_deadlock(*slot.plan) &&
        slot.plan->run(*slot.plan, *request.call, slot.memo)) {
      slot.count();
      return true;
    }
    fall_back(slot);
  }
  // Calls inside the host may give the slot to another shape.
  slot.count();
  with_precautions(slot.host, request.symbol, [&, function = slot.host_function] { forward(function); });
  return false;
}

bool serve_in_shelter(ThreadState& thread, const Frame& frame, const Request& request, Forward forward) {
  pass_fork_gate(thread, frame);
  SlotKey key = frame.in_context(request.key);
  // No slot has that bit, so every call comes here during a fork.
  key.tag &= ~tag::forking;

  Slot* slot = thread.find(key);
  Sampling sampling{.parent = frame.parent()};
  if (slot == nullptr || !is_routine_call(*slot, request))
    slot = &steer(thread, slot, key, request, sampling);

  const Host* host = slot->host;
  thread.host_in_use.store(host, std::memory_order_relaxed);
  const bool is_checked = host != nullptr && (key.tag & tag::inside_blas) == 0;
  if (request.bad.position != 0 && is_checked && tell_handler(request.symbol, request.bad, frame.origin()))
    return false;
  Audit* audit = runtime->verifies() ? begin_audit(thread, *slot, request) : nullptr;
  const int64_t start_ns = sampling.plan != nullptr ? now_ns() : 0;
  const bool planned = complete(thread, *slot, request, forward);
  if (sampling.plan != nullptr) note_time(thread, key, request, sampling, now_ns() - start_ns);
  if (audit != nullptr) with_precautions(host, request.symbol, [&] { end_audit(thread, audit, planned); });
  return planned;
}

}  // namespace

bool serve(const Request& request, Forward forward) {
  ThreadState* thread = own_thread();
  if (thread == nullptr) {
    Binding binding{};
    unnoticed([&] { binding = bind(request.key.site, request.symbol); });
    with_precautions(binding.host, request.symbol, [&] { forward(binding.function); });
    return false;
  }
  if (is_deferring(*thread) && !goes_first(*thread, request))
    return serve_in_region(*thread, request, forward);

  const Frame frame(*thread, request.key.site, request.symbol.inside, request.symbol.routine);
  bool planned = false;
  in_shelter(*thread, request.symbol.inside == Inside::forwarded ? blas_stack_bytes : lapack_stack_bytes,
             [&] { planned = serve_in_shelter(*thread, frame, request, forward); });
  return planned;
}

}  // namespace shunt
