// LU with partial pivoting, and its solver. Pivots count from 1, and from the first row of the matrix given.
#pragma once

#include "backends/native/lapack/look_ahead.hpp"

namespace shunt::native {

// Exchanges each of `rows` with its pivot row, in those columns.
template <bool forwards = true, class T>
void swap_rows(Matrix<T> a, Range columns, const int32_t* pivots, Range rows) {
  const auto in_columns = [&]<int count>(int64_t j) {
    for (int64_t step = 0; step < rows.size(); ++step) {
      const int64_t i = forwards ? rows.begin + step : rows.end - 1 - step, other = pivots[i] - 1;
      if (other == i) continue;
#pragma GCC unroll 4
      for (int g = 0; g < count; ++g) std::swap(a(i, j + g), a(other, j + g));
    }
  };
  int64_t j = columns.begin;
  for (; j + 4 <= columns.end; j += 4) in_columns.template operator()<4>(j);
  for (; j < columns.end; ++j) in_columns.template operator()<1>(j);
}

template <class T>
class Elimination {
 public:
  Elimination(int64_t m, Matrix<T> a, int32_t* pivots) : m_(m), a_(a), pivots_(pivots) {}

  // Returns LAPACK's info.
  int64_t run(const Team<T>& team, int64_t n) {
    const int64_t rank = std::min(m_, n);
    // A tall matrix has too little to the right of a panel to hide it behind.
    if (team.threads == 1 || rank < 64 || m_ > 8 * n) {
      factor(team, {0, rank});
      if (n > rank) apply(team, {0, rank}, {rank, n});
      return info_;
    }
    const Team<T> one = team.alone();
    const int64_t width = rank < 256 ? 16 : rank < 640 ? 32 : rank < 2000 ? 64 : 128;
    factor_by_panels(
        team, m_, n, width, [&](Range panel) { factor(one, panel); },
        [&](Range panel, Range columns) { apply(one, panel, columns); });
    team.divide(rank * rank / 2, [&](int count, int index) {
      for (int64_t j = index * width; j + width < rank; j += count * width)
        swap_rows(a_, {j, j + width}, pivots_, {j + width, rank});
    });
    return info_;
  }

 private:
  // Rows are exchanged within the panel alone.
  void factor(const Team<T>& team, Range panel) {
    const int64_t j = panel.begin;
    if (panel.size() <= base_width) {
      const int64_t info = team.kernels.narrow_lu(m_ - j, panel.size(), a_.from(j, j), pivots_ + j);
      if (info_ == 0 && info != 0) info_ = j + info;
      for (int64_t i = j; j > 0 && i < panel.end; ++i) pivots_[i] += static_cast<int32_t>(j);
      return;
    }
    const Range left{j, j + halve(panel.size())}, right{left.end, panel.end};
    factor(team, left);
    apply(team, left, right);
    factor(team, right);
    swap_rows(a_, left, pivots_, right);
  }

  void apply(const Team<T>& team, Range panel, Range columns) const {
    const Matrix<T> top = a_.from(panel.begin, columns.begin);
    swap_rows(a_, columns, pivots_, panel);
    team.solve('L', false, 'U', panel.size(), columns.size(), a_.plain().from(panel.begin, panel.begin), top);
    team.gemm({m_ - panel.end, columns.size(), panel.size(), T(-1), a_.plain().from(panel.end, panel.begin),
               top.plain(), T(1), a_.from(panel.end, columns.begin)});
  }

  int64_t m_;
  Matrix<T> a_;
  int32_t* pivots_;
  int64_t info_ = 0;
};

template <class T>
void solve_by_lu(const Team<T>& team, char trans, int64_t n, int64_t right_sides, Matrix<T> a,
                 const int32_t* pivots, Matrix<T> b) {
  const bool plain = trans == 'N';
  if (plain) swap_rows(b, {0, right_sides}, pivots, {0, n});
  team.solve('L', false, plain ? 'U' : 'N', n, right_sides, a.as(trans), b);
  team.solve('L', true, plain ? 'N' : 'U', n, right_sides, a.as(trans), b);
  if (!plain) swap_rows<false>(b, {0, right_sides}, pivots, {0, n});
}

}  // namespace shunt::native
