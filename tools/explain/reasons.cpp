#include "tools/explain/reasons.hpp"

#include <fmt/format.h>

#include "policy/choose/auto_policy.hpp"
#include "policy/choose/costs.hpp"
#include "policy/choose/fixed_policy.hpp"
#include "policy/choose/shortlist.hpp"

namespace shunt::tools {
namespace {

std::string lead_of(const Ranking& ranking, size_t chosen, bool saves_cpu) {
  if (ranking.size() == 1) return "it is the only plan";
  if (chosen + 1 == ranking.size()) return "it is the only plan left";
  const Ranked &winner = ranking[chosen], &next = ranking[chosen + 1];
  std::string text = fmt::format(
      "by {}, the next, {}, takes {:.0f}% more {}", winner.is_measured ? "stored times" : "the model",
      next.name, (next.cost_ns() / winner.cost_ns() - 1) * 100, saves_cpu ? "CPU time" : "time");
  const bool host_is_charged = std::ranges::any_of(ranking, [&](const Ranked& each) {
    return is_threaded_host(each.plan, each.weight) &&
           (&each == &next || each.expected_ns < winner.expected_ns);
  });
  if (host_is_charged && !saves_cpu)
    text += "\n  The host is charged for its threads, which go on spinning after a call";
  return text;
}

}  // namespace

std::string reason_for_static(Adviser& adviser, const Call& call, const Situation& situation) {
  if (call.operation().freedom == Freedom::none)
    return "static runs host: libraries disagree on this routine, so it is never moved.";
  ShapeClass shape(call);
  shape.spacing = {};
  StaticPolicy policy(adviser);
  const Plan& plan = *policy.decide(shape, situation)->settled(0);
  const Situation deciding = policy.deciding_situation(shape, situation);
  const Ranking allowed = policy.rank(shape, deciding), ranking = adviser.rank(shape, deciding);
  const size_t chosen = std::ranges::find(ranking, plan, &Ranked::plan) - ranking.begin();
  std::string text = fmt::format("static runs {}: {}.", ranking.at(chosen).name,
                                 lead_of(ranking, chosen, adviser.saves_cpu()));
  if (chosen == 0) return text;
  return fmt::format("{}\n  It passes over {}, {}.", text, ranking[0].name,
                     std::ranges::count(allowed, ranking[0].name, &Ranked::name) == 0
                         ? "which cannot promise the same bits in every process"
                         : "whose gain would not pay for starting it");
}

std::string reason_for_auto(Adviser& adviser, const Call& call, const Situation& situation) {
  if (!is_modelled(*call.routine)) return "auto does the same: this routine has no trials.";
  const Ranking ranking = AutoPolicy(adviser).rank(ShapeClass(call), situation);
  std::vector<std::string> rivals;
  for (const Candidate& each :
       shortlist(ranking, intern(ranking[0].plan), !host_oversteps(call, situation), 0)) {
    const Ranked& entry = *std::ranges::find(ranking, *each.plan, &Ranked::plan);
    if (&entry != ranking.data() && has_chance(entry.cost_ns() / ranking[0].cost_ns(), each.margin))
      rivals.push_back(entry.name);
  }
  const bool waits = ranking[0].plan.setup_ns > 0 ||
                     (ranking[0].plan.backend != nullptr && ranking[0].plan.backend->load_cost_ns() > 0);
  return fmt::format("auto runs {}{}: {}.\n  {}.", ranking[0].name,
                     waits ? ", once calls have paid for starting it" : "",
                     lead_of(ranking, 0, adviser.saves_cpu()),
                     rivals.empty() ? "It is sure, and tries no other unless the times surprise it"
                                    : fmt::format("It is not sure, and tries {}", fmt::join(rivals, ", ")));
}

}  // namespace shunt::tools
