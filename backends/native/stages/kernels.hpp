// The vector kernels of the eigenvalue and SVD stages, for one instruction set.
#pragma once

#include <span>

#include "backends/native/kernels.hpp"

namespace shunt::native {

// Steps that each transform neighbouring columns of a matrix, and then move on by one column.
struct Chain {
  enum class Kind : uint8_t {
    rotations,  // (c, s): x, y = c x + s y, c y - s x
    // On real columns (v, w, t): x, y, z less t (x + v y + w z) times 1, v and w.
    // On complex ones (c, s, s): a rotation, with the conjugate of s in y.
    bulge,
  };

  const double* numbers;
  int32_t first_column, steps;
  int8_t direction;  // 1 or -1
  Kind kind;

  static constexpr int64_t numbers_in_step(Kind kind) { return kind == Kind::rotations ? 2 : 3; }
};

// The steps from `begin` to before `end` of an implicit QR sweep over the block of `h` from `first` to
// `last`. It updates the rows from `top` and the columns up to `right`, and may rewrite, unchanged, one row
// and column past `last`.
template <class T>
struct Sweep {
  Matrix<T> h;
  int64_t first, last, begin, end, top, right;
  std::array<T, 3> start;  // the first column of the shifted matrix, or of the product of two
  double* numbers;         // gets those steps, as a bulge chain
};

// The terms of a secular equation, weight / (pole - root). A root is an offset from one pole, so that its
// distances keep their digits. Arrays are padded to `padding` with distant poles of no weight.
struct Poles {
  static constexpr int64_t padding = 8;

  int64_t count;
  // Poles i and k are (value[i] - value[k]) (addend[i] + addend[k]) apart. Addends of a half make the poles
  // the values themselves, and addends equal to the values make them their squares.
  const double *value, *addend, *weight;
};

struct Root {
  double value, addend;  // of the nearest pole
  double offset;
};

// The terms on each side of the root's own pole, and their slopes.
struct PoleSums {
  double left, left_slope, right, right_slope;
};

template <class T>
struct SpectralKernels {
  using R = RealOf<T>;

  int64_t tile_rows;  // that a chain keeps in registers
  // Conjugates the steps if asked. Each row's result depends on that row alone.
  void (*apply_chains)(int64_t rows, Matrix<T> a, std::span<const Chain> chains, bool conjugates);
  // target(i, j) = source[j + i * ld], with `target` m by n.
  void (*transpose)(int64_t m, int64_t n, const T* source, int64_t ld, Matrix<T> target);
  void (*sweep)(const Sweep<T>&);
  // A whole QZ sweep, for real numbers. The steps from the right, which keep `b` triangular, go to `numbers`.
  // False if `b` turns out to be singular.
  bool (*pencil_sweep)(const Sweep<T>&, Matrix<T> b, double* numbers);

  PoleSums (*pole_sums)(const Poles&, const Root&);
  // The weights that `some` of the poles need for `roots` to be exact, by Loewner's formula.
  void (*exact_weights)(const Poles& some, const Poles& all, const Root* roots, double* weights);
  // terms = weight / (pole - root). Returns the sum of their squares.
  double (*pole_terms)(const Poles&, const Root&, double* terms);
  // target = factor times `source`, and times `factors` unless that is null. All three are padded.
  void (*scaled_copy)(int64_t n, double factor, const double* source, const double* factors, R* target);

  int64_t sturm_width;
  // How many eigenvalues of a tridiagonal matrix are at most each of `sturm_width` points. `squares` are of
  // the off-diagonal, after a zero. No pivot is smaller than `least_pivot`.
  void (*sturm_counts)(int64_t n, const R* diagonal, const R* squares, R least_pivot, const R* points,
                       R* counts);
};

// Each unit's are defined by one compilation of kernels/spectral_table.cpp.
template <VectorUnit unit, class T>
const SpectralKernels<T>& spectral_kernels_for();

}  // namespace shunt::native
