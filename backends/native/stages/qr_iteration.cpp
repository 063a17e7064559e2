#include "backends/native/stages/qr_iteration.hpp"

#include <cmath>

#include "backends/native/stages/rotation.hpp"

namespace shunt::native {
namespace {

// Part of a matrix, counted from either end, so that one sweep serves both directions.
struct Band {
  double *diagonal, *off_diagonal;
  int64_t origin, direction;

  static Band of(double* diagonal, double* off_diagonal, int64_t first, int64_t last, bool forwards) {
    return forwards ? Band{diagonal + first, off_diagonal + first, first, 1}
                    : Band{diagonal + last, off_diagonal + last - 1, last, -1};
  }
  double& d(int64_t i) const { return diagonal[i * direction]; }
  double& e(int64_t i) const { return off_diagonal[i * direction]; }
  double* add_chain(ChainLog& log, int64_t first, int64_t steps) const {
    return log.add(origin + first * direction, steps, direction);
  }
};

void record(double*& numbers, double c, double s) { *numbers++ = c, *numbers++ = s; }

int64_t unconverged(int64_t n, const double* off_diagonal) {
  return std::count_if(off_diagonal, off_diagonal + n - 1, [](double e) { return e != 0; });
}

// The eigenvalue of larger size comes first.
void solve_symmetric_pair(int64_t at, double* diagonal, double* off_diagonal, ChainLog& vectors) {
  const double a = diagonal[0], b = std::exchange(off_diagonal[0], 0), c = diagonal[1];
  const double sum = a + c + 0.0, difference = a - c + 0.0, root = norm_of(difference, 2 * b);
  diagonal[0] = (sum + std::copysign(root, sum)) / 2;
  diagonal[1] = std::abs(a) > std::abs(c) ? a / diagonal[0] * c : c / diagonal[0] * a;
  diagonal[1] -= b / diagonal[0] * b;
  const double tangent = -2 * b / (difference + std::copysign(root, difference));
  const double cosine = 1 / std::sqrt(1 + tangent * tangent), sine = tangent * cosine;
  double* numbers = vectors.add(at, 1, 1);
  (sum < 0) == (difference < 0) ? record(numbers, -cosine, sine) : record(numbers, sine, cosine);
}

// With Wilkinson's shift, from `first` to `last`.
void sweep_tridiagonal(Band t, int64_t first, int64_t last, ChainLog& vectors) {
  const double ratio = (t.d(last - 1) - t.d(last)) / (2 * t.e(last - 1));
  double g = t.d(first) - t.d(last) + t.e(last - 1) / (ratio + std::copysign(norm_of(ratio, 1), ratio));
  double c = 1, s = 1, moved = 0;
  double* numbers = t.add_chain(vectors, first, last - first);
  for (int64_t i = first; i < last; ++i) {
    const double kept = c * t.e(i);
    const Rotation rotation(g, s * t.e(i));
    if (i > first) t.e(i - 1) = rotation.r;
    record(numbers, c = rotation.c, s = rotation.s);
    const double here = t.d(i) - moved, mixed = (t.d(i + 1) - here) * s + 2 * kept * c;
    moved = s * mixed;
    t.d(i) = here + moved;
    g = c * mixed - kept;
  }
  t.d(last) -= moved;
  t.e(last - 1) = g;
}

// The singular values of [f g; 0 h] are f and h times and over `stretch`, by Demmel and Kahan's formulas.
struct TriangularPair {
  double large, small, left_c, left_s, right_c, right_s;

