#include "policy/choose/fixed_policy.hpp"

#include "backends/plan_name.hpp"
#include "backends/system/hash.hpp"
#include "policy/choose/costs.hpp"
#include "policy/choose/offered_names.hpp"
#include "policy/model/host_threads.hpp"
#include "policy/model/roofline.hpp"

namespace shunt {
namespace {

// The part of a load that a user would notice has to be paid back by far fewer calls.
constexpr double supposed_calls_for_slow_load = 10;

// Of two threads, since a short call that gains nothing from them gains nothing from more.
Situation whatever_the_threads(Situation situation) {
  situation.threads = 2;
  situation.host_threads = situation.host == Vendor::reference ? 1 : 2;
  return situation;
}

}  // namespace

Pick FixedPolicy::first_ready(const ShapeClass& shape, const Situation& situation) const {
  for (const Ranked& entry : rank(shape, situation)) {
    Backend* backend = entry.plan.backend;
    if (backend == nullptr || backend->ready()) return {intern(entry.plan), entry.account};
    // Once loaded, it may know itself to be slower.
    if (backend->load()) return first_ready(shape, situation);
  }
  return {&host_plan, {Reason::only_host}};
}

// Looking up the program's number of threads at each call takes 100 ns. So a short call that is best left on
// one thread has one plan for every number, and its calls need not look.
std::optional<Pick> FixedPolicy::plan_for_any_threads(const ShapeClass& shape,
                                                      const Situation& situation) const {
  const Call call = shape.typical_call();
  if (!is_short(call)) return std::nullopt;
  const Pick pick = first_ready(shape, whatever_the_threads(situation));
  const bool is_serial =
      pick.plan == &host_plan ? mode() != Mode::forced && !host_would_thread(call) : pick.plan->threads == 1;
  return is_serial ? std::optional(pick) : std::nullopt;
}

Situation FixedPolicy::deciding_situation(const ShapeClass& shape, const Situation& situation) const {
  return plan_for_any_threads(shape, situation) ? whatever_the_threads(situation) : situation;
}

std::unique_ptr<Decision> FixedPolicy::decide(const ShapeClass& shape, const Situation& situation) {
  const std::optional<Pick> for_any = plan_for_any_threads(shape, situation);
  const Pick pick = for_any ? *for_any : first_ready(shape, situation);
  return std::make_unique<Decision>(pick.plan, for_any.has_value(), pick.account);
}

Ranking StaticPolicy::rank(const ShapeClass& shape, const Situation& situation) const {
  Ranking ranking = adviser_.rank(shape, situation);
  const Call call = shape.typical_call();
  std::erase_if(ranking, [&](const Ranked& entry) {
    const Backend* backend = entry.plan.backend;
    return backend != nullptr ? !backend->repeats_bits(entry.plan, call)
                              : bits_follow_alignment(situation.host, call);
  });
  std::ranges::stable_sort(ranking, {}, [&](const Ranked& entry) {
    const double load_ns = entry.plan.backend != nullptr ? entry.plan.backend->load_cost_ns() : 0;
    const double unnoticed_ns = std::min(load_ns, unnoticed_load_ns);
    return entry.cost_ns() + (unnoticed_ns + entry.plan.setup_ns) / supposed_calls_ +
           (load_ns - unnoticed_ns) / supposed_calls_for_slow_load;
  });
  return ranking;
}

ForcedPolicy::ForcedPolicy(Adviser& adviser, const std::string& name)
    : adviser_(adviser), backend_(adviser.roster().forced(std::string(backend_in(name)))), name_(name) {}

Ranking ForcedPolicy::rank(const ShapeClass& shape, const Situation& situation) const {
  Ranking ranking = adviser_.rank_forced(shape, situation, backend_);
  std::erase_if(ranking,
                [&](const Ranked& entry) { return entry.name != name_ && backend_in(entry.name) != name_; });
  for (Ranked& entry : ranking) entry.account.reason = Reason::setting;
  if (!ranking.empty()) offered_ = true;
  return ranking;
}

void ForcedPolicy::finish() {
  if (offered_.exchange(true) || backend_in(name_) == name_ || backend_->left_out() ||
      was_offered_sparse(stable_hash(name_)))
    return;
  log(LogLevel::warn,
      "SHUNT_POLICY names the plan %s, which no call had; `shunt explain` lists a shape's plans",
      name_.c_str());
}

}  // namespace shunt
