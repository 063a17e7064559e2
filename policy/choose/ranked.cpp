#include "policy/choose/ranked.hpp"

#include <algorithm>
#include <cmath>

namespace shunt {
namespace {

constexpr double likely_deviations = 1.5;
// Two runs' duels differ by about this.
constexpr double measured_doubt = 0.03;
// A time that contradicts the model may have been taken on a busy machine, and so is tried again.
constexpr double doubt_of_disagreement = 0.6;

}  // namespace

void sort_by_cost(Ranking& ranking) {
  std::ranges::stable_sort(ranking, {}, &Ranked::cost_ns);
  const auto host = std::ranges::find(ranking, host_plan, &Ranked::plan);
  if (host == ranking.end()) return;
  for (Ranked& entry : ranking) {
    entry.account = {.reason = entry.is_measured ? Reason::stored : Reason::model,
                     .is_measured = entry.is_measured && host->is_measured,
                     .host_ratio = static_cast<float>(host->expected_ns / entry.expected_ns)};
  }
}

double margin_between(const Ranked& first, const Ranked& second) {
  return std::exp(likely_deviations * std::hypot(first.doubt, second.doubt));
}

void apply_lesson(const Lesson& lesson, Ranking& ranking) {
  const auto time_of = [&](const Ranked& entry) {
    const auto* found = std::ranges::find(lesson.times, entry.id, &Lesson::Time::plan);
    return found != lesson.times.end() ? found->ns : 0.0;
  };
  double log_scale = 0;
  int count = 0;
  for (const Ranked& entry : ranking) {
    if (time_of(entry) > 0) log_scale += (std::log(time_of(entry) / entry.expected_ns) - log_scale) / ++count;
  }
  for (Ranked& entry : ranking) {
    entry.expected_ns *= std::exp(log_scale);
    // One time alone says nothing of the order.
    if (const double ns = time_of(entry); ns > 0) {
      if (count > 1)
        entry.doubt = measured_doubt + doubt_of_disagreement * std::abs(std::log(ns / entry.expected_ns));
      entry.expected_ns = ns;
      entry.is_measured = true;
    }
  }
  sort_by_cost(ranking);
}

}  // namespace shunt
