// What the spare routines share: views of their operands, flags, and the report of a bad argument.
#pragma once

#include <complex>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <type_traits>

extern "C" void xerbla_(const char* routine, const int* argument, size_t routine_length);

namespace shunt::spare {

using Complex = std::complex<float>;
using DoubleComplex = std::complex<double>;

// Fortran passes scalars by address, which is what a reference is to the ABI.
using Int = const int&;
using Flag = const char&;

// A BLAS vector, which a negative increment walks from its far end.
template <class T>
class Vector {
 public:
  Vector(T* data, int n, ptrdiff_t inc) : first_(inc < 0 && n > 0 ? data - (n - 1) * inc : data), inc_(inc) {}
  T& operator[](int i) const { return first_[i * inc_]; }

 private:
  T* first_;
  ptrdiff_t inc_;
};

// A column-major matrix.
template <class T>
class Matrix {
 public:
  Matrix(T* data, ptrdiff_t ld) : data_(data), ld_(ld) {}
  T& operator()(int i, int j) const { return data_[i + j * ld_]; }

 private:
  T* data_;
  ptrdiff_t ld_;
};

template <class T>
T conjugate(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return x;
  } else {
    return std::conj(x);
  }
}

// factor * x. A factor of 0 hides a NaN in x, and one of 1 leaves an infinite complex x as it is.
template <class T>
T scaled(T factor, const T& x) {
  if (factor == T{0}) return T{0};
  return factor == T{1} ? x : factor * x;
}

// Flags are held as capital letters. CBLAS's numbers map to the same letters, or to '?'.
constexpr char capital(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }
constexpr char order_letter(int order) { return order == 101 ? 'R' : order == 102 ? 'C' : '?'; }
constexpr char trans_letter(int trans) { return trans >= 111 && trans <= 114 ? "NTCR"[trans - 111] : '?'; }

// OpenBLAS adds 'R', to conjugate without transposing, to the standard's three.
constexpr bool transposes(char trans) { return trans == 'T' || trans == 'C'; }
constexpr bool conjugates(char trans) { return trans == 'R' || trans == 'C'; }
constexpr bool is_trans(char trans) { return trans == 'N' || transposes(trans) || conjugates(trans); }
constexpr bool is_order(char order) { return order == 'R' || order == 'C'; }
constexpr bool is_uplo(char uplo) { return uplo == 'U' || uplo == 'L'; }

// Element (i, j) of op(A).
template <class T>
T element_of(char trans, Matrix<const T> a, int i, int j) {
  const T value = transposes(trans) ? a(j, i) : a(i, j);
  return conjugates(trans) ? conjugate(value) : value;
}

struct Requirement {
  int argument;
  bool holds;
};

// Reports the first requirement that fails. `xerbla_` may throw or jump, so a caller owns nothing yet.
inline bool accepted(const char* routine, std::initializer_list<Requirement> requirements) {
  for (const auto& [argument, holds] : requirements) {
    if (holds) continue;
    xerbla_(routine, &argument, std::strlen(routine));
    return false;
  }
  return true;
}

}  // namespace shunt::spare
