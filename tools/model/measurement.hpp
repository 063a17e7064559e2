// The times of a case's plans on one machine, and the files that hold them. docs/models.md has the format.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "backends/machine/processor.hpp"
#include "policy/shape/situation.hpp"
#include "tools/model/case.hpp"

namespace shunt::tools {

struct PlanTime {
  std::string name;
  double prior_ns;  // for the typical call of the case's class
  double ns;
};

struct Measurement {
  Processor processor;
  Situation situation;
  Case of;
  std::vector<PlanTime> plans;
};

inline constexpr size_t most_measurement_mebibytes = 64;

std::string format_measurements(std::span<const Measurement> measurements);

class MeasurementReader {
 public:
  // Throws a `Failure` that names the cause.
  void read(std::string_view line);

  std::vector<Measurement> measurements;

 private:
  bool has_header_ = false;
  std::optional<Measurement> setting_;
};

}  // namespace shunt::tools
