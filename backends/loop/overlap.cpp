#include "backends/loop/overlap.hpp"

#include <algorithm>
#include <new>
#include <vector>

namespace shunt::loop {
namespace {

uint64_t magnitude(int64_t value) { return value < 0 ? -static_cast<uint64_t>(value) : value; }

bool ranges_overlap(const Footprint& one, const Footprint& other) {
  return one.low < other.high && other.low < one.high;
}

// Whether, taken modulo `pitch`, their addresses fall into two separate arcs.
bool are_apart_modulo(uint64_t pitch, const Footprint& low, const Footprint& high) {
  if (pitch == 0) return false;
  const auto arc = [pitch](const Footprint& each) {
    return each.bytes + (each.stride[0] % pitch != 0 ? each.reach[0] : 0) +
           (each.stride[1] % pitch != 0 ? each.reach[1] : 0);
  };
  const uint64_t offset = (high.low - low.low) % pitch;
  return arc(low) <= offset && arc(high) <= pitch - offset;
}

bool overlaps_itself(const View& view, const Footprint& footprint) {
  const auto is_nested = [&](int inner, int outer) {
    return (view.extent[inner] == 1 || footprint.stride[inner] >= footprint.bytes) &&
           (view.extent[outer] == 1 || footprint.stride[outer] >= footprint.reach[inner] + footprint.bytes);
  };
  return !is_nested(0, 1) && !is_nested(1, 0);
}

// The memory of a view or of a table.
struct Area {
  Footprint whole;  // for uneven lines, that of the lowest, with the `high` of the highest
  bool is_written;
  uint32_t first_line, line_count;  // uneven lines, in the list of all; none for an even area
};

class Areas {
 public:
  // `by_lines` takes a table's lines one by one even where they are evenly spaced.
  explicit Areas(bool by_lines) : by_lines_(by_lines) {}

  // False if the view cannot be told, or is written and overlaps itself.
  bool add(const View& view, Role role, Part part) {
    return view.table == nullptr ? add_even(view, role) : add_with_table(view, role, part);
  }

  bool lie_apart() const {
    for (int i = 1; i < count_; ++i) {
      for (int j = 0; j < i; ++j) {
        const Area &one = areas_[i], &other = areas_[j];
        if ((one.is_written || other.is_written) && ranges_overlap(one.whole, other.whole) &&
            meet(one, other))
          return false;
      }
    }
    return true;
  }

 private:
  bool add_even(const View& view, Role role) {
    Area& area = areas_[count_++];
    area.is_written = role.use == Use::written;
    area.line_count = 0;
    return find_footprint(view, role.element_bytes, area.whole) &&
           !(area.is_written && overlaps_itself(view, area.whole));
  }

  [[gnu::noinline]] bool add_with_table(const View& view, Role role, Part part) {
    if (view.extent[0] < 1 || view.extent[1] < 1) return false;
    const int axis = table_axis(view);
    const auto [begin, end] = lines_of(view, axis, part);
    if (begin == end) return true;
    const View table{static_cast<intptr_t>(reinterpret_cast<uintptr_t>(view.table) +
                                           begin * static_cast<uintptr_t>(view.table_stride[axis])),
                     {end - begin, 1},
                     {view.table_stride[axis], 0},
                     nullptr,
                     {}};
    if (end - begin > INT32_MAX || !add_even(table, {Use::read, sizeof(void*)})) return false;
    View plain = without_table(view, part);
    if (plain.table != nullptr || by_lines_) return add_uneven(view, role, {begin, end});
    plain.base = static_cast<intptr_t>(line_at(plain, axis, begin));
    plain.extent[axis] = end - begin;
    return add_even(plain, role);
  }

  bool add_uneven(const View& view, Role role, Interval lines) {
    const int axis = table_axis(view);
    View line{static_cast<intptr_t>(line_at(view, axis, lines.begin)),
              {view.extent[1 - axis], 1},
              {view.stride[1 - axis], 0},
              nullptr,
              {}};
    if (!add_even(line, role)) return false;
    Area& area = areas_[count_ - 1];
    area.first_line = lows_.size();
    area.line_count = lines.end - lines.begin;
    for (int64_t i = lines.begin; i < lines.end; ++i) {
      line.base = static_cast<intptr_t>(line_at(view, axis, i));
      if (!find_footprint(line, role.element_bytes, area.whole)) return false;
      lows_.push_back(area.whole.low);
    }
    const std::span lows = std::span(lows_).subspan(area.first_line);
    if (!std::ranges::is_sorted(lows)) std::ranges::sort(lows);
    const uint64_t length = length_of(area);
    area.whole.low = lows.front();
    area.whole.high = lows.back() + length;
    const auto are_too_close = [length](uintptr_t low, uintptr_t next) { return next - low < length; };
    return !area.is_written || std::ranges::adjacent_find(lows, are_too_close) == lows.end();
  }

