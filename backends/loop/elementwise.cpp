#include "backends/loop/elementwise.hpp"

#include <cstdlib>

namespace shunt::loop {
namespace {

// Lines behind a table may be aligned to nothing.
template <class T, class Combine>
[[gnu::always_inline]] inline void combine_at(uintptr_t to, uintptr_t from, Combine combine) {
  T target, source;
  std::memcpy(static_cast<void*>(&target), reinterpret_cast<const void*>(to), sizeof(T));
  std::memcpy(static_cast<void*>(&source), reinterpret_cast<const void*>(from), sizeof(T));
  target = combine(target, source);
  std::memcpy(reinterpret_cast<void*>(to), &target, sizeof(T));
}

// Lines follow a table, or else run the way in which the target's elements are closest.
int outer_axis(const View& to, const View& from) {
  if (to.table != nullptr || from.table != nullptr) return table_axis(to.table != nullptr ? to : from);
  return to.extent[1] > 1 && (to.extent[0] == 1 || std::abs(to.stride[1]) < std::abs(to.stride[0])) ? 0 : 1;
}

// to = combine(to, from)
template <class Combine>
void combine_elements(Precision precision, const View& to, const View& from, Part part, Combine combine) {
  const int outer = outer_axis(to, from), inner = 1 - outer;
  const bool starts_at_diagonal = part.is_triangle && part.is_upper == (outer == 0);
  const bool ends_at_diagonal = part.is_triangle && !starts_at_diagonal;
  const int64_t gap = part.is_strict ? 1 : 0, to_step = to.stride[inner], from_step = from.stride[inner];
  with_element_type(precision, [&]<class T>(T) {
    for (auto [line, last] = lines_of(to, outer, part); line < last; ++line) {
      const int64_t begin = starts_at_diagonal ? line + gap : 0;
      const int64_t end = ends_at_diagonal ? line + 1 - gap : to.extent[inner];
      const uintptr_t target = line_at(to, outer, line), source = line_at(from, outer, line);
      if (to_step == sizeof(T) && from_step == sizeof(T)) {
#pragma omp simd
        for (int64_t i = begin; i < end; ++i)
          combine_at<T>(target + i * sizeof(T), source + i * sizeof(T), combine);
      } else {
        for (int64_t i = begin; i < end; ++i)
          combine_at<T>(target + i * to_step, source + i * from_step, combine);
      }
    }
  });
}

}  // namespace

void copy_elements(Precision precision, const View& to, const View& from, Part part) {
  combine_elements(precision, to, from, part, [](auto /*target*/, auto source) { return source; });
}

void add_elements(Precision precision, const View& to, const View& from, Part part) {
  combine_elements(precision, to, from, part, [](auto target, auto source) { return target + source; });
}

void scale_elements(Precision precision, const View& view, double factor, Part part) {
  combine_elements(precision, view, view, part, [factor]<class T>(T target, T /*source*/) {
    return target * static_cast<decltype(std::real(target))>(factor);
  });
}

void clear_elements(Precision precision, const View& view, Part part) {
  combine_elements(precision, view, view, part, []<class T>(T /*target*/, T /*source*/) { return T{}; });
}

}  // namespace shunt::loop
