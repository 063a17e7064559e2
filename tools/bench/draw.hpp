// Random numbers that do not depend on the standard library's distributions.
#pragma once

#include <cmath>

#include "tools/bench/random.hpp"

namespace shunt::tools {

struct Draw : Random {
  using Random::Random;

  double between(double least, double most) { return least + (most - least) * (next() + 1) / 2; }
  double log_between(double least, double most) { return std::exp(between(std::log(least), std::log(most))); }
  int count(int least, int most) { return least + static_cast<int>(below(most - least + 1)); }

  // Roughly log-normal, around 1.
  double factor(double sigma) {
    double sum = 0;
    for (int i = 0; i < 3; ++i) sum += next();
    return std::exp(sigma * (sum - sigma / 2));
  }
};

}  // namespace shunt::tools
