// One call with random data, to be run by a GPU plan and compared with a CPU library's answer.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "backends/split/split.hpp"
#include "tools/bench/worker/array.hpp"

namespace shunt::tools {

// Leading dimensions are padded, and what the call must not read is NaN.
class Comparison {
 public:
  enum class Data : uint8_t {
    ordinary,
    zero_beta,
    singular,  // for potrf and getrf
  };

  // `shape` has flags and sizes. `cpu` is loaded.
  Comparison(const Call& shape, Data data, SerialBackend& cpu);

  struct Verdict {
    bool done = false;  // else `run` declined
    double error = 0;   // as a share of what rounding explains
    std::string fault;  // empty if the answer is right or, where `run` declined, nothing has changed
  };
  Verdict judge(const std::function<bool(const Call&)>& run) const;

 private:
  // All that a call may read or write.
  struct Memory {
    std::array<std::vector<std::byte>, 3> matrices;
    std::vector<std::byte> values, work, rwork;
    std::vector<int32_t> pivots, iwork;
    int32_t info = -1;
    bool operator==(const Memory&) const = default;
  };

  Array matrix_in(Memory& memory, size_t index) const;
  void fill(size_t index, Data data);
  bool run_on(Memory& memory, const std::function<bool(const Call&)>& run) const;
  void align_eigenvectors(Memory& memory) const;
  void compare(const Array& found, const Array& expected, const char* name, Verdict& verdict) const;

  Call call_;
  std::array<std::byte, 16> alpha_{}, beta_{};
  Memory before_, expected_;
};

}  // namespace shunt::tools
