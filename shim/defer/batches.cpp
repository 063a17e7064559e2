// Built without exceptions, as request.cpp is.
#include "shim/defer/batches.hpp"

#include "backends/routine/scalars.hpp"
#include "backends/system/clock.hpp"
#include "policy/model/roofline.hpp"
#include "shim/defer/desk.hpp"
#include "shim/defer/region.hpp"
#include "shim/dispatch/books.hpp"
#include "shim/engine/runtime.hpp"
#include "shim/host/precautions.hpp"

namespace shunt {
namespace {

constexpr std::array gemms{find_routine("sgemm"), find_routine("dgemm"), find_routine("cgemm"),
                           find_routine("zgemm")};

const Routine& gemm_of(const GemmBatch& batch) { return *gemms[static_cast<size_t>(batch.precision)]; }

GemmGroup group_of(const GemmBatch& batch, int64_t index) {
  GemmGroup group = batch.group(index);
  group.call.routine = &gemm_of(batch);
  return group;
}

// Runs `work`, in which the host makes the products of some groups, and books those.
template <class Work>
void by_host(ThreadState& thread, const GemmBatch& batch, const Host* host, int64_t first_group,
             int64_t end_group, Work work) {
  const Frame frame(thread, batch.site, Inside::forwarded);
  pass_fork_gate(thread, frame);
  const int64_t start_ns = switches.reporting ? now_ns() : 0;
  in_shelter(thread, blas_stack_bytes, [&] {
    thread.host_in_use.store(host, std::memory_order_relaxed);
    with_precautions(host, symbol_of(gemm_of(batch), Abi::fortran), work);
  });
  const uint64_t context = frame.in_context({}).tag;
  if (!switches.reporting || (context & tag::inside_blas) != 0) return;
  unnoticed([&] {
    const auto weight = [](const GemmGroup& group) {
      return nominal_ns(group.call) * static_cast<double>(group.size);
    };
    const auto ns = static_cast<double>(now_ns() - start_ns);
    double total = 0;
    for (int64_t index = first_group; index < end_group; ++index) total += weight(group_of(batch, index));
    for (int64_t index = first_group; index < end_group; ++index) {
      if (const GemmGroup group = group_of(batch, index); group.size > 0) {
        book_calls(batch.symbol.routine, nullptr, group.call, (context & tag::nested) != 0, &host_plan,
                   group.size, ns * weight(group) / total);
      }
    }
  });
}

// MKL's cblas_xerbla has other parameters than the reference's, so MKL itself calls it.
void refuse(ThreadState& thread, const GemmBatch& batch, int position, const Desk::Site& site,
            Forward forward) {
  const bool is_cblas = batch.symbol.abi == Abi::cblas;
  const Host* host = site.binding.host;
  const bool is_hosts = site.own != nullptr && (host == nullptr || (is_cblas && host->vendor == Vendor::mkl));
  const BadArgument bad{!is_cblas ? position : position > 1 ? position - 1 : BadArgument::layout};
  by_host(thread, batch, nullptr, 0, 0, [&] {
    if (!is_hosts && tell_handler(batch.symbol, bad, batch.site)) return;
    is_hosts ? forward(site.own) : complain(batch, position, site.binding.function);
  });
}

void run_groups(ThreadState& thread, const GemmBatch& batch, const Desk::Site& site) {
  Queue& queue = thread.desk->queue;
  const int64_t groups = batch.groups();
  for (int64_t index = 0, next = 0; index < groups; ++index) {
    const GemmGroup group = group_of(batch, index);
    if (group.size == 0) continue;
    const bool is_plannable = site.route != Queue::none && !is_zero(group.call.alpha, batch.precision);
    uint32_t form = is_plannable ? make_room_for(thread, group.call, site.route) : Queue::none;
    if (form != Queue::none && !queue.may_copy(group.call.alpha, group.call.beta, form)) {
      complete_queue(thread);
      if (is_zero(group.call.alpha, batch.precision)) form = Queue::none;
    }
    const int64_t end = next + group.size;
    if (form == Queue::none) {
      complete_queue(thread);
      by_host(thread, batch, site.binding.host, index, index + 1,
              [&] { run_in_turn(batch, group, next, site.binding.function); });
      next = end;
    }
    while (next < end) {
      if (!queue.has_room()) complete_queue(thread);
      queue.use_scalars_of(group.call, form);
      const int64_t last = std::min<int64_t>(end, next + Queue::capacity - std::ssize(queue.calls()));
      for (; next < last; ++next) {
        const auto [a, b, c] = batch.operands(next);
        queue.push(form, a, b, c);
      }
    }
  }
}

}  // namespace

void serve_batch(GemmBatch& batch, Forward forward) {
  ThreadState* thread = own_thread();
  Desk* desk = thread != nullptr ? desk_of(*thread) : nullptr;
  if (desk == nullptr) return serve_by_host(batch, forward);
  const bool in_region = is_deferring(*thread);
  // The host has called, from a queue that is being run or a call that has overtaken it.
  if (!in_region && !desk->queue.calls().empty()) return serve_by_host(batch, forward);

  const Suspension suspension = suspend_regions(*thread);
  const Desk::Site site = desk->site(batch.site, batch.symbol.routine, [&](Desk::Site& fresh) {
    fresh.binding = bind(batch.site, symbol_of(gemm_of(batch), Abi::fortran));
    fresh.own = hosts_own(batch, fresh.binding.function);
    fresh.may_wait = !is_in_library(batch.site);
    if (fresh.binding.host != nullptr && runtime->may_queue(gemm_of(batch)))
      fresh.route = desk->queue.route_of({fresh.binding.function, fresh.binding.host, batch.symbol.routine});
  });
  // Without a host, the integers have 64 bits, or a width that cannot be told and so is the usual one.
  batch.read_with(site.binding.host == nullptr &&
                  convention_at(batch.site, symbol_of(gemm_of(batch), Abi::fortran)).is_wide);
  const int position = batch.first_bad_argument();
  const bool is_forwarded = site.route == Queue::none && site.own != nullptr;
  if (position == 0 && !is_forwarded) {
    run_groups(*thread, batch, site);
    if (!in_region || !site.may_wait) complete_queue(*thread);
  } else {
    complete_queue(*thread);
    position != 0 ? refuse(*thread, batch, position, site, forward)
                  : by_host(*thread, batch, site.binding.host, 0, batch.groups(), [&] { forward(site.own); });
  }
  resume_regions(*thread, suspension);
  follow_queue(*thread);
}

}  // namespace shunt
