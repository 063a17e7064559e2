#include "backends/xsmm/xsmm_backend.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "backends/routine/check.hpp"
#include "backends/xsmm/kernels.hpp"

namespace shunt {
namespace {

// Past this, operands leave the L2 cache, and packing them as the libraries do wins.
constexpr int64_t longest_side = 128;
// Kernels hold offsets of up to `longest_side` columns in 32 bits.
constexpr int64_t largest_ld = 1 << 20;
// 6 to 50 us in the generator, and an mprotect.
constexpr int generation_ns = 25'000;
// On the caller's stack, which may be small.
constexpr size_t scratch_bytes = 16 << 10;

// The program's arrays may be aligned to 4 bytes only.
template <class T>
using Loose [[gnu::aligned(4)]] = T;

// Compares bits, so that a signalling NaN raises no flag.
template <class T>
bool is_one(const void* scalar) {
  constexpr auto one = std::bit_cast<std::array<char, sizeof(T)>>(T{1});
  return std::memcmp(scalar, one.data(), one.size()) == 0;
}

// The kernels know no alpha and no transposed A, so both go into a copy of A.
template <class T>
[[gnu::target("avx2")]] void copy_scaled(const Call& call, T* __restrict copy) {
  const auto* a = static_cast<const Loose<T>*>(call.a.data);
  const T alpha = *static_cast<const Loose<T>*>(call.alpha);
  const int64_t m = call.m, k = call.k, lda = call.a.ld;
  if (call.trans_a == 'N') {
    for (int64_t l = 0; l < k; ++l) {
#pragma omp simd
      for (int64_t i = 0; i < m; ++i) copy[i + l * m] = alpha * a[i + l * lda];
    }
  } else {
    for (int64_t l = 0; l < k; ++l) {
#pragma omp simd
      for (int64_t i = 0; i < m; ++i) copy[i + l * m] = alpha * a[l + i * lda];
    }
  }
}

template <class T>
[[gnu::target("avx2")]] void scale_output(const Call& call) {
  const T beta = *static_cast<const Loose<T>*>(call.beta);
  const int64_t m = call.m;
  for (int64_t j = 0; j < call.n; ++j) {
    auto* column = static_cast<Loose<T>*>(call.c.data) + j * call.c.ld;
#pragma omp simd
    for (int64_t i = 0; i < m; ++i) column[i] *= beta;
  }
}

// The kernels leave the upper halves of the vector registers in use, which slows the program's SSE code.
inline void run_kernel(const Kernel& kernel, const void* a, const Call& call) {
  kernel.code(a, call.b.data, call.c.data);
  asm volatile("vzeroupper");
}

template <class T>
[[gnu::noinline]] void run_on_copy(const Kernel& kernel, const Call& call) {
  alignas(64) T copy[scratch_bytes / sizeof(T)];
  copy_scaled(call, copy);
  run_kernel(kernel, copy, call);
}

class XsmmBackend final : public Backend {
 public:
  XsmmBackend(VectorUnit unit, const BackendRequest& request)
      : Backend(request.name, request.wanted), kernels_(unit) {
    if (unit == VectorUnit::basic) leave_out("it needs a processor with AVX2");
    if (!request.path.empty()) leave_out("it is built in, and takes no path");
  }

  void offer(const Call& call, int /*threads*/, std::vector<Offer>& offers) override {
    if (!call.is(op::gemm) || is_complex(call.precision()) || !is_small(call)) return;
    const bool single = is_single(call.precision());
    const bool copies = call.trans_a != 'N';
    const double copy_bytes = copies ? product(call.m, call.k, element_bytes(call.precision())) : 0;
    if (copy_bytes > scratch_bytes) return;
    // Columns are worked in whole vectors.
    const int64_t lanes = (vector_unit() == VectorUnit::avx512 ? 8 : 4) * (single ? 2 : 1);
    const Demand demand{.fixed_ns = 10 + copy_bytes / 24,
                        .flops = 2 * product((call.m + lanes - 1) / lanes * lanes, call.n, call.k),
                        .efficiency = 0.97,
                        .bytes = bytes_of(call) / 4,
                        .resident_bytes = bytes_of(call)};
    offers.push_back({{this, "whole", 1, single ? run<float> : run<double>, generation_ns}, demand});
  }

  double load_cost_ns() const override { return 0; }

 private:
  static bool is_small(const Call& call) {
    return std::min({call.m, call.n, call.k}) > 0 && std::max({call.m, call.n, call.k}) <= longest_side;
  }

  template <class T>
  static bool run(const Plan& plan, const Call& call, Memo& memo) noexcept {
    constexpr bool single = std::is_same_v<T, float>;
    const bool copies = call.trans_a != 'N' || !is_one<T>(call.alpha);
    const bool accumulates = !is_zero(call.beta, single ? Precision::s : Precision::d);
    const int64_t lda = copies ? call.m : call.a.ld;
    if (copies && call.m * call.k * sizeof(T) > scratch_bytes) return false;
    // The memo is for these sizes and flags already.
    const auto* kernel = static_cast<const Kernel*>(memo.kernel);
    if (kernel == nullptr || kernel->shape.lda != lda || kernel->shape.ldb != call.b.ld ||
        kernel->shape.ldc != call.c.ld || kernel->shape.accumulates != accumulates) [[unlikely]] {
      kernel = static_cast<XsmmBackend*>(plan.backend)->find_kernel(call, lda, accumulates);
      if (kernel == nullptr) return false;
      memo.kernel = kernel;
    }
    if (accumulates && !is_one<T>(call.beta)) scale_output<T>(call);
    if (copies) {
      run_on_copy<T>(*kernel, call);
    } else {
      run_kernel(*kernel, call.a.data, call);
    }
    return true;
  }

  [[gnu::noinline]] const Kernel* find_kernel(const Call& call, int64_t lda, bool accumulates) {
    if (!is_small(call) || std::max({lda, call.b.ld, call.c.ld}) > largest_ld) return nullptr;
    const auto narrow = [](int64_t size) { return static_cast<int32_t>(size); };
    const Kernel* kernel =
        kernels_.find({narrow(call.m), narrow(call.n), narrow(call.k), narrow(lda), narrow(call.b.ld),
                       narrow(call.c.ld), is_single(call.precision()), call.trans_b != 'N', accumulates});
    return kernel != nullptr && kernel->code != nullptr ? kernel : nullptr;
  }

  std::string open() override { return {}; }

  KernelStore kernels_;
};

}  // namespace

std::unique_ptr<Backend> make_xsmm_backend_for(VectorUnit unit, const BackendRequest& request) {
  return std::make_unique<XsmmBackend>(unit, request);
}

std::unique_ptr<Backend> make_xsmm_backend(const BackendRequest& request) {
  return make_xsmm_backend_for(vector_unit(), request);
}

}  // namespace shunt
