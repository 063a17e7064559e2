#include "shim/sparse/call.hpp"

#include "backends/system/kept_errno.hpp"
#include "backends/system/log.hpp"
#include "shim/defer/region.hpp"
#include "shim/dispatch/fork_gate.hpp"
#include "shim/host/precautions.hpp"

namespace shunt {

Returned enter_sparse(SparseCall& call, const void* site, const SparseSymbol* symbol,
                      Callback<Returned(const SparseCall&)> serve) {
  const KeptErrno kept;
  const auto bind_and_serve = [&] {
    call.host = symbol != nullptr ? bind_sparse(site, *symbol) : no_sparse_host(site);
    Returned returned{};
    with_precautions(&call.host.threading, {call.routine.name.data(), 0}, [&] { returned = serve(call); });
    return returned;
  };
  ThreadState* thread = own_thread();
  if (thread == nullptr) return bind_and_serve();
  const auto in_frame = [&] {
    const Frame frame(*thread, site, Inside::forwarded);
    pass_fork_gate(*thread, frame);
    const uint64_t context = frame.in_context({}).tag;
    call.is_nested = (context & tag::nested) != 0;
    call.is_hosts_own = (context & tag::inside_blas) != 0;
    return bind_and_serve();
  };
  return outside_regions(*thread, in_frame);
}

void with_enough_stack(Callback<void()> work) {
  this_thread != nullptr ? in_shelter(*this_thread, blas_stack_bytes, work) : work();
}

void complain_of_no_host(const SparseCall& call) {
  static constinit std::atomic<bool> complained{false};
  if (complained.exchange(true)) return;
  unnoticed([&] {
    log(LogLevel::error, "%s fails: it needs its own library, which is not loaded", call.routine.name.data());
  });
}

}  // namespace shunt
