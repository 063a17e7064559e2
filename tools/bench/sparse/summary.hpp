// The figures of the sparse benchmark over all of its matrices.
#pragma once

#include <string>
#include <vector>

#include "tools/bench/tally.hpp"

namespace shunt::tools {

class Summary {
 public:
  // The worst cost or memory is the highest, and the worst of the others is the lowest.
  enum class Kind : uint8_t { speed_up, cost, memory, share };

  // Lines are grouped by kind, and otherwise come in the order of their first figures.
  void add(Kind kind, const std::string& title, double value, const std::string& matrix);

  // Empty if there are no figures.
  std::string text() const;

 private:
  struct Line {
    Kind kind;
    std::string title;
    Tally tally;
  };
  std::vector<Line> lines_;
};

}  // namespace shunt::tools
