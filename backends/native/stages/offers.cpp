#include "backends/native/stages/offers.hpp"

#include "backends/native/stages/stage.hpp"
#include "backends/system/allowance.hpp"
#include "backends/system/kept_errno.hpp"

namespace shunt::native {
namespace {

constexpr int64_t least_shared_order = 48;

Plan::Run run_for(const Routine& routine) {
  for (const auto find : {reduction_run, reflectors_run, spectrum_run, schur_run, pencil_run, sylvester_run,
                          symmetric_run, condition_run}) {
    if (const Plan::Run run = find(routine)) return run;
  }
  return nullptr;
}

}  // namespace

bool run_quietly(bool (*stage)(const Crew&, const Call&), const Plan& plan, const Call& call) noexcept {
  // Of its largest operand.
  const int64_t most_copies =
      is_one_of(*call.routine, {&op::gecon, &op::pocon, &op::trcon, &op::sytrs, &op::hetrs, &op::lauum}) ? 0
                                                                                                         : 4;
  const auto [m, n, k] = shape_of(call);
  const MemoryClaim claim(most_copies * std::max(m, n) * std::max(std::min(m, n), k) *
                          element_bytes(call.precision()));
  if (!claim) return false;
  const KeptErrno kept;
  const FloatState saved = FloatState::current();
  saved.quiet().install();
  bool done = false;
  try {
    done = stage({static_cast<const KernelBackend*>(plan.backend)->unit(), plan.threads}, call);
  } catch (const std::bad_alloc&) {
    done = false;
  }
  saved.install();
  return done;
}

void offer_stages(KernelBackend& alone, KernelBackend& pooled, const Call& call, int threads,
                  std::vector<Offer>& offers) {
  const Shape shape = shape_of(call);
  const int64_t order = std::min(shape.m, shape.n);
  const Plan::Run run = run_for(*call.routine);
  if (run == nullptr || order < least_stage_order || call.job == 'N') return;
  const double bytes = bytes_of(call), efficiency = 0.75 / (1 + 150 / static_cast<double>(order));
  offers.push_back({{&alone, "whole", 1, run}, {300, flops_of(call), efficiency, bytes, bytes}});
  // Each step uses only as many of the threads as it can pay for.
  if (threads == 1 || shape.m * shape.n < least_shared_order * least_shared_order) return;
  const double share = 0.02 + 0.98 / threads;
  offers.push_back(
      {{&pooled, "team", threads, run}, {300, flops_of(call) * share, efficiency, bytes, bytes}});
}

}  // namespace shunt::native
