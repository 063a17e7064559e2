// The arrays that a stage allocates, and plain copies into them.
#pragma once

#include <memory>

#include "backends/native/operands.hpp"

namespace shunt::native {

// Uninitialised elements that start a cache line. It throws std::bad_alloc, so a stage makes all its buffers
// before it changes anything.
template <class T>
class Buffer {
 public:
  // Aligning by hand takes a third of the time of an aligned allocation, which small orders notice.
  explicit Buffer(int64_t count) {
    if (count > most_bytes / static_cast<int64_t>(sizeof(T))) throw std::bad_alloc();
    if (count > 0) bytes_.reset(new std::byte[count * sizeof(T) + 64]);
  }

  T* data() const {
    return reinterpret_cast<T*>(bytes_.get() + -reinterpret_cast<uintptr_t>(bytes_.get()) % 64);
  }
  T& operator[](int64_t i) const { return data()[i]; }

 private:
  // Linux grants memory that it lacks, and kills the program later. The host works in the caller's arrays.
  static constexpr int64_t most_bytes = int64_t{1} << 30;

  std::unique_ptr<std::byte[]> bytes_;
};

// An odd number of cache lines, so that neighbouring columns fall in different sets.
template <class T>
constexpr int64_t padded_rows(int64_t rows) {
  constexpr int64_t line = 64 / sizeof(T);
  return (((rows + line - 1) / line) | 1) * line;
}

template <class T>
class OwnMatrix : Buffer<T>, public Matrix<T> {
 public:
  OwnMatrix(int64_t rows, int64_t columns)
      : Buffer<T>(padded_rows<T>(rows) * columns), Matrix<T>{Buffer<T>::data(), padded_rows<T>(rows)} {}

  using Matrix<T>::data;
};

template <class T>
void copy_matrix(int64_t m, int64_t n, Matrix<T> from, Matrix<T> to) {
  for (int64_t j = 0; j < n; ++j) std::copy_n(&from(0, j), m, &to(0, j));
}

template <class T>
void clear(int64_t count, T* elements) {
  std::memset(static_cast<void*>(elements), 0, count * sizeof(T));
}

template <class T>
void set_identity(int64_t n, Matrix<T> a) {
  for (int64_t j = 0; j < n; ++j) clear(n, &a(0, j)), a(j, j) = 1;
}

}  // namespace shunt::native
