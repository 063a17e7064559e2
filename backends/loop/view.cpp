#include "backends/loop/view.hpp"

namespace shunt::loop {

View without_table(const View& view, Part part) {
  const int axis = table_axis(view);
  const auto [begin, end] = lines_of(view, axis, part);
  const uintptr_t first = begin < end ? line_at(view, axis, begin) : 0;
  const uintptr_t pitch = end - begin > 1 ? line_at(view, axis, begin + 1) - first : 0;
  uintptr_t expected = first;
  for (int64_t line = begin; line < end; ++line, expected += pitch) {
    if (line_at(view, axis, line) != expected) return view;
  }
  View plain{static_cast<intptr_t>(first - begin * pitch), view.extent, view.stride, nullptr, {}};
  plain.stride[axis] = static_cast<int64_t>(pitch);
  return plain;
}

}  // namespace shunt::loop
