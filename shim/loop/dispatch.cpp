#include "shim/loop/dispatch.hpp"

#include "backends/routine/plain_loops.hpp"
#include "shim/defer/region.hpp"
#include "shim/dispatch/sites.hpp"
#include "shim/entry/entry.hpp"
#include "shim/host/loop_host.hpp"

namespace shunt::loop {
namespace {

// As `Entry::search` does, for a call that needs no timing. A fork makes every slot miss.
bool run_quickly(ThreadState& thread, const SlotKey& key, const Call& call) {
  const Frame frame(thread, key.site, Inside::forwarded);
  Slot* slot = thread.find(frame.in_context(key));
  if (slot == nullptr || !slot->is_quick()) return false;
  if (slot->plan == &host_plan) {
    run_by_plain_loops(call);
  } else if (!slot->plan->run(*slot->plan, call, slot->memo)) {
    return false;
  }
  slot->count();
  return true;
}

}  // namespace

bool may_replace_loops() noexcept {
  const FloatState state = FloatState::current();
  if (state.quiet() != state.with_no_flags()) return false;
  ThreadState* thread = own_thread();
  if (thread == nullptr || thread->in_plan.load(std::memory_order_relaxed)) return false;
  if ((Frame(*thread, nullptr, Inside::planned).in_context({}).tag & tag::nested) != 0) return false;
  return outside_regions(*thread, [] { return true; });
}

void dispatch(const Source& source, const char* name, const Call& call) noexcept {
  if (switches.reporting) name_site(&source, source, name);
  ThreadState& thread = *this_thread;
  const Symbol symbol = loop_symbol(*call.routine);
  const bool plannable = is_ordinary(call);
  const SlotKey key = key_of(call, plannable, symbol, &source);
  outside_regions(thread, [&] {
    return run_quickly(thread, key, call) || serve({symbol, key, shape_of(call), plannable ? &call : nullptr},
                                                   [&](void* /*function*/) { run_by_plain_loops(call); });
  });
}

}  // namespace shunt::loop
