#include "backends/split/slice.hpp"

#include <algorithm>

namespace shunt {
namespace {

// 16 elements are whole cache lines and whole vectors in every precision. But 176 as 96 and 80 costs 9%, so
// the grain shrinks to keep the parts within 2%, or within an eighth where that would cut a vector of 4.
int64_t aligned_cut(int64_t cut, int64_t length, int parts) {
  int64_t grain = 16;
  while (grain > 1 && grain * (grain > 4 ? 32 : 4) * parts > length) grain /= 2;
  return cut >= length ? length : std::min((cut + grain / 2) & -grain, length);
}

// The least j with j * j >= square.
int64_t root_at_least(int64_t square, int64_t most) {
  int64_t low = 0;
  while (low < most) {
    const int64_t middle = (low + most) / 2;
    if (middle * middle >= square) {
      most = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

void move_operand(Operand& operand, bool is_vector, Extent whole, Extent part, Range range,
                  Precision precision) {
  if (is_vector) {
    if (part.rows == whole.rows) return;
    // With a negative increment, the last elements come first in memory.
    const int64_t skipped = operand.ld > 0 ? range.begin : range.end - whole.rows;
    operand.data = element_at(operand, 0, skipped, precision);
  } else {
    operand.data = element_at(operand, part.rows != whole.rows ? range.begin : 0,
                              part.columns != whole.columns ? range.begin : 0, precision);
  }
}

}  // namespace

Range even_part(int64_t length, int parts, int index) {
  const auto cut = [&](int i) { return aligned_cut(length * i / parts, length, parts); };
  return {cut(index), cut(index + 1)};
}

Range triangle_part(int64_t n, char uplo, int parts, int index) {
  // The first j columns of an upper triangle have the area j * j / 2. A lower one is its mirror image.
  const auto upper_cut = [&](int i) { return i == parts ? n : root_at_least(n * n / parts * i, n); };
  const auto cut = [&](int i) {
    return aligned_cut(uplo == 'U' ? upper_cut(i) : n - upper_cut(parts - i), n, parts);
  };
  return {cut(index), cut(index + 1)};
}

// An operand is indexed by `axis` in just those directions in which narrowing it changes the extent.
Call slice(const Call& call, Arg axis, Range range) {
  const Operation& operation = call.operation();
  Call part = call;
  integer_field(part, axis) = range.size();
  const Extents before = operation.extents(call);
  const Extents after = operation.extents(part);
  move_operand(part.a, false, before.a, after.a, range, call.precision());
  move_operand(part.b, operation.args.has(Arg::x), before.b, after.b, range, call.precision());
  move_operand(part.c, operation.args.has(Arg::y), before.c, after.c, range, call.precision());
  return part;
}

}  // namespace shunt
