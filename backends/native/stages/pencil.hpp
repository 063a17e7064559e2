// A real generalised eigenvalue problem, and its reduction to a Hessenberg and a triangular matrix.
#pragma once

#include "backends/native/stages/chain_log.hpp"
#include "backends/native/stages/rotation.hpp"

namespace shunt::native {

// What is done to the rows of A and B is done to the columns of Q, and what is done to their columns to those
// of Z. Q and Z may be null.
template <class R>
struct Pencil {
  int64_t n;
  Range active;  // outside it, A is triangular
  Matrix<R> a, b, q, z;
};

// LAPACK's rotations, in its order. All of a column's rotations reach a matrix in one pass.
template <class R>
class PencilReduction {
 public:
  PencilReduction(const Crew& crew, const Pencil<R>& pencil)
      : p_(pencil),
        last_(p_.active.end - 1),
        at_once_(crew.alone(), p_.n),
        later_(crew, p_.n),
        left_(p_.n,
              [this](auto chains) { later_.to_columns(chains, p_.q.data != nullptr ? p_.n : 0, p_.q); }),
        right_(p_.n, [this](auto chains) {
          later_.to_columns(chains, p_.z.data != nullptr ? p_.n : 0, p_.z);
          later_.to_columns(chains, top_, p_.a), later_.to_columns(chains, top_, p_.b);
        }) {}

  // B is triangular, with zeros below.
  void run() {
    top_ = p_.active.begin;
    for (int64_t j = p_.active.begin; j + 1 < last_; ++j) {
      if (!right_.has_room(last_ - j - 1)) right_.flush(), top_ = j + 1;
      clear_column(j);
      restore_triangle(j);
    }
    left_.flush(), right_.flush();
  }

 private:
  // The part of a chain from `last_` that joins `from` to `to`.
  Chain part(const double* numbers, int64_t from, int64_t to) const {
    return {numbers + 2 * (last_ - from), static_cast<int32_t>(from), static_cast<int32_t>(from - to), -1,
            Chain::Kind::rotations};
  }

  // This leaves B a Hessenberg matrix.
  void clear_column(int64_t j) {
    constexpr int64_t columns_together = 48;
    double* const numbers = left_.add(last_, last_ - j - 1, -1);
    for (int64_t i = last_; i > j + 1; --i) {
      const Rotation turn(p_.a(i - 1, j), std::exchange(p_.a(i, j), R(0)));
      p_.a(i - 1, j) = static_cast<R>(turn.r);
      numbers[2 * (last_ - i)] = turn.c, numbers[2 * (last_ - i) + 1] = -turn.s;
    }
    const Chain whole = part(numbers, last_, j + 1);
    at_once_.to_rows({&whole, 1}, p_.n - j - 1, p_.a.from(0, j + 1));
    for (int64_t begin = j + 1; begin < p_.n; begin += columns_together) {
      const int64_t end = std::min(begin + columns_together, p_.n);
      const Chain above_zeros = part(numbers, std::min(end, last_), j + 1);
      at_once_.to_rows({&above_zeros, 1}, end - begin, p_.b.from(0, begin));
    }
  }

  // Each rotation depends on the one before, but only in a window on the diagonal.
  void restore_triangle(int64_t j) {
    constexpr int64_t window = 12;
    const Matrix<R> b = p_.b;
    double* const numbers = right_.add(last_, last_ - j - 1, -1);
    for (int64_t from = last_; from > j + 1; from -= window) {
      const int64_t to = std::max(from - window, j + 1);
      for (int64_t i = from; i > to; --i) {
        const Rotation turn(b(i, i), std::exchange(b(i, i - 1), R(0)));
        b(i, i) = static_cast<R>(turn.r);
        numbers[2 * (last_ - i)] = turn.c, numbers[2 * (last_ - i) + 1] = turn.s;
        for (int64_t row = i - 1; row >= to; --row) turn.apply(b(row, i), b(row, i - 1));
      }
      const Chain chain = part(numbers, from, to);
      at_once_.to_columns({&chain, 1}, to - top_, b.from(top_, 0));
    }
    const Chain whole = part(numbers, last_, j + 1);
    at_once_.to_columns({&whole, 1}, last_ + 1 - top_, p_.a.from(top_, 0));
  }

  Pencil<R> p_;
  int64_t last_;
  int64_t top_ = 0;  // the rows above it are updated with Z
  // Threads would hand half of A to each other between its rows' rotations and its columns'.
  ChainApplier<R> at_once_, later_;
  ChainLog left_, right_;
};

}  // namespace shunt::native
