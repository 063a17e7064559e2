#include "tools/model/model.hpp"

#include <unistd.h>

#include "backends/system/clock.hpp"
#include "policy/model/roofline.hpp"
#include "tools/command/failure.hpp"
#include "tools/command/input.hpp"
#include "tools/model/boosting.hpp"
#include "tools/model/surveyor.hpp"
#include "tools/model/training.hpp"

namespace shunt::tools {
namespace {

std::vector<Measurement> read_all(const std::vector<std::string>& paths) {
  constexpr size_t fewest = 16;
  std::vector<Measurement> all;
  for (const std::string& path : paths) {
    MeasurementReader reader;
    read_lines(path, most_measurement_mebibytes, [&](std::string_view line) { reader.read(line); });
    all.insert(all.end(), reader.measurements.begin(), reader.measurements.end());
  }
  if (specimens_of(all).size() < fewest)
    throw Failure("{}: training needs at least {} measurements", fmt::join(paths, ", "), fewest);
  return all;
}

}  // namespace

int measure_plans(const ModelOptions& options) {
  const Setup setup(options.setup);
  setup.load_backends();
  Surveyor surveyor(setup);
  Draw draw(options.seed);
  std::vector<Measurement> measurements;
  size_t bytes = 0;
  for (const int64_t end_ns = now_ns() + options.seconds * 1'000'000'000LL; now_ns() < end_ns;) {
    const Case drawn = random_case(draw, setup.situation().threads);
    // A model has to see slow plans too, now and then, and where that costs little.
    const Ranking ranking = setup.rank(drawn);
    const Ranking plans = draw.below(5) == 0 ? leading_plans(ranking, 4 + 2e6 / nominal_ns(drawn.shape), 40)
                                             : leading_plans(ranking, 3, 10);
    std::optional<Measurement> measurement = surveyor.measure(drawn, plans, {.rounds = 5});
    if (!measurement) continue;
    bytes += format_measurements({&*measurement, 1}).size();
    if (bytes > most_measurement_mebibytes << 20) {
      complain(
          fmt::format("stopped early: a file of measurements may have {} MiB", most_measurement_mebibytes));
      break;
    }
    measurements.push_back(std::move(*measurement));
  }
  fmt::print("{}", format_measurements(measurements));
  if (!surveyor.fault().empty()) complain(surveyor.fault());
  return surveyor.fault().empty() ? 0 : failure_status;
}

int train_model(const ModelOptions& options) {
  if (isatty(STDOUT_FILENO) != 0) throw UsageError("a model is not text: send the output to a file");
  const std::vector<Measurement> all = read_all(options.files);
  const Model model{
      std::make_shared<Perceptron>(train_afresh(specimens_of(all), options.epochs)), experience_of(all), {}};
  fmt::print("{}", model.pack());
  return 0;
}

int compare_families(const ModelOptions& options) {
  constexpr size_t held_out_interval = 8;
  std::vector<Specimen> seen, unseen;
  for (Specimen& specimen : specimens_of(read_all(options.files)))
    ((seen.size() + unseen.size()) % held_out_interval == 0 ? unseen : seen).push_back(std::move(specimen));
  fmt::print("Trained on {} shapes, and marked on {} others.\n{}", seen.size(), unseen.size(),
             marks_heading());
  const auto show = [&](const char* family, const Predictor& predictor) {
    fmt::print("{}", marks_line(family, mark(predictor, unseen)));
    std::fflush(stdout);
  };
  show("roofline", by_roofline);
  show("linear model", linear_model(seen));
  // The first forest has as many leaves as the network has weights. The second may have ten times as many.
  show("250 trees of depth 6", boosted_trees(seen, 250, 6));
  show("150 trees of depth 10", boosted_trees(seen, 150, 10));
  show("network", predictor_of(train_afresh(seen, options.epochs)));
  return 0;
}

}  // namespace shunt::tools
