#include <cmath>

#include "backends/system/clock.hpp"
#include "tools/bench/race.hpp"
#include "tools/bench/shape.hpp"
#include "tools/bench/shape_list.hpp"
#include "tools/command/failure.hpp"
#include "tools/model/model.hpp"
#include "tools/model/surveyor.hpp"

namespace shunt::tools {
namespace {

constexpr Pace pace{.rounds = 15, .turn_ms = 5};
constexpr int learning_ms = 800;  // and a quarter of that as the turn's warm-up
constexpr size_t finalists = 5;

std::vector<Case> cases_for(const ModelOptions& options, int threads) {
  std::vector<Case> cases;
  for (const std::string& list : options.files) {
    for (const Call& shape : read_shape_list(list)) {
      if (has_model(shape)) cases.push_back({shape});
    }
  }
  // No seed of `measure` is negative.
  Draw draw(-options.seed);
  while (options.files.empty() && std::ssize(cases) < options.shapes)
    cases.push_back(random_case(draw, threads));
  if (cases.empty()) throw Failure("none of these routines has a model");
  return cases;
}

// By turns of its own, so that the luck that made it the winner does not count in the race.
std::string best_plan(const Setup& setup, Surveyor& surveyor, const Case& of) {
  Ranking plans = leading_plans(setup.rank(of), 10, 40);
  for (const Surveyor::Effort effort : {Surveyor::Effort{}, {.rounds = 25, .turn_us = 300}}) {
    const std::optional<Measurement> times = surveyor.measure(of, plans, effort);
    if (!times) throw Failure("cannot time {}: {}", shape_line(of.shape), surveyor.fault());
    for (size_t i = 0; i < plans.size(); ++i) plans[i].expected_ns = times->plans[i].ns;
    std::ranges::stable_sort(plans, {}, &Ranked::expected_ns);
    plans.resize(std::min(plans.size(), finalists));
  }
  return plans.front().name;
}

// For one plan, as the median over the cases.
double prediction_ns(const Setup& setup, const std::vector<Case>& cases) {
  std::vector<double> times_ns;
  for (const Case& each : cases) {
    const Ranking plans = setup.rank(each);
    const int64_t start_ns = now_ns();
    const Forecast forecast(setup.adviser().model(), ShapeClass(each.call()), setup.situation());
    for (const Ranked& plan : plans) forecast.of(plan.name);
    times_ns.push_back(static_cast<double>(now_ns() - start_ns) / static_cast<double>(plans.size()));
  }
  return median(times_ns);
}

}  // namespace

int bench_policies(const ModelOptions& options) {
  const Setup setup(options.setup);
  setup.load_backends();
  const std::vector<Case> cases = cases_for(options, setup.situation().threads);
  const auto untaught = [&](const std::string& policy) {
    Contestant contestant = setup.contestant(policy);
    contestant.environment["SHUNT_CACHE"] = "off";
    return contestant;
  };
  std::vector<std::string> columns{"default", "auto"};
  std::vector<Contestant> policies{untaught("static"), untaught("auto")};
  policies.back().practice_ms = learning_ms;
  if (!setup.adviser().model_path().empty()) {
    columns.emplace_back("tuned");
    policies.push_back(setup.contestant("static"));
  }
  fmt::print(
      "Time over that of the best plan, as the median of {} turns of {} ms. `default` and `tuned` are "
      "`static` with\n"
      "that model, and `auto` has started with nothing stored a second before.\n\n{:<30} {:<30} {:>8}\n",
      pace.rounds, pace.turn_ms, "shape", "best plan", fmt::join(columns, " "));
  Surveyor surveyor(setup);
  std::vector<double> means(policies.size());
  double luck = 0;
  for (const Case& each : cases) {
    const std::string best = best_plan(setup, surveyor, each);
    std::vector<Contestant> contestants = policies;
    contestants.push_back(untaught(policy_for_plan(*each.shape.routine, best)));
    const std::vector<Score> scores = Race(contestants, pace).run(each.shape, each.variation);
    std::vector<double> ratios;
    for (size_t i = 0; i < scores.size(); ++i) {
      if (!scores[i].call_ns)
        throw Failure("{} under {}: {}", shape_line(each.shape), contestants[i].name, scores[i].fault);
    }
    for (size_t i = 0; i < policies.size(); ++i)
      means[i] += std::log(ratios.emplace_back(*scores[i].call_ns / *scores.back().call_ns)) /
                  static_cast<double>(cases.size());
    luck -= std::log(std::min(std::ranges::min(ratios), 1.0)) / static_cast<double>(cases.size());
    fmt::print("{:<30} {:<30} {:8.2f}\n", shape_line(each.shape), best, fmt::join(ratios, " "));
    std::fflush(stdout);
  }
  const auto show_means = [&](const std::string& title, double offset) {
    std::vector<double> ratios = means;
    for (double& ratio : ratios) ratio = std::exp(ratio + offset);
    fmt::print("{:<61} {:8.3f}\n", title, fmt::join(ratios, " "));
  };
  fmt::print("\n");
  show_means(fmt::format("geometric mean of {}", cases.size()), 0);
  show_means("the same over the fastest of each race, noise and all", luck);
  fmt::print("Predicting the time of a plan takes {:.0f} ns.\n", prediction_ns(setup, cases));
  return 0;
}

}  // namespace shunt::tools
