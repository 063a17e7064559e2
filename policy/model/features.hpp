// What the model is told of a call and of a plan. Stored models depend on the place and meaning of each
// number.
#pragma once

#include <array>
#include <optional>

#include "backends/machine/processor.hpp"
#include "policy/shape/shape_class.hpp"
#include "policy/shape/situation.hpp"

namespace shunt {

// Whether its plans can be timed apart from a driver, and rightly take each other's place.
constexpr bool is_modelled(const Routine& routine) { return routine.operation->freedom == Freedom::any; }

inline constexpr size_t operation_places = 56;
using CallFeatures = std::array<float, operation_places + 24>;
using PlanFeatures = std::array<float, 18>;
inline constexpr size_t feature_count = CallFeatures().size() + PlanFeatures().size();

class Describer {
 public:
  Describer(const ShapeClass& shape, const Situation& situation, const Processor& processor);

  const CallFeatures& call() const { return call_; }

  // By the name of plan_name.hpp. Nothing for a backend that the model does not know.
  std::optional<PlanFeatures> plan(std::string_view name) const;

  int threads_of(std::string_view plan_name) const;

 private:
  CallFeatures call_{};
  Situation situation_;
  float log_nominal_ns_, log_share_of_l2_;
};

}  // namespace shunt
