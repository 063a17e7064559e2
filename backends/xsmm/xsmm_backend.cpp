#include "backends/xsmm/xsmm_backend.hpp"

#include <libxsmm_version.h>

#include <array>
#include <cstring>

#include "backends/shortcut.hpp"
#include "backends/xsmm/kernels.hpp"
#include "backends/xsmm/operands.hpp"

namespace shunt {
namespace {

// Past this, operands leave the L2 cache, and packing them as the libraries do wins.
constexpr int64_t longest_side = 128;
// Kernels hold offsets of up to `longest_side` columns in 32 bits.
constexpr int64_t largest_ld = 1 << 20;
// 6 to 50 us in the generator, and two of mprotect.
constexpr int generation_ns = 25'000;
// On the caller's stack, which may be small.
constexpr size_t scratch_bytes = 16 << 10;

constexpr size_t most_kernels = 4096, most_code_bytes = 3 << 20;
// Past that, a real product with no longer side runs on copies without gaps, by a kernel that adds in the
// same order. The reserve has room for all of those, so its bits never depend on the calls before it.
constexpr int64_t longest_tiny_side = 16;
constexpr size_t tiny_kernels = longest_tiny_side * longest_tiny_side * longest_tiny_side * 8 * 4;

// The real numbers in an element.
constexpr int64_t parts(Precision p) { return is_complex(p) ? 2 : 1; }

constexpr size_t copy_bytes(const Call& call, Precision p) {
  return call.m * call.k * element_bytes(p) * parts(p);
}

template <Precision P>
[[gnu::noinline]] void run_on_copy(const Kernel& kernel, const Call& call) {
  alignas(64) Real<P> copy[scratch_bytes / sizeof(Real<P>)];
  if constexpr (is_complex(P)) {
    copy_expanded(call, !is_one(call.alpha, P), copy);
  } else {
    copy_scaled(call, copy);
  }
  kernel.code.bare(copy, call.b.data, call.c.data);
}

// One pass after the kernel is quicker than scaling both A and C before it.
template <Precision P>
[[gnu::noinline]] void run_aside(const Kernel& kernel, const Call& call) {
  alignas(64) Real<P> product[scratch_bytes / sizeof(Real<P>)];
  kernel.code.bare(call.a.data, call.b.data, product);
  add_to_output(call, product, is_zero(call.beta, P));
}

// Leading dimensions, in real numbers.
struct Strides {
  int64_t a, b, c;
};

class XsmmBackend final : public Backend {
 public:
  XsmmBackend(VectorUnit unit, const BackendRequest& request)
      : Backend(request.name, request.wanted),
        kernels_(unit, most_kernels, most_code_bytes),
        reserve_(unit, tiny_kernels) {
    if (unit == VectorUnit::basic) leave_out("it needs a processor with AVX2");
    if (!request.path.empty()) leave_out("it is built in, and takes no path");
  }

  void offer(const Call& call, int /*threads*/, std::vector<Offer>& offers) override {
    const Precision p = call.precision();
    if (!call.is(op::gemm) || !is_small(call) || (is_complex(p) && call.trans_b != 'N')) return;
    const size_t copied_bytes = is_complex(p) || call.trans_a != 'N' ? copy_bytes(call, p) : 0;
    if (copied_bytes > scratch_bytes) return;
    // Columns are worked in whole vectors.
    const int64_t lanes = (vector_unit() == VectorUnit::avx512 ? 64 : 32) / element_bytes(p);
    const Demand demand{
        .fixed_ns = 8 + static_cast<double>(copied_bytes) / 40,
        .flops = 2 * product((call.m + lanes - 1) / lanes * lanes * parts(p), call.n, call.k * parts(p)),
        .efficiency = 1,
        .bytes = bytes_of(call) / 4,
        .resident_bytes = bytes_of(call)};
    constexpr std::array<Plan::Run, 4> runs{run_real<Precision::s>, run_real<Precision::d>, run<Precision::c>,
                                            run<Precision::z>};
    offers.push_back({{this, "whole", 1, runs.at(static_cast<size_t>(p)), generation_ns}, demand});
  }

  double load_cost_ns() const override { return 0; }

  Origin origin() const override { return {{}, "libxsmm " LIBXSMM_CONFIG_VERSION}; }

  bool repeats_bits(const Plan& /*plan*/, const Call& call) const override { return is_tiny(call); }

 private:
  KernelStore kernels_, reserve_;

  static bool is_tiny(const Call& call) {
    return !is_complex(call.precision()) && std::max({call.m, call.n, call.k}) <= longest_tiny_side;
  }

  static bool is_small(const Call& call) {
    return std::min({call.m, call.n, call.k}) > 0 && std::max({call.m, call.n, call.k}) <= longest_side;
  }

