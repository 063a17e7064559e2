// gemm kernels from libxsmm's code generator, each for one exact shape and layout. libxsmm's own run time is
// not used: it takes 7 ms to start, changes the environment and writes at exit.
#pragma once

#include <atomic>
#include <bit>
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
  KernelStore(VectorUnit unit, size_t most_kernels, size_t most_bytes = SIZE_MAX)
      : unit_(unit),
        places_(std::bit_ceil(2 * most_kernels)),
        kernels_left_(most_kernels),
        bytes_left_(most_bytes) {}

  // Generates the kernel at its first use. Null when the store is full or memory cannot be made executable.
  const Kernel* find(const KernelShape& shape) noexcept;

 private:
  using Table = std::atomic<const Kernel*>*;

  Table table();
  void use(size_t bytes);
  // Makes room for a kernel at `code_`. Returns the start of its page, or null.
  char* open_page();
  const Kernel* generate(const KernelShape& shape);

  VectorUnit unit_;
  size_t places_;  // at most half of them are ever taken
  std::atomic<Table> table_{nullptr};
  std::atomic<bool> full_{false};
  size_t kernels_left_, bytes_left_;
  char* code_ = nullptr;  // the unused rest of the latest mapping
  size_t code_bytes_ = 0;
};

}  // namespace shunt
