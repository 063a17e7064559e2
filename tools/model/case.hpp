// The calls that a model is trained and judged on.
#pragma once

#include "policy/model/features.hpp"
#include "tools/bench/draw.hpp"
#include "tools/bench/drivers.hpp"
#include "tools/bench/variation.hpp"

namespace shunt::tools {

struct Case {
  Call shape;
  Variation variation{};

  Call call() const { return varied(shape, variation); }
};

// A driver of the benchmark has no plans of its own.
inline bool has_model(const Call& shape) {
  return is_modelled(*shape.routine) && driver_of(shape) == nullptr;
}

// Any routine, flags, sizes and layout: common routines and short calls more often than others.
Case random_case(Draw& draw, int threads);

}  // namespace shunt::tools
