#include "backends/native/stages/secular.hpp"

#include <cmath>
#include <numeric>

namespace shunt::native {
namespace {

// The root of c + own / (0 - x) + other / (gap - x): the one between the poles, or else that past both.
double model_root(double c, double own, double other, double gap, bool between) {
  const double a = c * gap + own + other, b = own * gap;
  const double root = std::sqrt(std::abs(a * a - 4 * b * c)) * (between ? 1 : -1);
  return (a > 0) == between ? 2 * b / (a + root) : (a - root) / (2 * c);
}

}  // namespace

Secular::Secular(const Crew& crew, bool singular, int64_t most)
    : crew_(crew),
      singular_(singular),
      z_(most + 1),
      arrays_(most + Poles::padding, 7),
      order_(most),
      grouped_(most),
      rows_(most),
      turns_(most),
      roots_(most) {}

void Secular::solve(const Crew& crew, int64_t n, int64_t split, double* values, double roundoff) {
  kept_ = turn_count_ = 0;
  const double z_norm = kernels_for<double>(crew.unit).nrm2(n, nullptr, z(), nullptr);
  double largest = singular_ ? z_norm : z_norm * z_norm;
  for (int64_t i = 0; i < n; ++i) largest = std::max(largest, std::abs(values[i]));
  if (largest < 0x1p-900) return;
  // An even power of two, to about 1.
  const double root_scale = std::ldexp(1.0, -std::ilogb(largest) / 2), scale = root_scale * root_scale;
  const double z_scale = singular_ ? scale : root_scale;
  for (int64_t i = 0; i < n; ++i) values[i] *= scale, z_[i] *= z_scale;
  deflate(n, split, values, 4 * roundoff * largest * scale, z_norm * z_scale);

  for (int64_t i = 0; i < kept_; ++i)
    arrays_(i, 0) = values[order_[i]], arrays_(i, 2) = z_[order_[i]] * z_[order_[i]];
  set_poles(0);
  const Team<double> team = crew.team<double>();
  team.divide(kept_ * (4 * kept_ + 300), [&](int count, int index) {
    for (int64_t j = kept_ * index / count; j < kept_ * (index + 1) / count; ++j) roots_[j] = find_root(j);
  });
  const int64_t runs = (kept_ + Poles::padding - 1) / Poles::padding;
  team.divide(kept_ * kept_, [&](int count, int index) {
    const int64_t first = runs * index / count * Poles::padding,
                  end = runs * (index + 1) / count * Poles::padding;
    crew.spectral<double>().exact_weights({end - first, poles_.value + first, poles_.addend + first, nullptr},
                                          poles_, roots_.data(), &arrays_(first, 6));
  });
  group();
  for (int64_t i = 0; i < kept_; ++i) {
    const Root& root = roots_[i];
    const double shift = !singular_
                             ? root.offset
                             : root.offset / (root.value + std::sqrt(root.value * root.value + root.offset));
    values[grouped_[i]] = root.value + shift;
  }
  for (int64_t i = 0; i < n; ++i) values[i] /= scale;
}

// Leaves the kept columns at the start of `order_`, by ascending value.
void Secular::deflate(int64_t n, int64_t split, double* values, double tolerance, double z_norm) {
  int32_t* order = order_.data();
  std::iota(order, order + n, 0);
  for (int64_t i = 0; i < n; ++i) rows_[i] = i < split ? upper : lower;
  if (singular_) {
    std::swap(order[0], order[split]);
    rows_[split] = both, kept_ = 1;
    if (std::abs(z_[split]) < tolerance) z_[split] = tolerance;
  }
  const int64_t fixed = kept_;
  std::sort(order + fixed, order + n, [&](int32_t i, int32_t j) { return values[i] < values[j]; });
  for (int64_t place = fixed; place < n; ++place) {
    const int32_t j = order[place];
    if (std::abs(z_[j]) * (singular_ ? 1 : z_norm) <= tolerance) continue;
    if (singular_) values[j] = std::max(values[j], tolerance / 2);
    // Two close values can be turned so that one of them has no weight.
    if (kept_ > fixed) {
      const int32_t i = order[kept_ - 1];
      const double gap = values[j] - values[i], squares = z_[i] * z_[i] + z_[j] * z_[j];
      if (singular_ ? gap <= tolerance : std::abs(gap * z_[i] * z_[j]) <= tolerance * squares) {
        const double norm = std::sqrt(squares), c = z_[j] / norm, s = -z_[i] / norm;
        turns_[turn_count_++] = {i, j, c, s};
        z_[j] = norm;
        if (rows_[i] != rows_[j]) rows_[j] = both;
        if (!singular_) values[i] += gap * s * s, values[j] -= gap * s * s;
        --kept_;
      }
    }
    order[kept_++] = j;
  }
}

// The values and weights are in place.
void Secular::set_poles(int64_t first_array) {
  double *value = &arrays_(0, first_array), *addend = value + arrays_.ld, *weight = addend + arrays_.ld;
  std::fill_n(value + kept_, Poles::padding, 0x1p10);
  std::fill_n(weight + kept_, Poles::padding, 0);
  for (int64_t i = 0; i < kept_ + Poles::padding; ++i) addend[i] = singular_ ? value[i] : 0.5;
  poles_ = {kept_, value, addend, weight};
}

// Each step solves a model with two poles. It gives the slope on each side to that side's pole, or, if that
// is slow, leaves the nearer pole its true weight. A bracket catches any step that goes astray.
Root Secular::find_root(int64_t j) const {
  const auto [count, value, addend, weight] = poles_;
  if (count == 1) return {value[0], addend[0], weight[0]};
  const auto sums_at = crew_.spectral<double>().pole_sums;
  const bool between = j + 1 < count;
  int64_t own = j, other = between ? j + 1 : j - 1;
  double gap = (value[other] - value[own]) * (addend[other] + addend[own]);
  double low = 0, high = between ? gap : 2 * std::accumulate(weight, weight + count, 0.0);
  Root root{value[own], addend[own], high / 2};
  PoleSums sums = sums_at(poles_, root);
  double f = 1 + sums.left + sums.right - weight[own] / root.offset;
  const double rest = f + weight[own] / root.offset - weight[other] / (gap - root.offset);
  if (between && f < 0) {
    std::swap(own, other);
    gap = -gap, low = gap, high = 0;
    root = {value[own], addend[own], 0};
  }
  double next = model_root(rest, weight[own], weight[other], gap, between);

  constexpr double roundoff = 0x1p-53;
  constexpr int most_steps = 200, patience = 12;
  bool true_weight = false;
  for (int step = 0; step < most_steps; ++step) {
    if (!(next > low && next < high) || (step > patience && step % 2 == 0)) {
      const double near = std::max(std::min(std::abs(low), std::abs(high)), 0x1p-300),
                   far = std::max(-low, high);
      next = step > patience && far > 4 * near ? std::copysign(std::sqrt(near * far), low + high)
                                               : (low + high) / 2;
      if (!(next > low && next < high)) break;
    }
    const double x = root.offset = next, earlier_f = f;
    sums = sums_at(poles_, root);
    const double own_term = -weight[own] / x, slope = sums.left_slope + sums.right_slope;
    f = 1 + (sums.left + sums.right) + own_term;
    if (std::abs(f) <=
        roundoff * (4 * (1 + sums.right - sums.left + std::abs(own_term)) + std::abs(x) * slope))
      break;
    (f < 0 ? low : high) = x;
    if (step > 0 && f * earlier_f > 0 && std::abs(f) > std::abs(earlier_f) / 10) true_weight = !true_weight;
    const double near_slope = true_weight || !between ? 0 : gap > 0 ? sums.left_slope : sums.right_slope;
    const double far_slope = true_weight || !between ? slope : gap > 0 ? sums.right_slope : sums.left_slope;
    const double distance = gap - x;
    next = model_root(1 + (sums.left + sums.right) + x * near_slope - distance * far_slope,
                      weight[own] + x * x * near_slope, distance * distance * far_slope, gap, between);
  }
  return root;
}

// From here on the poles are in grouped order, and their weights are the exact z, not its square.
void Secular::group() {
  std::array<int64_t, 3> places{};
  for (int64_t i = 0; i < kept_; ++i) {
    places[1] += rows_[order_[i]] == upper ? 1 : 0;
    places[2] += rows_[order_[i]] != lower ? 1 : 0;
  }
  group_ends_ = {places[1], places[2]};
  zero_at_ = places[both];
  for (int64_t i = 0; i < kept_; ++i) {
    const int32_t column = order_[i];
    const int64_t place = places[rows_[column]]++;
    grouped_[place] = column;
    arrays_(place, 3) = arrays_(i, 0);
    arrays_(place, 5) = std::copysign(std::sqrt(arrays_(i, 6)), z_[column]);
  }
  set_poles(3);
}

}  // namespace shunt::native
