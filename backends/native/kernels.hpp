// The single-threaded kernels of one instruction set. None fails, and none reads or writes outside its
// operands. Spare vector lanes repeat real work or hold zeros, so they raise no flag of their own.
#pragma once

#include "backends/machine/cpu.hpp"
#include "backends/native/operands.hpp"

namespace shunt::native {

// The largest base cases: of potrf and trtri, and of a panel of getrf or geqrf.
inline constexpr int64_t base_order = 8;
inline constexpr int64_t base_width = 8;

// Of the panels that the tiled factorisations pack.
inline constexpr int64_t most_panel_width = 192;
inline constexpr int64_t packing_grain = 12;

// `sparse_gemm` takes no product that has a smaller size.
inline constexpr int64_t least_sparse_side = 16;

template <class T>
struct SharedProduct;

template <class T>
struct Kernels {
  // Level 1 on contiguous vectors, in the form of `Plan::contiguous`. Each ignores what it does not need.
  template <class Value>
  using OnVectors = Value (*)(int64_t n, const void* alpha, void* x, void* y);
  OnVectors<T> dot, dotc;
  OnVectors<RealOf<T>> nrm2, asum;
  OnVectors<void> axpy, copy, scal, real_scal;

  // y = beta y, where a beta of zero overwrites.
  void (*apply_beta)(int64_t n, T beta, T* y);
  // y = alpha A x + beta y, with A m by n.
  void (*gemv)(int64_t m, int64_t n, T alpha, const Strided<T>& a, Vector<const T> x, T beta, Vector<T> y);
  // A += alpha x y', with y conjugated if asked.
  void (*ger)(int64_t m, int64_t n, T alpha, Vector<const T> x, Vector<const T> y, bool conjugates,
              Matrix<T> a);
  // y += alpha A x, by just those elements of the Hermitian A that are stored in columns `begin` to `end`.
  void (*symv)(const Triangle<T>& a, int64_t begin, int64_t end, T alpha, const T* x, T* y);
  // A += alpha x y' + conj(alpha) y x' in those columns, or A += alpha x x' if y is null.
  void (*syr)(const Triangle<T>& a, int64_t begin, int64_t end, T alpha, const T* x, const T* y);
  // x = op(A) x, or its inverse times x.
  void (*trmv)(const Triangle<T>& a, char trans, bool unit, T* x);
  void (*trsv)(const Triangle<T>& a, char trans, bool unit, T* x);

  void (*gemm)(const Product<T>&);
  // The same if an operand is nearly all zeros, and the other is finite. Otherwise false, with nothing
  // changed.
  bool (*sparse_gemm)(const Product<T>&);
  // Fills the lanes, or returns false for a product that is better left in equal parts. `gemm_from_lanes`
  // then has to be called for each part, on any threads.
  bool (*deal_gemm)(const SharedProduct<T>&);
  void (*gemm_from_lanes)(const SharedProduct<T>&, int part);
  void (*triangular)(const Triangular<T>&);

  // Copies of an operand of many products, which are not conjugated. A is m by k, and takes m k elements. B
  // is k by n and stored by rows. Its n counts as a multiple of `packing_grain`, at which the copy may be
  // cut.
  void (*pack_a)(int64_t m, int64_t k, Strided<T> a, T* packed);
  void (*pack_b)(int64_t k, int64_t n, Strided<T> b, T* packed);
  // `triangular`, up to order `most_panel_width`. It also packs the result as an A with one row for each
  // system.
  void (*triangular_and_pack)(const Triangular<T>&, T* packed);
  // The data of A, and of B if `packed_b`, are as packed. `ahead` elements past A are fetched for the next
  // call.
  void (*gemm_packed)(const Product<T>&, bool packed_b, int64_t ahead);

  // The first of the largest elements, counting from 0.
  int64_t (*pivot_of)(int64_t m, const T* x);
  // x /= pivot, which is not zero.
  void (*divide)(int64_t m, T pivot, T* x);
  // These return LAPACK's info. Pivots count from 1.
  int64_t (*small_cholesky)(int64_t n, Matrix<T> a, bool upper);
  int64_t (*narrow_lu)(int64_t m, int64_t n, Matrix<T> a, int32_t* pivots);
};

// Calls `use<unit>()` for a unit that has kernels.
template <class Use>
auto with_unit([[maybe_unused]] VectorUnit unit, const Use& use) {
#ifdef __x86_64__
  if (unit == VectorUnit::avx512) return use.template operator()<VectorUnit::avx512>();
  return use.template operator()<VectorUnit::avx2>();
#else
  return use.template operator()<VectorUnit::basic>();
#endif
}

// Each is defined by one compilation of kernels/table.cpp. The processor must have the unit.
template <VectorUnit unit, class T>
const Kernels<T>& kernels_for();

// `unit` is one for which `has_kernels` holds.
template <class T>
const Kernels<T>& kernels_for(VectorUnit unit) {
  return *with_unit(unit, []<VectorUnit each>() { return &kernels_for<each, T>(); });
}

// NEON is the basic unit of Arm. That of x86-64 has no fused multiply-add, and gets no kernels.
constexpr bool has_kernels([[maybe_unused]] VectorUnit unit) {
#ifdef __x86_64__
  return unit != VectorUnit::basic;
#else
  return unit == VectorUnit::basic;
#endif
}

}  // namespace shunt::native
