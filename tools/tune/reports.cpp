#include <map>

#include "backends/machine/job.hpp"
#include "backends/system/setting_value.hpp"
#include "policy/model/roofline.hpp"
#include "tools/bench/shape.hpp"
#include "tools/command/failure.hpp"
#include "tools/model/surveyor.hpp"
#include "tools/model/training.hpp"
#include "tools/report/read.hpp"
#include "tools/tune/clock.hpp"
#include "tools/tune/shelf.hpp"
#include "tools/tune/tune.hpp"

namespace shunt::tools {
namespace {

// Passes that lie seconds apart outlast a neighbour's burst of work.
constexpr int most_passes = 5;
constexpr Surveyor::Effort effort{.rounds = 6, .turn_us = 200};
constexpr Surveyor::Effort least_effort{.rounds = 1};
constexpr size_t most_classes = most_lessons / 2;

// The calls of one shape class.
struct Use {
  Case costliest;
  double costliest_seconds = -1;
  double seconds = 0;
  Ranking plans{};
  std::optional<Measurement> times{};
};

std::optional<Call> shape_in(const ReportRow& row) try {
  const auto [m, n, k] = row.shape;
  const Call shape =
      parse_shape(fmt::format("{} {} {} {} {}", row.routine, row.flags.empty() ? "-" : row.flags, m, n, k));
  return has_model(shape) ? std::optional(shape) : std::nullopt;
} catch (const Failure&) {
  return std::nullopt;
}

// The costliest first.
std::vector<Use> uses_in(const std::vector<Report>& reports) {
  std::map<LessonKey, Use> by_class;
  for (const Report& report : reports) {
    for (const ReportRow& row : report.rows) {
      const std::optional<Call> shape = shape_in(row);
      if (!shape) continue;
      Use& use = by_class[tuned_key(ShapeClass(Case{*shape}.call()), {})];
      use.seconds += row.seconds;
      if (row.seconds <= use.costliest_seconds) continue;
      use.costliest = {*shape};
      use.costliest_seconds = row.seconds;
    }
  }
  std::vector<Use> uses;
  uses.reserve(by_class.size());
  for (const auto& [key, use] : by_class) uses.push_back(use);
  std::ranges::stable_sort(uses, std::greater(), &Use::seconds);
  uses.resize(std::min(uses.size(), most_classes));
  return uses;
}

// Stored times hold for one number of threads and one kind of host: the program's, unless the user names
// others.
SetupOptions as_in(const Report& report, SetupOptions options) {
  if (report.threads > 0 && setting_value(inherited("SHUNT_THREADS")).empty())
    options.settings.emplace("SHUNT_THREADS", std::to_string(std::min(report.threads, usable_cores())));
  const bool is_debians = report.host == "blis" || report.host == "reference";
  if (options.host.empty() && setting_value(inherited("SHUNT_HOST")).empty() &&
      (is_debians || report.host == "mkl"))
    options.host = {report.host};
  return options;
}

void measure(Use& use, const Setup& setup, Surveyor& surveyor, double left_ns) {
  if (use.plans.empty()) use.plans = leading_plans(setup.rank(use.costliest), 4, 16);
  const double scale =
      nominal_ns(use.costliest.shape) / nominal_ns(ShapeClass(use.costliest.call()).typical_call());
  const auto fits = [&](Surveyor::Effort some, double share) {
    return scale * Surveyor::expected_ns(use.plans, some) < share * left_ns;
  };
  while (!use.times && use.plans.size() > 2 && !fits(least_effort, 0.5)) use.plans.pop_back();
  if (!fits(least_effort, 1)) return;
  const std::optional<Measurement> times =
      surveyor.measure(use.costliest, use.plans, fits(effort, 0.1) ? effort : least_effort);
  if (!use.times) use.times = times;
  for (size_t i = 0; times && i < times->plans.size(); ++i)
    use.times->plans[i].ns = std::min(use.times->plans[i].ns, times->plans[i].ns);
}

Lesson lesson_of(const Use& use) {
  const ShapeClass shape(use.costliest.call());
  const double scale = nominal_ns(shape.typical_call()) / nominal_ns(use.costliest.shape);
  Ranking plans = use.plans;
  for (size_t i = 0; i < plans.size(); ++i) plans[i].expected_ns = use.times->plans[i].ns * scale;
  std::ranges::stable_sort(plans, {}, &Ranked::expected_ns);
  Lesson lesson = new_lesson(tuned_key(shape, use.times->situation), use.seconds * 1e9);
  // The objective `cpu` needs the best on one thread.
  const auto serial = std::ranges::find_if(
      plans, [](const Ranked& each) { return each.plan.backend != nullptr && each.plan.threads == 1; });
  if (serial != plans.end() && serial - plans.begin() >= std::ssize(lesson.times))
    std::swap(*serial, plans[lesson.times.size() - 1]);
  for (size_t i = 0; i < std::min(plans.size(), lesson.times.size()); ++i)
    lesson.times[i] = {plans[i].id, std::max(static_cast<float>(plans[i].expected_ns), 1.0F)};
  return lesson;
}

}  // namespace

int tune_for_reports(const TuneOptions& options) {
  std::vector<Report> reports;
  std::ranges::transform(options.reports, std::back_inserter(reports), read_report);
  std::vector<Use> uses = uses_in(reports);
  if (uses.empty())
    throw Failure("{} has no calls whose plans can be tuned", fmt::join(options.reports, ", "));
  const Setup setup(as_in(reports.front(), options.setup));
  const Shelf shelf(setup.adviser());
  Surveyor surveyor(setup);
  {
    TuningClock clock(options.budget_s);
    setup.load_backends();
    for (int pass = 1; pass <= most_passes; ++pass) {
      for (size_t i = 0; i < uses.size() && clock.left_ns() > 0; ++i) {
        clock.show(fmt::format("pass {}, shape {} of {}", pass, i + 1, uses.size()));
        measure(uses[i], setup, surveyor, clock.left_ns());
      }
    }
  }
  Lessons lessons;
  std::vector<Measurement> measurements;
  double seconds = 0, covered_seconds = 0;
  for (const Use& use : uses) {
    seconds += use.seconds;
    if (!use.times) continue;
    covered_seconds += use.seconds;
    lessons.push_back(lesson_of(use));
    measurements.push_back(*use.times);
  }
  if (!surveyor.fault().empty() && !TuningClock::interrupted())
    complain("a library failed, and its shape was left out: " + surveyor.fault());
  if (lessons.empty() && TuningClock::interrupted()) throw Failure("interrupted: the model is as it was");
  if (lessons.empty())
    throw Failure("no shape was measured in the time, so the model is as it was: give a larger --budget");
  const std::string path = shelf.change_model([&](Model& model) { add_lessons(model.lessons, lessons); });
  fmt::print(
      "Measured {} of {} classes of calls, which took {:.0f}% of their time, with {}.\n"
      "Their measured times now take the place of the model's. It was not trained on them, and "
      "had:\n{}{}They are in {}\n",
      lessons.size(), uses.size(), seconds > 0 ? 100 * covered_seconds / seconds : 100, setup.description(),
      marks_heading(),
      marks_line("the model",
                 mark(predictor_of(*setup.adviser().model().network), specimens_of(measurements))),
      printable(path));
  if (TuningClock::interrupted()) throw Failure("interrupted");
  return 0;
}

}  // namespace shunt::tools
