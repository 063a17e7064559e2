// Brings a gemm to the form of libxsmm's kernels, which are real and know no alpha, beta or transposed A.
#pragma once

#include "backends/routine/scalars.hpp"

namespace shunt {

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

// Writes each column of alpha * op(A), and then i times it. That real matrix of 2m by 2k, times B read as 2k
// real rows, is C read as 2m real rows.
template <class T>
[[gnu::target("avx2")]] void copy_expanded(const Call& call, bool scales, T* __restrict copy) {
  const auto* a = static_cast<const Loose<T>*>(call.a.data);
  const T alpha_real = static_cast<const Loose<T>*>(call.alpha)[0],
          alpha_imag = static_cast<const Loose<T>*>(call.alpha)[1];
  const int64_t rows = 2 * call.m, lda = 2 * call.a.ld;
  const auto expand = [&](int64_t down, int64_t across, auto convert)
      __attribute__((always_inline, target("avx2"))) {
    for (int64_t l = 0; l < call.k; ++l) {
      T* column = copy + 2 * l * rows;
#pragma omp simd
      for (int64_t i = 0; i < call.m; ++i) {
        T real = a[i * down + l * across], imag = a[i * down + l * across + 1];
        convert(real, imag);
        column[2 * i] = column[rows + 2 * i + 1] = real;
        column[2 * i + 1] = imag;
        column[rows + 2 * i] = -imag;
      }
    }
  };
  if (call.trans_a == 'N' && !scales) return expand(2, lda, [](T&, T&) {});
  const T sign = call.trans_a == 'C' ? -1 : 1;
  const auto convert = [=](T& real, T& imag) {
    const T x = real, y = sign * imag;
    real = scales ? alpha_real * x - alpha_imag * y : x;
    imag = scales ? alpha_real * y + alpha_imag * x : y;
  };
  call.trans_a == 'N' ? expand(2, lda, convert) : expand(lda, 2, convert);
}

template <Precision P>
[[gnu::target("avx2")]] void scale_output(const Call& call) {
  using T = Real<P>;
  const auto* beta = static_cast<const Loose<T>*>(call.beta);
  const T beta_real = beta[0], beta_imag = is_complex(P) ? beta[1] : 0;
  const int64_t m = call.m;
  for (int64_t j = 0; j < call.n; ++j) {
    auto* column = static_cast<Loose<T>*>(call.c.data) + j * call.c.ld * (is_complex(P) ? 2 : 1);
#pragma omp simd
    for (int64_t i = 0; i < m; ++i) {
      if constexpr (is_complex(P)) {
        const T x = column[2 * i], y = column[2 * i + 1];
        column[2 * i] = beta_real * x - beta_imag * y;
        column[2 * i + 1] = beta_real * y + beta_imag * x;
      } else {
        column[i] *= beta_real;
      }
    }
  }
}

// C = alpha * product + beta * C.
template <class T>
[[gnu::target("avx2,fma")]] void add_to_output(const Call& call, const T* __restrict product,
                                               bool overwrites) {
  const T alpha = *static_cast<const Loose<T>*>(call.alpha), beta = *static_cast<const Loose<T>*>(call.beta);
  const int64_t m = call.m, n = call.n, ldc = call.c.ld;
  auto* column = static_cast<Loose<T>*>(call.c.data);
  for (int64_t j = 0; j < n; ++j, product += m, column += ldc) {
    if (overwrites) {  // NOLINT(bugprone-branch-clone): the check does not look under a pragma
#pragma omp simd
      for (int64_t i = 0; i < m; ++i) column[i] = alpha * product[i];
    } else {
#pragma omp simd
      for (int64_t i = 0; i < m; ++i) column[i] = alpha * product[i] + beta * column[i];
    }
  }
}

}  // namespace shunt
