#include "policy/verify/rehearsal.hpp"

#include <cmath>
#include <limits>
#include <random>
#include <span>

#include "policy/verify/copies.hpp"

namespace shunt {
namespace {

// Cancellation, ill conditioning and ties between pivots can make two right results differ by any amount.
// They show in how far the host's own results move when the inputs are shaken by a few rounding errors.
constexpr int most_shakes = 12;
constexpr double most_shake = 1e-3;
constexpr double allowed_over_movement = 16;

template <class T>
class RehearsalIn final : public Rehearsal {
 public:
  RehearsalIn(const Call& call, void* host_function, FloatState modes, bool wide)
      : call_(call),
        function_(host_function),
        wide_(wide),
        modes_(modes),
        places_(places_of(call)),
        inputs_(call, places_, false) {
    // They may lie in an operand.
    const Signature& args = call.operation().args;
    for (const Arg arg : args) {
      if (!is_scalar(arg)) continue;
      std::array<T, 2>& copy = scalars_[arg == Arg::alpha || arg == Arg::real_alpha ? 0 : 1];
      std::memcpy(copy.data(), scalar_field(call, arg),
                  arg < Arg::real_alpha ? element_bytes(call.precision()) : sizeof(T));
      scalar_field(call_, arg) = copy.data();
    }
    const bool has_beta = args.has(Arg::beta) || (args.has(Arg::real_beta) && !call.is(op::rot));
    if (call.is(op::copy) || (has_beta && scalars_[1] == std::array<T, 2>{}))
      std::ranges::fill(inputs_.arrays[2], 0);
  }

  std::optional<double> correct() override {
    const Copies<T> planned(call_, places_, true);
    Copies<T> hosts = inputs_;
    run_by_host(hosts);
    Distances excess = distances(planned, hosts, true);
    if (std::ranges::max(excess) == 0) return std::nullopt;
    // Libraries differ in where an infinity or a NaN spreads to.
    if (!(has_finite_outputs(planned) && has_finite_outputs(hosts)) && !has_finite_inputs())
      return std::nullopt;
    if (is_nearly_singular(planned) && is_nearly_singular(hosts)) return std::nullopt;
    const double difference = std::ranges::max(excess);
    std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): equal calls get equal verdicts
    for (int shake = 0; shake < most_shakes; ++shake) {
      const Distances movement = distances(shaken(random), hosts, false);
      for (size_t i = 0; i < excess.size(); ++i)
        excess[i] = std::min(excess[i], 1.0) <= allowed_over_movement * movement[i] ? 0 : excess[i];
      if (std::ranges::max(excess) == 0) return std::nullopt;
    }
    hosts.put_back(call_, places_);
    return difference;
  }

 private:
  using Distances = std::array<double, 4>;
  static constexpr double epsilon = std::numeric_limits<T>::epsilon();

  double longest_sum() const {
    return static_cast<double>(std::max({call_.m, call_.n, call_.k, int64_t{4}}));
  }

  static bool is_finite(std::span<const T> array) {
    return std::ranges::all_of(array, [](T x) { return std::isfinite(x); });
  }

  bool has_finite_inputs() const {
    return std::ranges::all_of(inputs_.arrays, is_finite) && std::ranges::all_of(scalars_, is_finite);
  }

  bool has_finite_outputs(const Copies<T>& copies) const {
    for (size_t i = 0; i < places_.size(); ++i) {
      if (places_[i].is_written && !is_finite(copies.arrays[i])) return false;
    }
    return true;
  }

  // Whether a factorisation met a pivot that is zero but for rounding. Shaking the inputs would hide that.
  bool is_nearly_singular(const Copies<T>& copies) const {
    const Place& a = places_[0];
    if (call_.operation().level != Level::lapack || call_.job != 0 || !a.is_written) return false;
    if (copies.info > 0) return true;
    double least = INFINITY, largest = 0;
    for (int64_t j = 0; j < std::min(op::rows_of_a(call_), call_.n); ++j) {
      const int64_t packed = call_.uplo == 'U' ? j * (j + 3) / 2 : j * (2 * call_.n - j + 1) / 2;
      const T* pivot = &copies.arrays[0][call_.is(op::pptrf) ? packed * a.parts : j * (a.rows + a.parts)];
      const double size = std::max(std::abs(pivot[0]), std::abs(pivot[a.parts - 1]));
      least = std::min(least, size);
      largest = std::max(largest, size);
    }
    // Cholesky's are square roots.
    return std::pow(least / largest, call_.uplo != 0 && !call_.is(op::trtri) ? 2 : 1) <=
           64 * epsilon * longest_sum();
  }

  void run_by_host(Copies<T>& copies) const {
    const FloatState own = FloatState::current();
    modes_.quiet().install();
    copies.run(call_, places_, function_, wide_);
    own.install();
  }

  Copies<T> shaken(std::minstd_rand& random) const {
    const double size = std::min(4 * epsilon * longest_sum(), most_shake);
    std::uniform_real_distribution<double> factor(1 - size, 1 + size);
    Copies<T> copies = inputs_;
    for (std::vector<T>& array : copies.arrays) {
      for (T& x : array) x = static_cast<T>(x * factor(random));
    }
    run_by_host(copies);
    return copies;
  }

  // For each output, the largest difference over the host's largest element. With `forgiving`, 0 if a sum's
  // rounding errors come to that.
  Distances distances(const Copies<T>& other, const Copies<T>& hosts, bool forgiving) const {
    Distances all{};
    if (other.info != hosts.info || (hosts.info == 0 && other.pivots != hosts.pivots)) all.fill(INFINITY);
    // A routine that fails leaves its outputs in no documented state.
    if (all[0] > 0 || hosts.info != 0) return all;
    // Eigenvectors are not unique.
    for (size_t i = call_.job != 0 ? 3 : 0; i < all.size(); ++i) {
      if (!places_[i].is_written) continue;
      // Below this, flushing to zero shows.
      double largest = std::numeric_limits<T>::min() / epsilon, difference = 0;
      for (size_t at = 0; at < hosts.arrays[i].size(); ++at) {
        const double host = hosts.arrays[i][at], value = other.arrays[i][at];
        largest = std::isfinite(host) ? std::max(largest, std::abs(host)) : INFINITY;
        difference = std::isfinite(value) ? std::max(difference, std::abs(value - host)) : INFINITY;
      }
      // Near overflow, the order of a sum decides whether it is finite.
      if (largest * longest_sum() > std::numeric_limits<T>::max()) continue;
      all[i] = difference / largest;
      if (forgiving && all[i] <= epsilon * (64 + 2 * longest_sum())) all[i] = 0;
    }
    return all;
  }

  Call call_;
  void* function_;
  bool wide_;
  FloatState modes_;
  Places places_;
  Copies<T> inputs_;
  std::array<std::array<T, 2>, 2> scalars_{};
};

}  // namespace

bool can_rehearse(const Routine& routine) {
  return !is_stage(routine) && routine.operation->freedom != Freedom::none;
}

std::unique_ptr<Rehearsal> Rehearsal::of(const Call& call, void* host_function, FloatState modes, bool wide) {
  if (is_single(call.precision()))
    return std::make_unique<RehearsalIn<float>>(call, host_function, modes, wide);
  return std::make_unique<RehearsalIn<double>>(call, host_function, modes, wide);
}

}  // namespace shunt
