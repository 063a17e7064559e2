#include "shim/sparse/call.hpp"

#include "backends/system/log.hpp"
#include "shim/defer/region.hpp"
#include "shim/dispatch/fork_gate.hpp"
#include "shim/dispatch/spare_stack.hpp"

namespace shunt {

Returned enter_sparse(SparseCall& call, const void* site, const SparseSymbol* symbol,
                      sparse::Callback<Returned(const SparseCall&)> serve) {
  const auto bind_and_serve = [&] {
    call.host = symbol != nullptr ? bind_sparse(site, *symbol) : no_sparse_host(site);
    return serve(call);
  };
  ThreadState* thread = this_thread != nullptr ? this_thread : adopt_this_thread();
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

void with_enough_stack(const SparseCall& call, sparse::Callback<void()> work) {
  ThreadState* thread = this_thread;
  // A call from inside the host may be on that stack already.
  const bool needs_room = thread != nullptr && (thread->tag & tag::small_stack) != 0 && !call.is_hosts_own;
  char* top = needs_room ? spare_stack_of(*thread) : nullptr;
  if (top == nullptr) [[likely]]
    return work();
  // Inner calls see only a frame on their own stack.
  const auto in_frame = +[](const sparse::Callback<void()>* work) {
    const Frame frame(*this_thread, nullptr, Inside::forwarded);
    return (*work)(), true;
  };
  const Frame* innermost = thread->innermost;
  shunt_run_on_stack(&work, nullptr, nullptr, reinterpret_cast<void*>(in_frame), top);
  thread->innermost = innermost;
}

void complain_of_no_host(const SparseCall& call) {
  static constinit std::atomic<bool> complained{false};
  if (complained.exchange(true)) return;
  unnoticed([&] {
    log(LogLevel::error, "%s fails: it needs its own library, which is not loaded", call.routine.name.data());
  });
}

}  // namespace shunt
