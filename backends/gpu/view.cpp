#include "backends/gpu/view.hpp"

#include <algorithm>
#include <cstring>

namespace shunt::gpu {
namespace {

// Calls `visit(j, first, end)` with the bytes that column j uses, counted from its top.
template <class Visit>
void each_column(const View& view, Copiers& copiers, const Visit& visit) {
  copiers.divide(view.bytes(), [&](int index, int count) {
    for (int64_t j = view.columns * index / count; j < view.columns * (index + 1) / count; ++j) {
      const Range rows = view.rows_in({j, j + 1});
      visit(j, rows.begin * view.element_bytes, rows.end * view.element_bytes);
    }
  });
}

char* column_of(const View& view, int64_t j) { return view.data + j * view.ld * view.element_bytes; }

// On the high 32 bits of each number, so that any alignment will do and no flag is raised.
template <int64_t number_bytes>
bool are_finite(const char* numbers, int64_t bytes) {
  constexpr uint32_t exponent = number_bytes == 4 ? 0x7f800000 : 0x7ff00000;
  uint32_t specials = 0;
#pragma omp simd reduction(| : specials)
  for (int64_t i = 0; i < bytes / number_bytes; ++i) {
    uint32_t high = 0;
    std::memcpy(&high, numbers + (i + 1) * number_bytes - sizeof high, sizeof high);
    specials |= (high & exponent) == exponent ? 1 : 0;
  }
  return specials == 0;
}

}  // namespace

Range View::rows_in(Range range) const {
  return {uplo == 'L' ? diagonal_row + range.begin : 0, uplo == 'U' ? diagonal_row + range.end : rows};
}

View View::part(Range row_range, Range column_range) const {
  View part = *this;
  part.data = column_of(*this, column_range.begin) + row_range.begin * element_bytes;
  part.rows = row_range.size();
  part.columns = column_range.size();
  part.diagonal_row += column_range.begin - row_range.begin;
  return part;
}

View view_of(const Call& call, Arg operand) {
  const Extents extents = call.operation().extents(call);
  const auto& [data, ld] = operand == Arg::a ? call.a : operand == Arg::b ? call.b : call.c;
  const auto [rows, columns] = operand == Arg::a ? extents.a : operand == Arg::b ? extents.b : extents.c;
  View view{static_cast<char*>(data), ld, rows, columns, element_bytes(call.precision())};
  const bool is_lapack = call.operation().level == Level::lapack;
  if (call.uplo != 0 && operand == (is_lapack || call.side != 0 ? Arg::a : Arg::c)) {
    view.uplo = call.uplo;
    view.real_diagonal =
        is_complex(call.precision()) && (is_lapack || call.is(op::hemm) || op::is_hermitian_update(call));
  }
  return view;
}

void pack(const View& view, char* packed, Copiers& copiers) {
  each_column(view, copiers, [&](int64_t j, int64_t first, int64_t end) {
    char* column = packed + j * view.column_bytes();
    std::memset(column, 0, first);
    std::memcpy(column + first, column_of(view, j) + first, end - first);
    std::memset(column + end, 0, view.column_bytes() - end);
    if (!view.real_diagonal) return;
    const int64_t half = view.element_bytes / 2;
    std::memset(column + (view.diagonal_row + j) * view.element_bytes + half, 0, half);
  });
}

void unpack(const View& view, const char* packed, Copiers& copiers) {
  each_column(view, copiers, [&](int64_t j, int64_t first, int64_t end) {
    std::memcpy(column_of(view, j) + first, packed + j * view.column_bytes() + first, end - first);
  });
}

bool is_finite(const View& view, Precision precision, Copiers& copiers) {
  const auto test = is_single(precision) ? are_finite<4> : are_finite<8>;
  std::atomic<bool> finite{true};
  each_column(view, copiers, [&](int64_t j, int64_t first, int64_t end) {
    if (!test(column_of(view, j) + first, end - first)) finite = false;
  });
  return finite;
}

}  // namespace shunt::gpu
