// The Schur form of a large Hessenberg matrix, after Braman, Byers and Mathias. The Schur form of a window at
// the bottom shows which eigenvalues have converged, and the others are the shifts of a train of bulges.
#pragma once

#include <vector>

#include "backends/native/stages/hessenberg.hpp"
#include "backends/native/stages/reflectors.hpp"
#include "backends/native/stages/schur.hpp"

namespace shunt::native {

template <class T>
class MultishiftIteration {
 public:
  using R = RealOf<T>;

  MultishiftIteration(const Crew& crew, const SchurProblem<T>& problem)
      : crew_(crew),
        p_(problem),
        most_(std::max(window_for(p_.active.size()), largest_whole_window)),
        window_(most_ + 2, most_ + 2),
        turn_(most_, most_ + 1),
        products_(p_.n * most_ + 64),
        applier_(crew, p_.n + 1) {}

  // False if it does not converge.
  bool run() {
    for (int64_t last = p_.active.end - 1, idle = 0; last > p_.active.begin;) {
      const int64_t first = split_above(p_.h, p_.active, last), size = last + 1 - first;
      const int64_t width = size <= largest_whole_window ? size : window_for(size);
      const int64_t found = size == 1 ? 1 : deflate(first, {last + 1 - width, last + 1});
      idle = found > 0 ? 0 : idle + 1;
      if (found < 0 || idle > most_idle_rounds) return false;
      last -= found;
      // After a good round, the next is likely to find more without a sweep.
      if (8 * found > width) continue;
      if (idle % rounds_between_jolts == rounds_between_jolts - 1) {
        for (int64_t k = last; Shifts & shifts : shifts_) {
          shifts.one = jolt_at(p_.h, first, std::exchange(k, k - reach));
          shifts.other_real = shifts.one.real();
        }
      }
      sweep(first, last);
    }
    return true;
  }

 private:
  static constexpr int64_t reach = parts<T> == 1 ? 2 : 1, most_idle_rounds = 60, rounds_between_jolts = 6;
  static constexpr int64_t largest_whole_window = 64, least_stretch = 30;

  // From order 200 to 1000, windows from a sixteenth to an eighth of the block were level.
  static int64_t window_for(int64_t size) { return std::clamp<int64_t>(size / 14, 20, 128); }

  // The rows and columns that a change to the block from `first` to `last` reaches.
  Range reached(int64_t first, int64_t last) const {
    return p_.whole ? Range{0, p_.n} : Range{first, last + 1};
  }

  // Returns how many eigenvalues it has split off the bottom, or -1 if the window did not converge.
  int64_t deflate(int64_t first, Range rows) {
    const int64_t width = rows.size();
    const Matrix<T> corner = p_.h.from(rows.begin, rows.begin), t = window_.from(1, 1);
    const T link = rows.begin > first ? corner(0, -1) : T(0);
    clear(window_.ld * (width + 2), window_.data);
    copy_matrix(width, width, corner, t);
    set_identity<T>(width, turn_);
    clear(width, &turn_(0, width));
    if (!SchurIteration<T>(crew_.alone(), {width, {0, width}, true, t, turn_}).run()) return -1;

    // The link has become a spike left of the window.
    T* spike = &t(0, -1);
    for (int64_t i = 0; i < width; ++i) spike[i] = link * conjugate(turn_(0, i));
    int64_t kept = width;
    while (kept > 0) {
      const int64_t k = kept - block_ending_at(t, kept - 1);
      const R size = size_of(eigenvalue_at(t, kept - 1));
      if (std::max(size_of(spike[k]), size_of(spike[kept - 1])) >
          std::max(least_element<R>(p_.active.size()),
                   std::numeric_limits<R>::epsilon() * (size > 0 ? size : size_of(link))))
        break;
      kept = k;
    }
    choose_shifts(t, kept, width * 3 / 5 / reach);
    if (kept == width) return 0;
    clear(width - kept, spike + kept);
    if (kept > 1) restore_hessenberg(kept, width);
    if (rows.begin > first) corner(0, -1) = spike[0];
    copy_matrix(width, width, t, corner);

    const Range outside = reached(first, rows.end - 1);
    turn_columns(rows.begin - outside.begin, width, p_.h.from(outside.begin, rows.begin));
    if (p_.z.data != nullptr) turn_columns(p_.active.size(), width, p_.z.from(0, rows.begin));
    turn_rows(width, outside.end - rows.end, p_.h.from(rows.begin, rows.end));
    return width - kept;
  }

  static int64_t block_ending_at(Matrix<T> t, int64_t k) { return k > 0 && t(k, k - 1) != T(0) ? 2 : 1; }

  static std::complex<R> eigenvalue_at(Matrix<T> t, int64_t k) {
    if (block_ending_at(t, k) == 1) return t(k, k);
    return {std::real(t(k, k)), imaginary_part(std::real(t(k, k - 1)), std::real(t(k - 1, k)))};
  }

