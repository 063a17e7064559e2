// One BLAS call with random data between guard pages, and its right answer.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "backends/routine/call.hpp"
#include "tests/backends/oracle/dense.hpp"

namespace shunt::test {

enum class Place : uint8_t { before_guard, after_guard, aligned_to_4_bytes, aligned_to_8_bytes };

// Memory for operand 0, 1 or 2, between two inaccessible stretches. Each use replaces the last.
char* place_operand(size_t index, size_t bytes, Place place);

Number load_number(const char* array, int64_t position, Precision precision);

// Returns the number as it was stored.
Number store_number(char* array, int64_t position, Precision precision, Number number);

struct Arrangement {
  int64_t padding = 0;  // of each leading dimension
  int64_t incx = 1, incy = 1;
  Number alpha = 1, beta = 1;  // a real scalar drops the imaginary part
  Place place = Place::before_guard;
  bool row_major = false;
  int sparse_operand = -1;  // the index of one that has about one nonzero in a hundred
};

// Between them: padding, increments of both signs, a beta of 0 and of 1, and each place.
extern const std::array<Arrangement, 6> arrangements;

// The routine with each valid set of flags, and no sizes.
std::vector<Call> flag_combinations(const Routine& routine);

// With those of the sizes that the routine has. One that has n but no m gets `m` as its order.
Call sized(Call call, int64_t m, int64_t n, int64_t k);

// What an input does not use is NaN, and so is the output under a beta of 0. The rest has parts between -1
// and 1. With t the largest size plus 8, an answer x is right to within 8 epsilon sqrt(t (t + |x|^2)).
class Problem {
 public:
  Problem(const Call& shape, const Arrangement& arrangement);

  // Gives `run` the call on fresh data. If it returns true, the answer must be right, and all else unchanged.
  // If it returns false, nothing may have changed. One problem runs at a time.
  testing::AssertionResult check(const std::function<bool(const Call&)>& run);

  // All that the last run could have written.
  std::string bits() const;

 private:
  struct Stored {
    Layout layout;
    std::string before;
    std::vector<Number> expected;  // empty for an input
    std::vector<bool> written;
    char* live = nullptr;
  };

  std::string fault_in(const Stored& operand) const;
  std::string fault_in_result() const;
  bool is_close(Number found, Number expected) const;

  Call call_;
  std::string description_;
  std::array<Stored, 3> operands_;
  alignas(16) std::array<char, 20> alpha_{}, beta_{}, result_{};
  size_t scalar_offset_;
  Number expected_result_;
};

}  // namespace shunt::test