  TriangularPair(double f, double g, double h) {
    const bool mirrored = std::abs(h) > std::abs(f);
    if (mirrored) std::swap(f, h);
    if (std::abs(f) < 0x1p-53 * std::abs(g)) {
      large = g, small = f / g * h;
      left_c = right_s = 1, left_s = h / g, right_c = f / g;
    } else {
      const double gap = (std::abs(f) - std::abs(h)) / std::abs(f), ratio = g / f;
      const double outer = norm_of(2 - gap, ratio), inner = norm_of(gap, ratio),
                   stretch = (outer + inner) / 2;
      large = f * stretch, small = h / stretch;
      const double tangent = (ratio / (outer + 2 - gap) + ratio / (inner + gap)) * (1 + stretch) / 2;
      right_c = 1 / norm_of(tangent, 1), right_s = tangent * right_c;
      left_c = (right_c + right_s * ratio) / stretch, left_s = h / f * right_s / stretch;
    }
    if (mirrored) std::swap(left_c, right_s), std::swap(left_s, right_c);
  }
};

// Without a shift nothing is subtracted, so tiny singular values keep their digits.
void sweep_bidiagonal(Band b, int64_t last, double shift, ChainLog& left_log, ChainLog& right_log) {
  double *left = b.add_chain(left_log, 0, last), *right = b.add_chain(right_log, 0, last);
  if (shift == 0) {
    Rotation columns(1, 0), rows(1, 0);
    for (int64_t i = 0; i < last; ++i) {
      columns = Rotation(b.d(i) * columns.c, b.e(i));
      if (i > 0) b.e(i - 1) = rows.s * columns.r;
      rows = Rotation(rows.c * columns.r, b.d(i + 1) * columns.s);
      b.d(i) = rows.r;
      record(right, columns.c, columns.s), record(left, rows.c, rows.s);
    }
    const double rest = b.d(last) * columns.c;
    b.d(last) = rest * rows.c, b.e(last - 1) = rest * rows.s;
    return;
  }
  double f = (std::abs(b.d(0)) - shift) * (std::copysign(1.0, b.d(0)) + shift / b.d(0)), g = b.e(0);
  double d = b.d(0), e = b.e(0);
  for (int64_t i = 0; i < last; ++i) {
    const Rotation columns(f, g);
    if (i > 0) b.e(i - 1) = columns.r;
    const double above = columns.c * e - columns.s * d, next = columns.c * b.d(i + 1);
    const Rotation rows(columns.c * d + columns.s * e, columns.s * b.d(i + 1));
    b.d(i) = rows.r;
    f = rows.c * above + rows.s * next, d = rows.c * next - rows.s * above;
    if (i + 1 < last) g = rows.s * b.e(i + 1), e = rows.c * b.e(i + 1);
    record(right, columns.c, columns.s), record(left, rows.c, rows.s);
  }
  b.d(last) = d, b.e(last - 1) = f;
}

// Demmel and Kahan's estimate of the least singular value. An element that it shows to be negligible is
// cleared, and sets `split`.
double least_value_or_split(Band b, int64_t last, double tolerance, bool& split) {
  double bound = std::abs(b.d(0)), least = bound;
  for (int64_t i = 0; i < last; ++i) {
    if (const double size = std::abs(b.e(i)); size > tolerance * bound) {
      bound = std::abs(b.d(i + 1)) * (bound / (bound + size));
    } else {
      b.e(i) = 0, split = true, bound = std::abs(b.d(i + 1));
    }
    least = std::min(least, bound);
  }
  return least;
}

}  // namespace

int64_t iterate_tridiagonal(int64_t n, double* diagonal, double* off_diagonal, Accuracy accuracy,
                            ChainLog& vectors) {
  int64_t sweeps_left = 30 * n;
  for (int64_t begin = 0, end = 0; begin < n; begin = ++end) {
    while (end < n - 1 && std::abs(off_diagonal[end]) > accuracy.roundoff *
                                                            std::sqrt(std::abs(diagonal[end])) *
                                                            std::sqrt(std::abs(diagonal[end + 1])))
      ++end;
    if (end < n - 1) off_diagonal[end] = 0;
    if (end == begin) continue;
    // It converges at the end with the smaller element.
    const Band t =
        Band::of(diagonal, off_diagonal, begin, end, std::abs(diagonal[end]) < std::abs(diagonal[begin]));
    const int64_t size = end - begin;
    double largest = std::abs(t.d(size));
    for (int64_t i = 0; i < size; ++i) largest = std::max({largest, std::abs(t.d(i)), std::abs(t.e(i))});
    const auto scale = [&](double factor) {
      for (int64_t i = 0; i < size; ++i) t.d(i) *= factor, t.e(i) *= factor;
      t.d(size) *= factor;
    };
    const int exponent = std::clamp(std::ilogb(largest) - 300, -1000, 1000);
    scale(std::ldexp(1.0, -exponent));
    const double tolerance = accuracy.roundoff * accuracy.roundoff;
    for (int64_t last = size; last > 0 && sweeps_left > 0;) {
      int64_t first = last;
      while (first > 0 &&
             t.e(first - 1) * t.e(first - 1) > tolerance * std::abs(t.d(first - 1) * t.d(first)) + 0x1p-300)
        --first;
      if (first > 0) t.e(first - 1) = 0;
      if (last - first > 1) {
        sweep_tridiagonal(t, first, last, vectors);
        --sweeps_left;
        continue;
      }
      const int64_t at = t.origin + (t.direction > 0 ? first : -last);
      if (last > first) solve_symmetric_pair(at, diagonal + at, off_diagonal + at, vectors);
      last = first - 1;
    }
    scale(std::ldexp(1.0, exponent));
  }
  vectors.flush();
  return unconverged(n, off_diagonal);
}

int64_t iterate_bidiagonal(int64_t n, double* diagonal, double* off_diagonal, Accuracy accuracy,
                           ChainLog& left, ChainLog& right) {
  const auto order = static_cast<double>(n);
  const double tolerance = 10 * accuracy.roundoff;
  bool split = false;
  const double least =
      least_value_or_split(Band::of(diagonal, off_diagonal, 0, n - 1, true), n - 1, tolerance, split);
  const double negligible = std::max(tolerance * least / std::sqrt(order), order * accuracy.least_normal);
  Range previous{n, n};
  bool forwards = true;
  for (int64_t last = n - 1, steps_left = 10 * n * n; last > 0 && steps_left > 0;) {
    int64_t first = last;
    double largest = std::abs(diagonal[last]);
    for (; first > 0 && std::abs(off_diagonal[first - 1]) > negligible; --first)
      largest = std::max({largest, std::abs(diagonal[first - 1]), std::abs(off_diagonal[first - 1])});
    if (first > 0) off_diagonal[first - 1] = 0;
    const int64_t size = last - first;
    if (size == 1) {
      const TriangularPair pair(diagonal[first], std::exchange(off_diagonal[first], 0), diagonal[last]);
      diagonal[first] = pair.large, diagonal[last] = pair.small;
      double *of_left = left.add(first, 1, 1), *of_right = right.add(first, 1, 1);
      record(of_left, pair.left_c, pair.left_s), record(of_right, pair.right_c, pair.right_s);
    }
    if (size <= 1) {
      last = first - 1;
      continue;
    }
    if (last < previous.begin) forwards = std::abs(diagonal[first]) >= std::abs(diagonal[last]);
    const Band b = Band::of(diagonal, off_diagonal, first, last, forwards);
    split = std::abs(b.e(size - 1)) <= tolerance * std::abs(b.d(size));
    if (split) b.e(size - 1) = 0;
    const double least_here = split ? 0 : least_value_or_split(b, size, tolerance, split);
    if (split) continue;
    previous = {first, last + 1};
    double shift = 0;
    if (order * 100 * least_here > largest)
      shift = std::abs(TriangularPair(b.d(size - 1), b.e(size - 1), b.d(size)).small);
    if (shift < std::sqrt(accuracy.roundoff) * std::abs(b.d(0))) shift = 0;
    sweep_bidiagonal(b, size, shift, forwards ? left : right, forwards ? right : left);
    steps_left -= size;
  }
  left.flush(), right.flush();
  return unconverged(n, off_diagonal);
}

void turn_bidiagonal(int64_t n, int64_t extra, double* diagonal, double* off_diagonal, ChainLog& left) {
  double* numbers = left.add(0, n - 1 + extra, 1);
  for (int64_t i = 0; i < n - 1 + extra; ++i) {
    const Rotation rotation(diagonal[i], off_diagonal[i]);
    record(numbers, rotation.c, rotation.s);
    diagonal[i] = rotation.r;
    if (i + 1 == n) break;
    off_diagonal[i] = rotation.s * diagonal[i + 1];
    diagonal[i + 1] *= rotation.c;
  }
}

}  // namespace shunt::native
