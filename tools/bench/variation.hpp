// What a shape's line leaves open. It applies to every shape of a race.
#pragma once

namespace shunt::tools {

struct Variation {
  int pad = 0;  // unused elements after each column of a matrix that has a leading dimension
  double alpha = 1, beta = 1;

  bool operator==(const Variation&) const = default;
};

}  // namespace shunt::tools
