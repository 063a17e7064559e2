#include "policy/choose/adviser.hpp"

#include <cmath>

#include "backends/plan_name.hpp"
#include "backends/rewrite/rewrite.hpp"
#include "backends/system/hash.hpp"
#include "policy/choose/costs.hpp"
#include "policy/model/host_threads.hpp"
#include "policy/model/roofline.hpp"

namespace shunt {
namespace {

// A plan's call goes through a `Call` and two more jumps than the host's does.
constexpr double plan_overhead_ns = 4;

// A short call sets the host's workers spinning for as long as a long one does, and has less to gain. Levels
// 1 and 2 are bound by bandwidth, so a lead of the host's there is most likely the model's error.
constexpr double brief_call_ns = 100'000, doubtful_host_weight = 1.4;

double weight_of(const Plan& plan, const ShapeClass& shape, const Situation& situation, bool saves_cpu) {
  if (plan.backend != nullptr) return plan_weight(plan.threads, saves_cpu);
  const Call largest = shape.largest_call();
  const int threads = may_wake_host(situation.host, largest) ? situation.host_threads : 1;
  const double weight = host_weight(threads, situation.threads, saves_cpu);
  const bool has_little_to_gain =
      nominal_ns(largest) < brief_call_ns || largest.operation().level <= Level::blas2;
  return threads > 1 && has_little_to_gain ? std::max(weight, doubtful_host_weight) : weight;
}

// A caller of the BLAS has room for a unit diagonal, but a program's own loop, whose host has no build, may
// not.
bool reads_too_much(const Backend& backend, const Call& call, const Situation& situation) {
  return situation.host_build == 0 && call.diag == 'U' && call.operation().level == Level::blas3 &&
         backend.reads_unit_diagonal();
}

// A later release may have mended its own kernel.
uint32_t retirement_of(const Routine& routine, const Backend& backend) {
  return stable_hash(std::string(routine.name) + " " + backend.name() + " " SHUNT_VERSION);
}

// Tuning has timed every plan that had a chance, so those that the lesson leaves out have lost.
void apply_tuned(const Lesson& lesson, Ranking& ranking) {
  apply_lesson(lesson, ranking);
  const auto best = std::ranges::find_if(ranking, &Ranked::is_measured);
  if (best == ranking.end()) return;
  // The last place may hold the best plan on one thread, and not the next best.
  const double least_ns =
      std::max<double>(best->expected_ns * 1.05, lesson.times[lesson.times.size() - 2].ns);
  for (Ranked& entry : ranking) {
    if (!entry.is_measured) entry.expected_ns = std::max(entry.expected_ns, least_ns);
  }
}

}  // namespace

bool host_oversteps(const Call& call, const Situation& situation) {
  return situation.host_threads > situation.threads && host_would_thread(call);
}

LessonKey tuned_key(ShapeClass shape, Situation situation) {
  shape.spacing = {};
  if (is_short(shape.typical_call())) situation.threads = 0;
  situation.host_threads = 0;
  situation.host_build = static_cast<uint32_t>(situation.host);
  return {shape, situation, false};
}

Adviser::Adviser(const Settings& settings)
    : roster_(settings),
      cache_(settings, roster_.builds()),
      saves_cpu_(settings.objective == Objective::cpu),
      model_(default_model()) {
  cache_.read(Cache::tuned, [&](const std::string& path, std::string_view file) {
    const Condition condition = model_.unpack(file);
    if (condition == Condition::whole) model_path_ = path;
    return condition;
  });
  cache_.read(Cache::learned, [&](const std::string& /*path*/, std::string_view file) {
    Learned nearer;
    const Condition condition = nearer.unpack(file);
    if (learned_.lessons.empty() && learned_.retired.empty()) {
      learned_ = std::move(nearer);
    } else {
      learned_.merge(nearer);
    }
    return condition;
  });
}

Ranking Adviser::rank(const ShapeClass& shape, const Situation& situation) const {
  return rank_among(shape, situation, roster_.candidates(), true);
}

Ranking Adviser::rank_forced(const ShapeClass& shape, const Situation& situation, Backend* backend) const {
  return rank_among(shape, situation, {&backend, 1}, false);
}

Ranking Adviser::rank_among(const ShapeClass& shape, const Situation& situation,
                            std::span<Backend* const> backends, bool heeds_earlier_runs) const {
  const Call call = shape.typical_call();
  std::vector<Offer> offers;
  const bool any_retired = retirements() > 0 || !learned_.retired.empty();
  for (Backend* backend : backends) {
    if (backend->left_out() || reads_too_much(*backend, call, situation)) continue;
    if (any_retired && (is_newly_retired(retirement_of(*shape.routine, *backend)) ||
                        (heeds_earlier_runs && was_retired(*shape.routine, *backend))))
      continue;
    backend->offer(call, situation.threads, offers);
    offer_rewrites(*backend, call, situation.threads, offers);
  }
  const Forecast forecast(model_, shape, situation);
  Ranking ranking;
  ranking.reserve(offers.size() + 1);
  const auto add = [&](const Plan& plan, double prior_ns) {
    Ranked& entry = ranking.emplace_back(Ranked{.plan = plan, .name = name_of(plan), .prior_ns = prior_ns});
    const Correction correction = forecast.of(entry.name);
    entry.id = stable_hash(entry.name);
    entry.expected_ns = entry.model_ns = prior_ns * std::exp(correction.log_ratio);
    entry.doubt = correction.doubt;
    entry.weight = weight_of(plan, shape, situation, saves_cpu_);
  };
  add(host_plan, predict_host_ns(situation.host, std::min(situation.host_threads, situation.threads), call));
  for (const Offer& offer : offers)
    add(offer.plan, predict_ns(offer.demand, call.precision()) + plan_overhead_ns);
  if (const Lesson* lesson = find_lesson(model_.lessons, tuned_key(shape, situation)))
    apply_tuned(*lesson, ranking);
  sort_by_cost(ranking);
  return ranking;
}

bool Adviser::is_newly_retired(uint32_t id) const {
  return retired_.find([&](uint32_t each) { return each == id; }) != nullptr;
}

bool Adviser::retire(const Routine& routine, const Backend& backend) {
  const uint32_t id = retirement_of(routine, backend);
  if (is_newly_retired(id) || retired_.add(id) == nullptr) return false;
  ++retirements_;
  return true;
}

bool Adviser::was_retired(const Routine& routine, const Backend& backend) const {
  return std::ranges::count(learned_.retired, retirement_of(routine, backend)) > 0;
}

std::vector<uint32_t> Adviser::newly_retired() const {
  std::vector<uint32_t> ids;
  retired_.for_each([&](uint32_t id) { ids.push_back(id); });
  return ids;
}

}  // namespace shunt
