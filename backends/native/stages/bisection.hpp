// Chosen eigenvalues of a tridiagonal matrix by bisection, one in each vector lane.
#pragma once

#include <cmath>

#include "backends/native/stages/crew.hpp"

namespace shunt::native {

template <class R>
class Bisection {
 public:
  struct Interval {
    R low, high;
  };

  // The matrix is finite, and so are the squares of its elements.
  Bisection(const Crew& crew, int64_t n, const R* diagonal, const R* off_diagonal)
      : crew_(crew),
        kernels_(crew.spectral<R>()),
        n_(n),
        diagonal_(diagonal),
        squares_(n),
        all_{diagonal[0], diagonal[0]} {
    squares_[0] = 0;
    for (int64_t i = 0; i < n; ++i) {
      const R before = i > 0 ? std::abs(off_diagonal[i - 1]) : 0,
              radius = before + (i + 1 < n ? std::abs(off_diagonal[i]) : 0);
      all_ = {std::min(all_.low, diagonal[i] - radius), std::max(all_.high, diagonal[i] + radius)};
      squares_[i] = before * before;
      least_pivot_ = std::max(least_pivot_, squares_[i] * least_normal);
      splits_ |= i > 0 && squares_[i] < std::abs(diagonal[i] * diagonal[i - 1]) * ulp * ulp + least_normal;
    }
    norm_ = std::max(std::abs(all_.low), std::abs(all_.high));
    const R margin = R(2.1) * (norm_ * ulp * static_cast<R>(n) + 2 * least_pivot_);
    all_ = {all_.low - margin, all_.high + margin};
  }

  // Whether LAPACK would take it as several blocks.
  bool splits() const { return splits_; }

  Interval gershgorin() const { return all_; }

  // The indices, from 0, of the eigenvalues above `low` and up to `high`.
  Range indices_in(Interval interval) const {
    Lanes points, counts;
    points.fill(interval.low), points[1] = interval.high;
    count(points, counts);
    return {static_cast<int64_t>(counts[0]), static_cast<int64_t>(counts[1])};
  }

  // Finds those of `indices`, which lie in `interval`, to within `tolerance`, or by default an ulp of the
  // norm.
  void find(Range indices, Interval interval, R tolerance, R* values) const {
    const int64_t width = kernels_.sturm_width, groups = (indices.size() + width - 1) / width;
    // Where tiny numbers are flushed to zero, a narrower interval could not be cut.
    const R narrowest = 2 * least_normal * static_cast<R>(width + 1);
    tolerance = std::max({tolerance > 0 ? tolerance : ulp * norm_, least_pivot_, narrowest});
    crew_.team<R>().divide(groups * n_ * 500, [&](int parts, int index) {
      for (int64_t group = groups * index / parts; group < groups * (index + 1) / parts; ++group) {
        const int64_t first = indices.begin + group * width;
        find_together({first, std::min(first + width, indices.end)}, interval, tolerance,
                      values + group * width);
      }
    });
    std::sort(values, values + indices.size());
  }

 private:
  using Lanes = std::array<R, 32>;
  static constexpr R ulp = std::numeric_limits<R>::epsilon(), least_normal = std::numeric_limits<R>::min();

  void count(const Lanes& points, Lanes& counts) const {
    kernels_.sturm_counts(n_, diagonal_, squares_.data(), least_pivot_, points.data(), counts.data());
  }

  // A few eigenvalues get several lanes each, which cut their intervals into more than two parts.
  void find_together(Range indices, Interval start, R tolerance, R* values) const {
    const int64_t cuts = kernels_.sturm_width / indices.size();
    std::array<Interval, std::tuple_size_v<Lanes>> intervals;
    Lanes points, counts;
    intervals.fill(start), points.fill(start.low);
    const auto is_open = [&](Interval interval) {
      const auto [low, high] = interval;
      return high - low >= std::max(tolerance, 2 * ulp * std::max(std::abs(low), std::abs(high)));
    };
    while (std::any_of(intervals.begin(), intervals.begin() + indices.size(), is_open)) {
      for (int64_t i = 0; i < indices.size(); ++i) {
        const R step = (intervals[i].high - intervals[i].low) / static_cast<R>(cuts + 1);
        for (int64_t cut = 0; cut < cuts; ++cut)
          points[i * cuts + cut] =
              std::min(intervals[i].low + step * static_cast<R>(cut + 1), intervals[i].high);
      }
      count(points, counts);
      for (int64_t i = 0; i < indices.size(); ++i) {
        if (!is_open(intervals[i])) continue;
        int64_t lane = i * cuts;
        for (; lane < (i + 1) * cuts && static_cast<int64_t>(counts[lane]) <= indices.begin + i; ++lane)
          intervals[i].low = points[lane];
        if (lane < (i + 1) * cuts) intervals[i].high = points[lane];
      }
    }
    for (int64_t i = 0; i < indices.size(); ++i) values[i] = (intervals[i].low + intervals[i].high) / 2;
  }

  Crew crew_;
  const SpectralKernels<R>& kernels_;
  int64_t n_;
  const R* diagonal_;
  Buffer<R> squares_;
  Interval all_;
  R norm_ = 0, least_pivot_ = least_normal;
  bool splits_ = false;
};

}  // namespace shunt::native