  static uint64_t length_of(const Area& uneven) { return uneven.whole.reach[0] + uneven.whole.bytes; }

  // Whether `test` holds for any of an area's lines that reach into the range of `other`.
  template <class Test>
  bool any_line(const Area& area, const Footprint& other, Test test) const {
    if (area.line_count == 0) return test(area.whole);
    const std::span lows = std::span(lows_).subspan(area.first_line, area.line_count);
    const uint64_t length = length_of(area);
    Footprint line = area.whole;
    for (auto low =
             std::ranges::partition_point(lows, [&](uintptr_t each) { return each + length <= other.low; });
         low != lows.end() && *low < other.high; ++low) {
      line.low = *low;
      line.high = *low + length;
      if (test(line)) return true;
    }
    return false;
  }

  [[gnu::noinline]] bool meet(const Area& one, const Area& other) const {
    return any_line(one, other.whole, [&](const Footprint& line) {
      return any_line(other, line,
                      [&](const Footprint& other_line) { return may_overlap(line, other_line); });
    });
  }

  std::array<Area, size_t{2} * most_views + most_further_views> areas_;
  bool by_lines_;
  int count_ = 0;
  std::vector<uintptr_t> lows_;
};

[[gnu::flatten]] bool are_apart(std::span<const View> views, const Role* roles, const Reach& reach,
                                bool by_lines) {
  Areas areas(by_lines);
  for (size_t i = 0; i < views.size(); ++i) {
    if (roles[i].use == Use::covered || (reach.unchecked >> i & 1) != 0) continue;
    const bool is_strict = (reach.strict >> i & 1) != 0;
    if (!areas.add(views[i], roles[i], {is_strict, (reach.upper >> i & 1) != 0, is_strict})) return false;
  }
  for (const View& view : reach.read_bytes) {
    if (!areas.add(view, {Use::read, 1}, {})) return false;
  }
  return areas.lie_apart();
}

}  // namespace

bool find_footprint(const View& view, uint64_t element_bytes, Footprint& footprint) {
  bool wraps = false;
  footprint.low = view.base;
  footprint.bytes = element_bytes;
  wraps |= __builtin_add_overflow(footprint.low, element_bytes, &footprint.high);
#pragma GCC unroll 2
  for (int axis = 0; axis < 2; ++axis) {
    footprint.stride[axis] = view.extent[axis] > 1 ? magnitude(view.stride[axis]) : 0;
    wraps |= view.extent[axis] < 1;
    wraps |= __builtin_mul_overflow(footprint.stride[axis], static_cast<uint64_t>(view.extent[axis]) - 1,
                                    &footprint.reach[axis]);
    wraps |= view.stride[axis] < 0
                 ? __builtin_sub_overflow(footprint.low, footprint.reach[axis], &footprint.low)
                 : __builtin_add_overflow(footprint.high, footprint.reach[axis], &footprint.high);
  }
  return !wraps;
}

bool may_overlap(const Footprint& one, const Footprint& other) {
  if (!ranges_overlap(one, other)) return false;
  const Footprint &low = one.low <= other.low ? one : other, &high = one.low <= other.low ? other : one;
  return std::ranges::none_of(std::array{one.stride[0], one.stride[1], other.stride[0], other.stride[1]},
                              [&](uint64_t pitch) { return are_apart_modulo(pitch, low, high); });
}

// A few rows of an uneven table may be evenly spaced by chance, with strides that tell nothing.
bool lie_apart(std::span<const View> views, const Role* roles, const Reach& reach) noexcept try {
  const auto has_table = [](const View& view) { return view.table != nullptr; };
  return are_apart(views, roles, reach, false) ||
         (std::ranges::any_of(views, has_table) && are_apart(views, roles, reach, true));
} catch (const std::bad_alloc&) {
  return false;
}

}  // namespace shunt::loop
