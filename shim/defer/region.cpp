// Built without exceptions, as request.cpp is.
#include "shim/defer/region.hpp"

#include "backends/routine/check.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/log.hpp"
#include "policy/model/roofline.hpp"
#include "shim/defer/desk.hpp"
#include "shim/dispatch/books.hpp"
#include "shim/dispatch/sites.hpp"
#include "shim/engine/runtime.hpp"
#include "shim/host/fortran_function.hpp"

namespace shunt {
namespace {

// Queueing takes 15 to 35 ns. A kernel for less nominal work than this takes no longer.
constexpr double shortest_queued_ns = 60;

// A queueing slot keeps its route where others keep their host's function, and its last form as the memo.
uint32_t index_in(const void* field) { return reinterpret_cast<uintptr_t>(field); }
void* as_field(uint32_t index) { return reinterpret_cast<void*>(uintptr_t{index}); }

// The shortcut of a real gemm. It gets a call that repeats its slot's last.
template <class T>
bool queue_product(const void* a, const void* b, void* c, const void* alpha, const void* beta) {
  ThreadState& thread = *this_thread;
  const uint32_t form = index_in(thread.repeating->memo.kernel);
  Queue& queue = thread.desk->queue;
  if (!queue.has_room_at_once()) [[unlikely]]
    make_room(thread);
  if (!queue.may_copy(alpha, beta, form)) [[unlikely]]
    return false;
  queue.use(alpha, beta, {sizeof(T), sizeof(T)});
  queue.push(form, const_cast<void*>(a), const_cast<void*>(b), c);
  return true;
}

const Shortcut* shortcut_for(const Call& call) {
  static constexpr Shortcut single{.by_address = queue_product<float>},
      twice{.by_address = queue_product<double>};
  return call.precision() == Precision::s ? &single : &twice;
}

[[gnu::always_inline]] inline void push(Queue& queue, uint32_t form, const Call& call) {
  queue.use_scalars_of(call, form);
  queue.push(form, call.a.data, call.b.data, call.c.data);
}

// A fork waits for a plan, so this one leaves all that is slow to `serve_in_region`.
bool join_queue(const Plan& /*plan*/, const Call& call, Memo& memo) noexcept {
  const ThreadState& thread = *this_thread;
  Queue& queue = thread.desk->queue;
  const uint32_t form = queue.known_form(call, index_in(thread.repeating->host_function));
  if (form == Queue::none || !queue.has_room_at_once() || !queue.may_copy(call.alpha, call.beta, form))
    return false;
  push(queue, form, call);
  memo = {as_field(form), call.is(op::gemm) && !is_complex(call.precision()) ? shortcut_for(call) : nullptr};
  return true;
}

constexpr Plan queueing{.run = join_queue};

// LAPACK's auxiliaries are not seen, and use the results of their calls at once. So a library's are not
// queued.
uint32_t find_route(Queue& queue, const Request& request) {
  const Routine& routine = *request.call->routine;
  const Binding binding = bind(request.key.site, request.symbol);
  if (binding.host == nullptr || !runtime->may_queue(routine) || is_in_library(request.key.site))
    return Queue::none;
  void* function = fortran_function(binding, request.symbol, routine);
  if (switches.reporting) claim_probe(request.key.site);
  return function != nullptr
             ? queue.route_of({function, binding.host, request.symbol.routine, site_at(request.key.site)})
             : Queue::none;
}

bool enqueue(ThreadState& thread, const Request& request) {
  Desk& desk = *thread.desk;
  const Desk::Site& site = desk.site(request.key.site, request.symbol.routine, [&](Desk::Site& fresh) {
    fresh.route = find_route(desk.queue, request);
  });
  const uint32_t route = site.route;
  SlotKey key = request.key;
  key.tag |= thread.tag | tag::queueing | site.settings;
  const uint32_t form = route != Queue::none ? make_room_for(thread, *request.call, route) : Queue::none;
  if (form == Queue::none) return false;
  if (!desk.queue.may_copy(request.call->alpha, request.call->beta, form)) {
    complete_queue(thread);
    if (!is_ordinary(*request.call)) return false;
  }
  push(desk.queue, form, *request.call);
  follow_queue(thread);
  if (Slot* slot = thread.find(key)) {
    slot->repeat = {};
    return true;
  }
  // It has no routine, and so is never booked.
  const Slot slot{.key = key,
                  .host_function = as_field(route),
                  .plan = &queueing,
                  .quick_until = ~uint64_t{0},
                  .repeat = {},
                  .memo = {},
                  .situation = {},
                  .shape = {}};
  switches.reporting ? between_forks([&] { place_slot(thread.set_of(key), slot); })
                     : static_cast<void>(place_slot(thread.set_of(key), slot));
  return true;
}

}  // namespace

shunt_status begin_region() noexcept {
  ThreadState* thread = own_thread();
  if (thread == nullptr) return SHUNT_UNAVAILABLE;
  if (thread->open_regions++ > 0) return SHUNT_OK;
  // This also finds that frames which a handler left are dead. In a callback from LAPACK, nothing is queued.
  if ((Frame(*thread, nullptr, Inside::planned).in_context({}).tag & tag::nested) != 0) return SHUNT_OK;
  if (desk_of(*thread) == nullptr || !watch_for_exit()) return SHUNT_UNAVAILABLE;
  thread->context = thread->tag |= tag::deferring;
  return SHUNT_OK;
}

bool begin_region_if_useful(const void* site) noexcept {
  if (this_thread != nullptr && this_thread->open_regions > 0) return false;
  bool has_helpers = false;
  between_forks([&] {
    static constexpr Symbol any_of_blas = symbol_of(*find_routine("dgemm"), Abi::fortran);
    const Host* host = bind(site, any_of_blas).host;
    has_helpers = host != nullptr && !runtime->saves_cpu() && runtime->situation(*host, true).threads > 1;
  });
  return has_helpers && begin_region() == SHUNT_OK;
}

shunt_status end_region() noexcept {
  ThreadState* thread = this_thread;
  if (thread == nullptr || thread->open_regions + thread->suspended_regions == 0) {
    unnoticed([] { log(LogLevel::warn, "shunt_defer_end has no shunt_defer_begin on this thread"); });
    return SHUNT_BAD_ARGUMENT;
  }
  if ((thread->tag & tag::deferring) != 0) complete_queue(*thread);
  --(thread->open_regions > 0 ? thread->open_regions : thread->suspended_regions);
  thread->open_regions == 0 ? stop_deferring(*thread) : follow_queue(*thread);
  return SHUNT_OK;
}

void close_regions(ThreadState& thread) noexcept {
  if ((thread.tag & tag::deferring) != 0) complete_last_queue(thread);
  thread.open_regions = thread.suspended_regions = 0;
  stop_deferring(thread);
}

void free_regions(ThreadState& thread) noexcept {
  close_regions(thread);
  const Desk* desk = thread.desk;
  abandon_regions(thread);
  if (desk != nullptr) unnoticed([&] { delete desk; });
}

void abandon_regions(ThreadState& thread) noexcept {
  thread.open_regions = thread.suspended_regions = 0;
  if (std::exchange(thread.desk, nullptr) == nullptr) return;
  // They name the routes and forms of that desk.
  for (Slot& slot : thread.slots) {
    if ((slot.key.tag & tag::queueing) != 0) slot.key = {}, slot.repeat = {};
  }
}

void follow_queue(ThreadState& thread) noexcept {
  if ((thread.tag & tag::deferring) == 0) return;
  const uint64_t bit = thread.desk->queue.calls().empty() ? 0 : tag::queueing;
  thread.tag = (thread.tag & ~tag::queueing) | bit;
  thread.context = (thread.context & ~tag::queueing) | bit;
}

bool goes_first(const ThreadState& thread, const Request& request) noexcept {
  const Call* call = request.call;
  if ((thread.tag & tag::queueing) != 0 || call == nullptr) return false;
  bool is_tiny = false;
  if (call->operation().level == Level::blas1 || call->is(op::gemm) || call->is(op::gemv) ||
      call->is(op::ger))
    unnoticed([&] { is_tiny = nominal_ns(*call) < shortest_queued_ns; });
  return is_tiny;
}

bool serve_in_region(ThreadState& thread, const Request& request, Forward forward) {
  const Call* call = request.call;
  if (call != nullptr && can_wait(call->operation()) && enqueue(thread, request)) return true;
  thread.desk->runner.head_start().stop();
  if (Queue& queue = thread.desk->queue; !queue.calls().empty()) {
    const auto accesses = call != nullptr ? accesses_of(*call, request.symbol.sub) : std::nullopt;
    if (!accesses || !queue.may_overtake(*accesses)) complete_queue(thread);
  }
  // The queue may have turned its alpha to zero.
  Request now = request;
  if (call != nullptr && !is_ordinary(*call)) now.call = nullptr, now.key.tag |= tag::host_only;
  const Suspension suspension = suspend_regions(thread);
  const bool planned = serve(now, forward);
  resume_regions(thread, suspension);
  follow_queue(thread);
  return planned;
}

}  // namespace shunt
