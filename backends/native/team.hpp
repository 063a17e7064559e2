// The kernels, and how many of the pool's threads a plan may run them on. How work is divided depends on the
// sizes and that count alone.
#pragma once

#include "backends/native/kernels.hpp"
#include "backends/native/shared_product.hpp"
#include "backends/pool/pool.hpp"
#include "backends/split/slice.hpp"

namespace shunt::native {

template <class T>
struct Team {
  const Kernels<T>& kernels;
  int threads = 1;
  int64_t shortest_part_ns = 3000;

  Team alone() const { return {kernels}; }

  // About what one core needs for that many multiply-adds of level 3, at 50 GFLOP/s in double precision.
  static constexpr int64_t rough_ns(int64_t multiply_adds) {
    return multiply_adds * sizeof(T) * parts<T> / 200;
  }

  // Calls `work(parts, index)` for each of as many parts as work of that length pays for.
  template <class Work>
  void divide(int64_t total_ns, const Work& work) const {
    const int count =
        threads == 1 ? 1 : static_cast<int>(std::clamp<int64_t>(total_ns / shortest_part_ns, 1, threads));
    if (count == 1) return work(1, 0);
    run_tiles(count, total_ns / count, [&](int index) { work(count, index); });
  }

  // The same with `work(range)` over parts of 0 to `length`.
  template <class Work>
  void divide(int64_t total_ns, int64_t length, const Work& work) const {
    divide(total_ns, [&](int count, int index) {
      work(count == 1 ? Range{0, length} : even_part(length, count, index));
    });
  }

  // For the program's own operands.
  void gemm_of_any_density(const Product<T>& p) const {
    if (std::min({p.m, p.n, p.k}) < least_sparse_side || !kernels.sparse_gemm(p)) kernels.gemm(p);
  }

  void gemm(const Product<T>& p, bool may_be_sparse = false) const {
    const auto kernel = [&](const Product<T>& part) {
      may_be_sparse ? gemm_of_any_density(part) : kernels.gemm(part);
    };
    divide(rough_ns(p.m * p.n * p.k) / (p.uplo != 0 ? 2 : 1), [&](int count, int index) {
      if (count == 1) return kernel(p);
      const bool by_rows = p.uplo == 0 && p.m > 2 * p.n;
      const Range part = p.uplo != 0 ? triangle_part(p.n, p.uplo, count, index)
                                     : even_part(by_rows ? p.m : p.n, count, index);
      kernel(by_rows ? p.rows(part.begin, part.size()) : p.columns(part.begin, part.size()));
    });
  }

  // False, with nothing changed, if the product is better left in equal parts.
  bool balanced_gemm(const Product<T>& p, bool by_rows) const {
    constexpr int64_t shortest_balanced_ns = 15'000;
    const int64_t part_ns = rough_ns(p.m * p.n * p.k) / threads;
    if (part_ns < shortest_balanced_ns || threads > SharedProduct<T>::most_parts) return false;
    std::array<Lane, SharedProduct<T>::most_parts> lanes;
    const SharedProduct<T> shared{p, by_rows, threads, lanes.data()};
    if (!kernels.deal_gemm(shared)) return false;
    run_tiles(threads, part_ns, [&](int index) { kernels.gemm_from_lanes(shared, index); });
    return true;
  }

  void triangular(const Triangular<T>& t) const {
    divide(rough_ns(t.m * t.n * t.order() / 2), t.systems(),
           [&](Range part) { kernels.triangular(t.some_systems(part.begin, part.size())); });
  }

  // B = inverse(A) B, or B inverse(A). `upper` describes the view.
  void solve(char side, bool upper, char diag, int64_t m, int64_t n, Strided<T> a, Matrix<T> b) const {
    triangular({true, side == 'L', upper, diag == 'U', m, n, T(1), a, b});
  }
};

}  // namespace shunt::native
