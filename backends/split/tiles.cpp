#include "backends/split/tiles.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>

#include "backends/pool/pool.hpp"
#include "backends/routine/scalars.hpp"
#include "backends/split/admitted_tiles.hpp"
#include "backends/split/slice.hpp"
#include "backends/system/kept_errno.hpp"

namespace shunt {
namespace {

// Up to a million multiply-adds, OpenBLAS's AVX-512 kernels work in place, without packing.
constexpr int64_t strip_multiply_adds = 1'000'000;
constexpr int64_t cache_line_bytes = 64;

// At 32 bytes of multiply-adds a nanosecond, and five times that where operands are reused.
int64_t rough_tile_ns(const Call& call, int tiles) {
  const auto size = [](int64_t length) { return std::max<int64_t>(length, 1); };
  const bool reuses = call.operation().level == Level::blas3;
  const int64_t third = !reuses          ? 1
                        : call.side != 0 ? op::side_order(call)
                                         : size(call.k) * (call.m == 0 ? call.n : 1);
  return size(call.m) * size(call.n) * third / tiles * element_bytes(call.precision()) / (reuses ? 160 : 32);
}

// False if the backend turns the caller away.
template <class Tile>
bool share_tiles(const Cut& cut, int count, int64_t tile_ns, const Tile& tile) {
  if (!cut.backend.admit_thread()) return false;
  AdmittedTiles tiles(cut.backend, count);
  run_tiles(count, tile_ns, [&tiles, tile](int index) { tiles.offer(index, tile); });
  tiles.run_the_rest(tile);
  return true;
}

void run_tile(const Cut& cut, const Call& tile) {
  const int64_t length = integer_field(tile, cut.axis);
  if (!cut.strips || length == 0) return cut.backend.run_serial(tile);
  const int64_t step = strip_length(tile, cut.axis);
  for (int64_t begin = 0; begin < length; begin += step) {
    Call strip = slice(tile, cut.axis, {begin, std::min(begin + step, length)});
    if (cut.axis == Arg::k && begin > 0) strip.beta = one_of(tile.precision());
    cut.backend.run_serial(strip);
  }
}

// The program's arrays may be aligned to 4 bytes only.
template <class T>
void add_to(void* sum, const T& term) {
  T value;
  std::memcpy(&value, sum, sizeof value);
  value += term;
  std::memcpy(sum, &value, sizeof value);
}

template <class T>
void add_partial(const Call& call, Extent output, const T* partial) {
  if (call.is(op::nrm2)) {
    using Part = decltype(std::abs(T{}));
    Part& norm = *static_cast<Part*>(call.result);
    const Part other = *reinterpret_cast<const Part*>(partial);
    const KeptErrno kept;
    // hypot lets an infinity hide a NaN, which the libraries do not.
    norm = std::isnan(norm) || std::isnan(other) ? norm + other : std::hypot(norm, other);
  } else if (call.result != nullptr) {
    add_to(call.result, *partial);
  } else if (call.operation().args.has(Arg::y)) {
    const int64_t first = call.y().ld > 0 ? 0 : 1 - output.rows;
    for (int64_t i = 0; i < output.rows; ++i)
      add_to(element_at(call.y(), 0, first + i, call.precision()), partial[i]);
  } else {
    for (int64_t j = 0; j < output.columns; ++j) {
      auto* column = static_cast<char*>(element_at(call.c, 0, j, call.precision()));
      const int64_t end = call.uplo == 'U' ? j + 1 : output.rows;
      for (int64_t i = call.uplo == 'L' ? j : 0; i < end; ++i)
        add_to(column + i * sizeof(T), partial[i + j * output.rows]);
    }
  }
}

// The block of C in `rows` and `columns`, which lies wholly inside the triangle.
Call rectangle_of_update(const Call& call, const Routine* gemm, Range rows, Range columns) {
  const char transposed = op::is_hermitian_update(call) ? 'C' : 'T';
  const bool plain = call.trans_a == 'N';
  const Call whole{.routine = gemm,
                   .trans_a = plain ? 'N' : transposed,
                   .trans_b = plain ? transposed : 'N',
                   .m = call.n,
                   .n = call.n,
                   .k = call.k,
                   .alpha = call.alpha,
                   .beta = call.beta,
                   .a = call.a,
                   .b = call.a,
                   .c = call.c};
  return slice(slice(whole, Arg::m, rows), Arg::n, columns);
}

}  // namespace

int64_t strip_length(const Call& call, Arg axis) {
  Call section = call;
  integer_field(section, axis) = 1;
  const int64_t length = strip_multiply_adds / std::max<int64_t>(section.m * section.n * section.k, 1);
  // 48 is a whole number of every OpenBLAS register tile, in both directions.
  return std::max<int64_t>(length - length % (length >= 48 ? 48 : 8), 1);
}

bool is_reduction(const Call& call, Arg axis) {
  if (call.is(op::gemv)) return (axis == Arg::n) == (call.trans_a == 'N');
  return axis == Arg::k || call.operation().returns != Returns::nothing;
}

bool run_apart(const Cut& cut, const Call& call) {
  if (cut.backend.run_balanced(call, cut.axis, cut.threads)) return true;
  return share_tiles(cut, cut.threads, rough_tile_ns(call, cut.threads), [cut, call](int index) {
    const Range range = even_part(integer_field(call, cut.axis), cut.threads, index);
    if (range.size() > 0) run_tile(cut, slice(call, cut.axis, range));
  });
}

bool run_and_add(const Cut& cut, const Call& call) {
  const Precision precision = call.precision();
  const bool has_value = call.operation().returns != Returns::nothing;
  const Extent output = has_value ? Extent{1} : call.operation().extents(call).c;
  const int tiles = static_cast<int>(std::clamp<int64_t>(integer_field(call, cut.axis), 1, cut.threads));
  const int64_t partial_bytes =
      (output.rows * output.columns * element_bytes(precision) / cache_line_bytes + 1) * cache_line_bytes;
  alignas(cache_line_bytes) char nearby[1024];
  const bool fits_nearby = partial_bytes * (tiles - 1) <= static_cast<int64_t>(sizeof nearby);
  const KeptErrno kept;
  const std::unique_ptr<void, decltype(&free)> allocated(
      fits_nearby ? nullptr : std::aligned_alloc(cache_line_bytes, partial_bytes * (tiles - 1)), free);
  char* partials = fits_nearby ? nearby : static_cast<char*>(allocated.get());
  if (partials == nullptr) return false;

  // Tile 0 applies beta and writes the output itself.
  const bool has_run = share_tiles(cut, tiles, rough_tile_ns(call, tiles), [=](int index) {
    Call tile = slice(call, cut.axis, even_part(integer_field(call, cut.axis), tiles, index));
    if (index > 0 && has_value) {
      tile.result = partials + (index - 1) * partial_bytes;
    } else if (index > 0) {
      tile.beta = zero_of(precision);
      tile.c = {partials + (index - 1) * partial_bytes,
                call.operation().args.has(Arg::y) ? 1 : std::max<int64_t>(output.rows, 1)};
    }
    run_tile(cut, tile);
  });
  if (!has_run) return false;
  with_element_type(precision, [&]<class T>(T) {
    for (int i = 0; i < tiles - 1; ++i)
      add_partial(call, output, reinterpret_cast<T*>(partials + i * partial_bytes));
  });
  return true;
}

bool run_triangle(const Cut& cut, const Call& call) {
  const Routine* gemm = find_routine(op::gemm, call.precision());
  if (!cut.backend.shares(*gemm)) return false;
  // herk's scalars are real, and gemm's are not.
  alignas(16) char alpha[16] = {}, beta[16] = {};
  const int64_t scalar_bytes = element_bytes(call.precision()) / (op::is_hermitian_update(call) ? 2 : 1);
  Call update = call;
  update.alpha = std::memcpy(alpha, call.alpha, scalar_bytes);
  update.beta = std::memcpy(beta, call.beta, scalar_bytes);
  return share_tiles(cut, cut.threads, rough_tile_ns(call, 2 * cut.threads), [&](int index) {
    const Range columns = triangle_part(call.n, call.uplo, cut.threads, index);
    if (columns.size() == 0) return;
    cut.backend.run_serial(slice(call, Arg::n, columns));
    const Range rows = call.uplo == 'U' ? Range{0, columns.begin} : Range{columns.end, call.n};
    if (rows.size() > 0) cut.backend.run_serial(rectangle_of_update(update, gemm, rows, columns));
  });
}

int grid_rows(const Call& call, int threads) {
  const auto perimeter = [&](int rows) { return call.m / rows + call.n / (threads / rows); };
  int best = 1;
  for (int rows = 2; rows <= threads; ++rows) {
    if (threads % rows == 0 && perimeter(rows) < perimeter(best)) best = rows;
  }
  return best;
}

bool run_grid(const Cut& cut, const Call& call) {
  const int down = grid_rows(call, cut.threads);
  return share_tiles(cut, cut.threads, rough_tile_ns(call, cut.threads), [&](int index) {
    const Range rows = even_part(call.m, down, index % down);
    const Range columns = even_part(call.n, cut.threads / down, index / down);
    if (rows.size() > 0 && columns.size() > 0)
      cut.backend.run_serial(slice(slice(call, Arg::m, rows), Arg::n, columns));
  });
}

}  // namespace shunt
