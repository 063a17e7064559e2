// A real number as a scalar argument of any precision.
#pragma once

#include <array>

#include "backends/routine/call.hpp"

namespace shunt::loop {

class Scalar {
 public:
  Scalar(double value, Precision precision) {
    if (is_single(precision)) {
      single_ = {static_cast<float>(value), 0};
    } else {
      twice_ = {value, 0};
    }
  }

 private:
  union {
    std::array<float, 2> single_;
    std::array<double, 2> twice_;
  };
};

}  // namespace shunt::loop