  template <Precision P>
  static bool run_real(const Plan& plan, const Call& call, Memo& memo) noexcept {
    return run<P>(plan, call, memo) || (is_tiny(call) && run_without_gaps<P>(plan, call));
  }

  template <Precision P>
  [[gnu::noinline]] static bool run_without_gaps(const Plan& plan, const Call& call) {
    alignas(64) Real<P> copies[3][longest_tiny_side * longest_tiny_side];
    const auto copy = [](const Operand& from, const Operand& to, Extent extent) {
      for (int64_t j = 0; j < extent.columns; ++j)
        std::memcpy(static_cast<Real<P>*>(to.data) + j * to.ld,
                    static_cast<Real<P>*>(from.data) + j * from.ld, extent.rows * sizeof(Real<P>));
    };
    const auto [a, b, c] = op::gemm.extents(call);
    Call tight = call;
    copy(call.a, tight.a = {copies[0], a.rows}, a);
    copy(call.b, tight.b = {copies[1], b.rows}, b);
    copy(call.c, tight.c = {copies[2], c.rows}, c);
    Memo memo;
    if (!run<P, &XsmmBackend::reserve_>(plan, tight, memo)) return false;
    copy(tight.c, call.c, c);
    return true;
  }

  template <Precision P, KernelStore XsmmBackend::*store = &XsmmBackend::kernels_>
  static bool run(const Plan& plan, const Call& call, Memo& memo) noexcept {
    const bool accumulates = !is_zero(call.beta, P), scales = accumulates && !is_one(call.beta, P);
    const bool rearranges = is_complex(P) || call.trans_a != 'N',
               copies = rearranges || !is_one(call.alpha, P);
    memo.shortcut = nullptr;
    if (!rearranges && is_scaled(call, P) && call.m * call.n * sizeof(Real<P>) <= scratch_bytes) {
      const Kernel* kernel = kernel_for(plan, store, call, {call.a.ld, call.b.ld, call.m}, false, memo);
      if (kernel == nullptr) return false;
      if (kernel->code.scaled == nullptr) return run_aside<P>(*kernel, call), true;
      memo.shortcut = &kernel->code;
      take_scaled<P>(kernel->code, call);
      return true;
    }
    if (copies && copy_bytes(call, P) > scratch_bytes) return false;
    const Strides strides{copies ? call.m * parts(P) : call.a.ld, call.b.ld * parts(P), call.c.ld * parts(P)};
    const Kernel* kernel = kernel_for(plan, store, call, strides, accumulates, memo);
    if (kernel == nullptr) return false;
    if (scales) scale_output<P>(call);
    if (copies) return run_on_copy<P>(*kernel, call), true;
    if (!scales) memo.shortcut = &kernel->code;
    kernel->code.bare(call.a.data, call.b.data, call.c.data);
    return true;
  }

  // The memo is for these sizes and flags already.
  [[gnu::always_inline]] static const Kernel* kernel_for(const Plan& plan, KernelStore XsmmBackend::*store,
                                                         const Call& call, Strides strides, bool accumulates,
                                                         Memo& memo) {
    const auto* kernel = static_cast<const Kernel*>(memo.kernel);
    if (kernel == nullptr || kernel->shape.lda != strides.a || kernel->shape.ldb != strides.b ||
        kernel->shape.ldc != strides.c || kernel->shape.accumulates != accumulates) [[unlikely]] {
      memo.kernel = kernel = find_kernel(static_cast<XsmmBackend*>(plan.backend)->*store, call, strides.a,
                                         strides.b, strides.c, accumulates);
    }
    return kernel;
  }

  [[gnu::noinline]] static const Kernel* find_kernel(KernelStore& store, const Call& call, int64_t lda,
                                                     int64_t ldb, int64_t ldc, bool accumulates) {
    const int64_t scale = parts(call.precision());
    if (!is_small(call) || std::max({lda, ldb, ldc}) > largest_ld) return nullptr;
    const auto narrow = [](int64_t size) { return static_cast<int32_t>(size); };
    const Kernel* kernel =
        store.find({narrow(call.m * scale), narrow(call.n), narrow(call.k * scale), narrow(lda), narrow(ldb),
                    narrow(ldc), is_single(call.precision()), call.trans_b != 'N', accumulates});
    return kernel != nullptr && kernel->code.bare != nullptr ? kernel : nullptr;
  }

  std::string open() override { return {}; }
};

}  // namespace

std::unique_ptr<Backend> make_xsmm_backend_for(VectorUnit unit, const BackendRequest& request) {
  return std::make_unique<XsmmBackend>(unit, request);
}

std::unique_ptr<Backend> make_xsmm_backend(const BackendRequest& request) {
  return make_xsmm_backend_for(vector_unit(), request);
}

}  // namespace shunt
