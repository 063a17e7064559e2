// Typed views of the program's arrays, and the problems that the kernels take.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <cstring>

namespace shunt::native {

template <class T>
using RealOf = decltype(std::real(T{}));

// The real numbers in an element.
template <class T>
inline constexpr int parts = std::is_floating_point_v<T> ? 1 : 2;

template <class T>
constexpr T conjugate(T value, bool really = true) {
  if constexpr (parts<T> == 2) {
    if (really) return std::conj(value);
  }
  return value;
}

template <class T>
[[gnu::always_inline]] inline RealOf<T> size_of(T value) {
  return parts<T> == 1 ? std::abs(std::real(value)) : std::abs(std::real(value)) + std::abs(std::imag(value));
}

// A real factor does not multiply by its zero imaginary part, which would turn an infinity into NaN.
template <class T>
constexpr T scaled(T factor, T value) {
  return parts<T> == 1 || std::imag(factor) == 0 ? std::real(factor) * value : factor * value;
}

// The program's scalars may be aligned to 4 bytes only.
template <class T>
[[gnu::always_inline]] inline T scalar(const void* address) {
  T value;
  std::memcpy(static_cast<void*>(&value), address, sizeof value);
  return value;
}

// `data` is the first element, even if the step is negative.
template <class T>
struct Vector {
  T* data;
  int64_t step;

  T& operator[](int64_t i) const { return data[i * step]; }
  Vector from(int64_t i) const { return {data + i * step, step}; }
};

// A matrix that is only read, perhaps transposed, reversed or conjugated.
template <class T>
struct Strided {
  const T* data;
  int64_t down, across;
  bool conjugated = false;

  const T* address(int64_t i, int64_t j) const { return data + i * down + j * across; }
  T operator()(int64_t i, int64_t j) const { return conjugate(*address(i, j), conjugated); }
  Strided from(int64_t i, int64_t j) const { return {address(i, j), down, across, conjugated}; }
  Strided transposed() const { return {data, across, down, conjugated}; }
  Strided adjoint() const { return {data, across, down, parts<T> == 2 && !conjugated}; }
};

template <class T>
struct Matrix {
  T* data;
  int64_t ld;

  T& operator()(int64_t i, int64_t j) const { return data[i + j * ld]; }
  Matrix from(int64_t i, int64_t j) const { return {&(*this)(i, j), ld}; }
  Strided<T> plain() const { return {data, 1, ld}; }
  Strided<T> adjoint() const { return plain().adjoint(); }
  Strided<T> as(char trans) const {
    return trans == 'N' ? plain() : trans == 'T' ? plain().transposed() : adjoint();
  }
};

// One triangle of a square matrix, in full storage or, where `ld` is 0, packed.
template <class T>
struct Triangle {
  T* data;
  int64_t order, ld;
  bool upper;

  // Element (i, j) is column(j)[i].
  T* column(int64_t j) const {
    return data + (ld != 0 ? j * ld : j * (upper ? j + 1 : 2 * order - j - 1) / 2);
  }
};

// C = alpha A B + beta C, with A m by k. One stride of A is 1, and one of B. A beta of 0 overwrites C.
template <class T>
struct Product {
  int64_t m, n, k;
  T alpha;
  Strided<T> a, b;
  T beta;
  Matrix<T> c;
  char uplo = 0;         // 'U' or 'L' to touch only that triangle of C
  int64_t diagonal = 0;  // j - i of the elements on that triangle's edge

  Product rows(int64_t first, int64_t count) const {
    return {count, n, k, alpha, a.from(first, 0), b, beta, c.from(first, 0), uplo, diagonal + first};
  }
  Product columns(int64_t first, int64_t count) const {
    return {m, count, k, alpha, a, b.from(0, first), beta, c.from(0, first), uplo, diagonal - first};
  }
  // Later terms add to what the first ones left.
  Product terms(int64_t first, int64_t count) const {
    return {m, n,    count,   alpha, a.from(0, first), b.from(first, 0), first == 0 ? beta : T(1),
            c, uplo, diagonal};
  }
};

// B = alpha A B or alpha B A, with B m by n, or the same with the inverse of A. `upper` describes the view.
template <class T>
struct Triangular {
  bool inverse, left, upper, unit;
  int64_t m, n;
  T alpha;
  Strided<T> a;
  Matrix<T> b;

  int64_t order() const { return left ? m : n; }
  // The columns or rows of B that do not depend on each other.
  int64_t systems() const { return left ? n : m; }
  Triangular some_systems(int64_t first, int64_t count) const {
    return {inverse,
            left,
            upper,
            unit,
            left ? m : count,
            left ? count : n,
            alpha,
            a,
            left ? b.from(0, first) : b.from(first, 0)};
  }
};

// Where a recursive algorithm cuts a size: near the middle, at whole vectors if there is room.
constexpr int64_t halve(int64_t size) {
  const int64_t grain = size >= 96 ? 48 : size > 32 ? 16 : size > 8 ? 8 : size > 4 ? 4 : 1;
  return (size / 2 + grain / 2) / grain * grain;
}

}  // namespace shunt::native
