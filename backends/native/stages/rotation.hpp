// A real plane rotation, with LAPACK's signs.
#pragma once

#include <algorithm>
#include <cmath>

namespace shunt::native {

inline double norm_of(double f, double g) {
  const double sum = f * f + g * g;
  return sum > 0x1p-960 && sum < 0x1p960 ? std::sqrt(sum) : std::hypot(f, g);
}

template <class R>
void rotate(double c, double s, R& x, R& y) {
  const double first = x, second = y;
  x = static_cast<R>(c * first + s * second), y = static_cast<R>(c * second - s * first);
}

// Takes (f, g) to (r, 0), with c not negative.
struct Rotation {
  double c = 1, s = 0, r;

  [[gnu::always_inline]] Rotation(double f, double g) : r(f) {
    if (g == 0) return;
    if (const double sum = f * f + g * g; sum > 0x1p-960 && sum < 0x1p960) [[likely]] {
      r = std::copysign(std::sqrt(sum), f + 0.0);
      c = f / r, s = g / r;
      return;
    }
    const double scale = std::max(std::abs(f), std::abs(g));
    const double norm = std::copysign(norm_of(f / scale, g / scale), f + 0.0);
    c = f / scale / norm, s = g / scale / norm, r = norm * scale;
  }

  template <class R>
  void apply(R& x, R& y) const {
    rotate(c, s, x, y);
  }
};

}  // namespace shunt::native
