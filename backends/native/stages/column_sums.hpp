// The pass over the trailing matrix that each step of a reduction makes. It is bound by the caches.
#pragma once

#include "backends/native/stages/crew.hpp"

namespace shunt::native {

// Each thread keeps its columns from step to step, and adds what they give into a vector of its own.
template <class T>
class ColumnSums {
 public:
  ColumnSums(const Crew& crew, int64_t rows) : team_(crew.team<T>()), partial_(rows, crew.threads - 1) {}

  // Sets `sum`, of `rows` elements, to all that `add(columns, sum)` adds for the columns of a matrix, or of
  // its `uplo` triangle. Each part also calls `add_share(count, index, sum)`.
  template <class Add, class AddShare>
  void run(int64_t rows, int64_t columns, char uplo, T* sum, const Add& add, const AddShare& add_share) {
    const int64_t bytes = rows * columns * static_cast<int64_t>(sizeof(T)) / (uplo != 0 ? 2 : 1);
    backwards_ = !backwards_;
    int used = 1;
    team_.divide(bytes / bytes_per_ns, [&](int count, int index) {
      if (index == 0) used = count;
      T* own = index == 0 ? sum : &partial_(0, index - 1);
      clear(rows, own);
      const Range part = count == 1  ? Range{0, columns}
                         : uplo != 0 ? triangle_part(columns, uplo, count, index)
                                     : even_part(columns, count, index);
      // Going back and forth starts each pass with what the last one left in the cache.
      const int64_t step = std::max<int64_t>(chunk_bytes / static_cast<int64_t>(sizeof(T)) / rows & -8, 8);
      const int64_t chunks = (part.size() + step - 1) / step;
      for (int64_t i = 0; i < chunks; ++i) {
        const int64_t first = part.begin + (backwards_ ? chunks - 1 - i : i) * step;
        add(Range{first, std::min(first + step, part.end)}, own);
      }
      add_share(count, index, own);
    });
    const T one = 1;
    for (int index = 1; index < used; ++index) team_.kernels.axpy(rows, &one, &partial_(0, index - 1), sum);
  }

 private:
  static constexpr int64_t bytes_per_ns = 30, chunk_bytes = 24 << 10;

  Team<T> team_;
  OwnMatrix<T> partial_;
  bool backwards_ = false;
};

// y += factor A x, with all contiguous.
template <class T>
void add_product(const Kernels<T>& kernels, int64_t m, int64_t n, T factor, const Strided<T>& a, const T* x,
                 T* y) {
  kernels.gemv(m, n, factor, a, {x, 1}, T(1), {y, 1});
}

// y = A' x, with A m by n.
template <class T>
void project(const Kernels<T>& kernels, int64_t m, int64_t n, Matrix<T> a, const T* x, T* y) {
  kernels.gemv(n, m, T(1), a.adjoint(), {x, 1}, T(0), {y, 1});
}

// The reflectors in a panel of a reduction. More make each step slower, and the update after them faster.
inline constexpr int64_t widest_panel = 24;
constexpr int64_t panel_width(int64_t order) {
  return order <= 48 ? 4 : order <= 200 ? 8 : order <= 640 ? 16 : widest_panel;
}

}  // namespace shunt::native
