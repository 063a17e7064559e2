// Applying and forming the product of the reflectors that a QR, QL or LQ factorisation left.
#pragma once

#include "backends/native/stages/crew.hpp"

namespace shunt::native {

enum class Stored : uint8_t { qr, ql, lq };

// The product P = G0 G1 ..., in which each reflector is one element shorter than the last. P is the
// factorisation's Q, or for LQ its adjoint.
template <class T>
struct Reflectors {
  Stored stored;
  int64_t length, count;
  Matrix<T> a;
  const T* tau;

  // Where the reflectors from `first` on are not zero, and where those of `some` have their ones.
  Range support(int64_t first) const {
    return stored == Stored::ql ? Range{0, length - first} : Range{first, length};
  }
  Range heads(Range some) const {
    return stored == Stored::ql ? Range{length - some.end, length - some.begin} : some;
  }
};

// Applies P, or its adjoint, a block of reflectors at a time. Each block is I - V Y'.
template <class T>
class BlockReflector {
 public:
  // `breadth` is the other size of the matrix that they are applied to.
  BlockReflector(const Crew& crew, int64_t length, int64_t count, int64_t breadth)
      : crew_(crew),
        width_(std::min<int64_t>(count, width_for(std::min(length, breadth)))),
        together_(std::min<int64_t>({crew.threads, (count + width_ - 1) / width_, 8})),
        blocks_(length, 2 * width_ * together_),
        grams_(width_, width_ * together_),
        products_(width_ * (breadth + 16 * crew.threads)) {}

  // C = P C, P' C, C P or C P'.
  void apply(const Reflectors<T>& p, bool left, bool adjoint, int64_t breadth, Matrix<T> c) const {
    in_groups(
        p, adjoint, left == adjoint,
        [&](Range /*group*/) {
          return Range{0, breadth};
        },
        left, c);
  }

  // Overwrites the reflectors with the `breadth` columns of Q, or rows for LQ, that start where they do.
  void form(const Reflectors<T>& p, int64_t breadth, Matrix<T> q) const {
    const bool left = p.stored != Stored::lq;
    const int64_t first = p.stored == Stored::ql ? p.length - breadth : 0;
    const auto start = [&](Range some) {
      const Range heads = p.heads(some);
      for (int64_t j = heads.begin; left && j < heads.end; ++j) clear(p.length, &q(0, j - first));
      for (int64_t j = 0; !left && j < p.length; ++j) clear(heads.size(), &q(heads.begin, j));
      for (int64_t j = heads.begin; j < heads.end; ++j) q(j, j - first) = 1;
      const Range reached = p.heads({some.begin, breadth});
      return Range{reached.begin - first, reached.end - first};
    };
    start({p.count, breadth});
    in_groups(p, !left, false, start, left, q);
  }

 private:
  static int64_t width_for(int64_t order) {
    return order <= 40 ? 8 : order <= 160 ? 16 : order <= 600 ? 32 : 64;
  }

  Matrix<T> v_of(int64_t place) const { return blocks_.from(0, 2 * place * width_); }
  Matrix<T> y_of(int64_t place) const { return blocks_.from(0, (2 * place + 1) * width_); }

  // The threads each prepare a block, and then each apply them all to a slab of C. `begin_group(reflectors)`
  // gives the columns of C, or its rows, that a group reaches.
  template <class BeginGroup>
  void in_groups(const Reflectors<T>& p, bool adjoint, bool forwards, const BeginGroup& begin_group,
                 bool left, Matrix<T> c) const {
    const Team<T> team = crew_.team<T>();
    const int64_t step = width_ * together_, groups = (p.count + step - 1) / step;
    for (int64_t done = 0; done < groups; ++done) {
      const int64_t first = (forwards ? done : groups - 1 - done) * step;
      const Range group{first, std::min(first + step, p.count)};
      const int64_t blocks = (group.size() + width_ - 1) / width_, rows = p.length - first;
      const auto block = [&](int64_t place) {
        return Range{first + place * width_, std::min(first + (place + 1) * width_, group.end)};
      };
      team.divide(Team<T>::rough_ns(2 * rows * width_ * group.size()), [&](int count, int index) {
        for (int64_t place = index; place < blocks; place += count) prepare(p, block(place), adjoint, place);
      });
      const Range reached = begin_group(group);
      team.divide(Team<T>::rough_ns(2 * rows * group.size() * reached.size()), [&](int count, int index) {
        const Range part = even_part(reached.size(), count, index);
        T* products = products_.data() + width_ * (part.begin + 16 * index);
        for (int64_t i = 0; i < blocks; ++i) {
          const int64_t place = forwards ? i : blocks - 1 - i, slab = reached.begin + part.begin;
          const Range support = p.support(block(place).begin);
          apply_block(place, support.size(), block(place).size(), left, part.size(),
                      left ? c.from(support.begin, slab) : c.from(slab, support.begin), products);
        }
      });
    }
  }

  // The inverse of LAPACK's T is the upper triangle of V' V with 1 / tau on its diagonal.
  void prepare(const Reflectors<T>& p, Range block, bool adjoint, int64_t place) const {
    const Kernels<T>& kernels = kernels_for<T>(crew_.unit);
    const Matrix<T> v = v_of(place), y = y_of(place), gram = grams_.from(0, place * width_);
    const int64_t rows = p.length - block.begin, width = block.size();
    const bool is_ql = p.stored == Stored::ql;
    const auto index_of = [&](int64_t j) { return is_ql ? p.count - 1 - block.begin - j : block.begin + j; };
    if (p.stored == Stored::lq) copy_adjoint(crew_, rows, width, p.a.from(block.begin, block.begin), v);
    for (int64_t j = 0; j < width; ++j) {
      if (p.stored != Stored::lq) std::copy_n(&p.a(is_ql ? 0 : block.begin, index_of(j)), rows, &v(0, j));
      clear(j, &v(is_ql ? rows - j : 0, j));
      v(is_ql ? rows - 1 - j : j, j) = 1;
      if (p.tau[index_of(j)] == T(0)) clear(rows, &v(0, j));
    }
    kernels.gemm({width, width, rows, T(1), v.adjoint(), v.plain(), T(0), gram});
    for (int64_t j = 0; j < width; ++j) {
      const T tau = p.tau[index_of(j)];
      gram(j, j) = tau == T(0) ? T(1) : T(1) / tau;
    }
    copy_matrix(rows, width, v, y);
    kernels.triangular(
        {true, false, adjoint, false, rows, width, T(1), adjoint ? gram.plain() : gram.adjoint(), y});
  }

  void apply_block(int64_t place, int64_t rows, int64_t width, bool left, int64_t breadth, Matrix<T> c,
                   T* products) const {
    const Kernels<T>& kernels = kernels_for<T>(crew_.unit);
    const Matrix<T> v = v_of(place), y = y_of(place), w{products, left ? width : breadth};
    if (left) {
      kernels.gemm({width, breadth, rows, T(1), y.adjoint(), c.plain(), T(0), w});
      kernels.gemm({rows, breadth, width, T(-1), v.plain(), w.plain(), T(1), c});
    } else {
      kernels.gemm({breadth, width, rows, T(1), c.plain(), v.plain(), T(0), w});
      kernels.gemm({breadth, rows, width, T(-1), w.plain(), y.adjoint(), T(1), c});
    }
  }

  Crew crew_;
  int64_t width_, together_;
  OwnMatrix<T> blocks_, grams_;
  Buffer<T> products_;
};

}  // namespace shunt::native