  // From the bottom, where they are nearest to converging.
  void choose_shifts(Matrix<T> t, int64_t kept, int64_t most) {
    shifts_.clear();
    int64_t unpaired = -1;
    for (int64_t k = kept - 1; k >= 0 && std::ssize(shifts_) < most; k -= block_ending_at(t, k)) {
      const std::complex<double> value = eigenvalue_at(t, k);
      if (block_ending_at(t, k) < reach && unpaired >= 0) {
        shifts_[std::exchange(unpaired, -1)].other_real = value.real();
        continue;
      }
      if (block_ending_at(t, k) < reach) unpaired = std::ssize(shifts_);
      shifts_.push_back({value, value.real()});
    }
  }

  // Of the spike and the first `kept` columns of the window.
  void restore_hessenberg(int64_t kept, int64_t width) {
    T* tau = products_.data();
    reduce_to_hessenberg<T>(crew_.alone(), width + 1, {0, kept + 1}, window_, tau);
    BlockReflector<T>(crew_.alone(), kept, kept, width)
        .apply({Stored::qr, kept, kept, window_.from(1, 0), tau}, false, false, width, turn_);
    for (int64_t j = 0; j < kept; ++j) clear(kept - j - 1, &window_(j + 2, j));
  }

  void turn_columns(int64_t rows, int64_t width, Matrix<T> a) const {
    const Team<T> team = crew_.team<T>();
    team.divide(Team<T>::rough_ns(rows * width * width), rows, [&](Range part) {
      const Matrix<T> product{products_.data() + part.begin * width, part.size()},
          slab = a.from(part.begin, 0);
      team.kernels.gemm({part.size(), width, width, T(1), slab.plain(), turn_.plain(), T(0), product});
      copy_matrix(part.size(), width, product, slab);
    });
  }

  void turn_rows(int64_t width, int64_t columns, Matrix<T> a) const {
    const Team<T> team = crew_.team<T>();
    team.divide(Team<T>::rough_ns(columns * width * width), columns, [&](Range part) {
      const Matrix<T> product{products_.data() + part.begin * width, width}, slab = a.from(0, part.begin);
      team.kernels.gemm({width, part.size(), width, T(1), turn_.adjoint(), slab.plain(), T(0), product});
      copy_matrix(width, part.size(), product, slab);
    });
  }

  // The train moves a stretch at a time, and the steps of each stretch then reach the rest of the matrix.
  void sweep(int64_t first, int64_t last) {
    const int64_t spacing = reach + 1, length = spacing * (std::ssize(shifts_) - 1);
    const int64_t stretch = std::max(2 * length, least_stretch);
    const Range outside = reached(first, last);
    const auto within = [&](int64_t step) { return std::clamp(step, first, last); };
    numbers_.resize(3 * stretch * shifts_.size());
    for (int64_t head = first; head - length < last; head += stretch) {
      const int64_t top = within(head - length), right = within(head + stretch + reach);
      chains_.clear();
      for (int64_t bulge = 0; bulge < std::ssize(shifts_); ++bulge) {
        const Range steps{within(head - bulge * spacing), within(head + stretch - bulge * spacing)};
        if (steps.size() == 0) continue;
        double* numbers = &numbers_[3 * stretch * bulge];
        crew_.spectral<T>().sweep(
            {p_.h, first, last, steps.begin, steps.end, top, right,
             steps.begin == first ? start_of(p_.h.from(first, first), shifts_[bulge]) : std::array<T, 3>{},
             numbers});
        chains_.push_back({numbers, static_cast<int32_t>(steps.begin), static_cast<int32_t>(steps.size()), 1,
                           Chain::Kind::bulge});
      }
      applier_.to_rows(chains_, outside.end - 1 - right, p_.h.from(0, right + 1));
      applier_.to_columns(chains_, top - outside.begin, p_.h.from(outside.begin, 0));
      if (p_.z.data != nullptr) applier_.to_columns(chains_, p_.active.size(), p_.z);
    }
  }

  Crew crew_;
  SchurProblem<T> p_;
  int64_t most_;  // rows of a window
  OwnMatrix<T> window_, turn_;
  Buffer<T> products_;
  ChainApplier<T> applier_;
  std::vector<Shifts> shifts_;
  std::vector<double> numbers_;
  std::vector<Chain> chains_;
};

// False if it does not converge. Up to `largest_plain_order`, the eigenvalues' bits do not depend on what
// else is wanted.
template <class T>
bool find_schur_form(const Crew& crew, const SchurProblem<T>& problem) {
  constexpr int64_t largest_plain_order = 128;
  return problem.active.size() <= largest_plain_order ? SchurIteration<T>(crew, problem).run()
                                                      : MultishiftIteration<T>(crew, problem).run();
}

}  // namespace shunt::native
