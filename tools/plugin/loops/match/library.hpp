// The operators that nests are matched against, as they are written down and as they are parsed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/loop/abi.hpp"

namespace shunt::plugin::loops {

struct Entry {
  const char* name;
  const char* routine;            // of a loop::Step
  const char* operands;           // the names of that step's c, a and b
  const char* formulas;           // in the order in which they change an element
  const char* scaling = nullptr;  // a further formula, which the routine takes over if the nest has it
  uint8_t flags = 0;
};

struct Formula {
  struct Operand {
    // For a read of the output: before the operator has changed the element, or after it is done with it.
    enum class Age : uint8_t { any, old, done };

    char name = 0;
    std::string indices;
    Age age = Age::any;
    bool divides = false;
    bool is_by_column = false;
  };
  // larger - smaller >= gap. Every entry also stands for its mirror image, the upper triangle.
  struct Triangle {
    char larger, smaller;
    int gap;
  };

  explicit Formula(std::string_view text);

  Operand target;
  bool adds = false, subtracts = false;
  char scalar = 0;  // 'a' for alpha, 'b' for beta
  std::vector<Operand> factors;
  std::string indices;  // all, each once
  std::optional<Triangle> triangle;
  bool is_sparse = false, is_under_root = false;
};

struct Operator : Entry {
  explicit Operator(const Entry& entry);

  // 3 for a product of matrices, down to 1.
  size_t level() const;

  std::vector<Formula> steps;
  std::optional<Formula> scale;
};

const std::vector<Operator>& library();

}  // namespace shunt::plugin::loops
