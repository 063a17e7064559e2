// gemm kernels from libxsmm's code generator, each for one exact shape and layout. libxsmm's own run time is
// not used: it takes 7 ms to start, changes the environment and writes at exit.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "backends/machine/cpu.hpp"
#include "backends/plan.hpp"

namespace shunt {

// C = A * op(B), or C += A * op(B).
struct KernelShape {
  int32_t m, n, k, lda, ldb, ldc;
  bool single, transposed_b, accumulates;
  bool operator==(const KernelShape&) const = default;
};

struct Kernel {
  KernelShape shape;
  // `bare` is null if the generator refused. `scaled` is there for few rows, if C is tight and overwritten.
  Shortcut code;
};

class KernelStore {
 public:
  explicit KernelStore(VectorUnit unit) : unit_(unit) {}

  // Generates the kernel at its first use. Null when the store is full or memory cannot be made executable.
  const Kernel* find(const KernelShape& shape) noexcept;

 private:
  // Each kernel takes at least a page of the 3 MB of code, so the table is never more than half full.
  static constexpr size_t code_bytes = 3 << 20;
  static constexpr size_t places = 2048;

  const Kernel* generate(const KernelShape& shape);

  VectorUnit unit_;
  std::array<std::atomic<const Kernel*>, places> table_{};
  std::atomic<bool> full_{false};
  char* code_ = nullptr;
  size_t used_bytes_ = 0;
};

}  // namespace shunt
