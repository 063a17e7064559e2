// Calls of the stages with Fortran's arguments, and what their results must satisfy.
#pragma once

#include "backends/routine/stages.hpp"
#include "tests/backends/native/each_unit.hpp"
#include "tests/backends/native/lapack_call.hpp"
#include "tests/backends/native/stored.hpp"

namespace shunt::test {

// An argument: a flag, an integer, or an array.
class Word {
 public:
  Word(char flag) : value_(flag) {}
  Word(int value) : value_(value) {}
  Word(int64_t value) : value_(static_cast<int32_t>(value)) {}
  Word(void* array) : array_(array) {}
  Word(const Stored& matrix) : array_(matrix.operand().data) {}

  void* address() const { return array_ != nullptr ? array_ : &value_; }

 private:
  mutable int32_t value_ = 0;
  void* array_ = nullptr;
};

// A column of numbers as a routine gets it.
class Column {
 public:
  Column(Precision precision, const Dense& numbers)
      : precision_(precision), memory_(numbers.rows() + 1), size_(numbers.rows()) {
    for (int64_t i = 0; i < size_; ++i) store_number(bytes(), i, precision, numbers(i, 0));
  }
  Column(Precision precision, int64_t size) : Column(precision, Dense(size, 1)) {}

  operator Word() { return {memory_.data()}; }
  Number operator[](int64_t i) { return load_number(bytes(), i, precision_); }

  // On the diagonal of a square matrix, or with `above` set, on the one above it.
  Dense as_diagonal(int64_t above = 0) {
    Dense matrix(size_ + above, size_ + above);
    for (int64_t i = 0; i < size_; ++i) matrix(i, i + above) = (*this)[i];
    return matrix;
  }

 private:
  char* bytes() { return reinterpret_cast<char*>(memory_.data()); }

  Precision precision_;
  std::vector<Number> memory_;
  int64_t size_;
};

inline Dense identity(int64_t rows, int64_t columns) {
  Dense matrix(rows, columns);
  for (int64_t i = 0; i < std::min(rows, columns); ++i) matrix(i, i) = 1;
  return matrix;
}

inline Dense block_of(const Dense& matrix, int64_t top, int64_t left, int64_t rows, int64_t columns) {
  Dense block(rows, columns);
  padded(block).for_each([&](int64_t i, int64_t j, int64_t) { block(i, j) = matrix(top + i, left + j); });
  return block;
}

class EachStageUnit : public EachUnit {
 protected:
  static Precision real() {
    return precision() == Precision::s || precision() == Precision::c ? Precision::s : Precision::d;
  }
  static double epsilon() { return real() == Precision::s ? 0x1p-23 : 0x1p-52; }
  static char adjoint() { return is_complex(precision()) ? 'C' : 'T'; }
  static Stored store(size_t index, const Dense& matrix) {
    return {index, precision(), matrix, padded(matrix)};
  }
  static Word ld(const Stored& matrix) { return matrix.operand().ld; }

  // By the plan with the most threads, up to `threads`. Info follows `words`, and must come back as
  // `expected_info`.
  bool run(const Operation& operation, int64_t m, int64_t n, std::initializer_list<Word> words) {
    const auto* routine = std::ranges::find_if(stages, [&](const Routine& stage) {
      return stage.operation == &operation && stage.precision == precision();
    });
    int32_t info = -99;
    StageArguments arguments{};
    *std::ranges::transform(words, arguments.words.begin(), &Word::address).out = &info;
    const Call call{.routine = routine, .m = m, .n = n, .lapack = &arguments};
    const bool done = run_plan(plans_for(*backend, call, {threads}).back(), call);
    EXPECT_EQ(info, done ? expected_info : -99) << routine->name.data();
    return done;
  }

  // To within a few roundings of each of the larger side's terms.
  static testing::AssertionResult is_near(const Dense& found, const Dense& expected) {
    const auto size = static_cast<double>(std::max(expected.rows(), expected.columns()));
    const double error = (found + Number(-1) * expected).norm(),
                 limit = 12 * epsilon() * std::sqrt(size) * expected.norm();
    return error <= limit ? testing::AssertionSuccess()
                          : testing::AssertionFailure() << "off by " << error << ", past " << limit;
  }

  static testing::AssertionResult is_orthonormal(const Dense& q) {
    return is_near(q.transposed('C') * q, identity(q.columns(), q.columns()));
  }

  int threads = 1;
  int32_t expected_info = 0;
  std::vector<Number> memory = std::vector<Number>(1 << 16);
  const Word work{memory.data()}, lwork{1 << 16};
};

}  // namespace shunt::test
