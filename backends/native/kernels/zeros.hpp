// gemm of which one operand is nearly all zeros. Programs that have only dense matrices pass diagonal ones,
// selections and transition matrices so.
#pragma once

#include "backends/native/kernels/gemm.hpp"

HWY_BEFORE_NAMESPACE();
namespace shunt::native::HWY_NAMESPACE {

// Under this in any size, looking at the operands takes as long as multiplying them.
template <class T>
inline constexpr int64_t least_side_here = std::max<int64_t>(6 * lanes<T> / parts<T>, least_sparse_side);
// At one nonzero in this many elements, the product takes half to all of the dense one's time on Zen 3.
inline constexpr int64_t elements_for_a_nonzero = 10;

inline constexpr int sparse_vectors = 8;
template <class T>
inline constexpr int64_t sparse_rows = sparse_vectors* lanes<T>;
// Of a piece of C that is transposed.
inline constexpr int64_t sparse_columns = 32;

// Samples that are spread by the plastic number. One in 32 may be nonzero.
template <class T>
HWY_NOINLINE bool has_few_in_samples(int64_t m, int64_t n, const Strided<T>& a) {
  int nonzeros = 0;
  for (int64_t sample = 1; sample <= 32; ++sample)
    nonzeros += *a.address(m * (sample * 49472 % 65536) >> 16, n * (sample * 37345 % 65536) >> 16) != T(0);
  return nonzeros <= 1;
}

// A dense matrix fails at the first element, and a triangular one by the second.
template <class T>
HWY_INLINE bool looks_sparse(int64_t m, int64_t n, const Strided<T>& a) {
  constexpr int64_t least_sampled = 2048;
  const auto is_zero = [&](int64_t i, int64_t j) { return *a.address(m * i >> 3, n * j >> 3) == T(0); };
  return is_zero(2, 6) && is_zero(6, 2) && is_zero(3, 1) && is_zero(5, 7) &&
         (m * n < least_sampled || has_few_in_samples(m, n, a));
}

// The columns of a matrix or its rows, whichever are contiguous.
template <class T>
struct Runs {
  Runs(int64_t m, int64_t n, const Strided<T>& a)
      : are_columns(a.down == 1),
        first(a.data),
        length(are_columns ? m : n),
        count(are_columns ? n : m),
        step(are_columns ? a.across : a.down) {}

  bool are_columns;
  const T* first;
  int64_t length, count, step;
};

// By the largest exponent, which raises no flag.
template <class T>
bool is_finite(const Runs<T> runs) {
  const hn::ScalableTag<int32_t> words;
  const Vec<T> infinity = splat(std::numeric_limits<RealOf<T>>::infinity());
  auto most = hn::Zero(words);
  for (int64_t index = 0; index < runs.count; ++index) {
    const auto exponents = [&](int64_t i) SHUNT_INLINED {
      return hn::BitCast(words, hn::And(load<lanes<T>>(runs.first + index * runs.step + i), infinity));
    };
    auto here = exponents(runs.length - lanes<T>);
    for (int64_t i = 0; i < runs.length - lanes<T>; i += 2 * lanes<T>)
      here = hn::Max(here, hn::Max(exponents(i), exponents(std::min(i + lanes<T>, runs.length - lanes<T>))));
    most = hn::Max(most, here);
  }
  return hn::AllFalse(Tag<T>(), hn::Eq(hn::BitCast(Tag<T>(), most), infinity));
}

// A link in the list of a column's nonzeros. The first links of an array are the heads of the lists, and
// have the last link as their `row`.
template <class T>
struct Nonzero {
  int32_t row, next;
  T value;
};
inline constexpr int32_t end_of_list = 0;

// A bit for each nonzero among up to 32 elements, at the place of its real part. A whole vector ends at
// `run + count`.
template <class T>
HWY_INLINE uint64_t nonzero_bits(const T* run, int64_t count) {
  const auto zeros_at = [&](int64_t i) SHUNT_INLINED {
    uint8_t bytes[8] = {};
    hn::StoreMaskBits(Tag<T>(), hn::Eq(load<lanes<T>>(run + i), zeros<T>()), bytes);
    return std::bit_cast<uint64_t>(bytes);
  };
  const int64_t odd = static_cast<uint64_t>(count - 1) % lanes<T> + 1;
  uint64_t bits = ~uint64_t{0} << odd * parts<T> | zeros_at(count - lanes<T>) >> (lanes<T> - odd) * parts<T>;
  for (int64_t i = count - odd - lanes<T>; i >= 0; i -= lanes<T>)
    bits = bits << lanes<T> * parts<T> | zeros_at(i);
  return parts<T> == 1 ? ~bits : ~(bits & bits >> 1) & 0x5555555555555555;
}

// False as soon as they are too many. A row or a column may be full, as in a companion matrix.
template <class T>
HWY_NOINLINE bool list_nonzeros(const Runs<T> runs, bool conjugates, Nonzero<T>* links, int64_t room) {
  constexpr int64_t most_at_once = 32;
  int32_t used = runs.are_columns ? runs.count : runs.length;
  for (int32_t j = 0; j < used; ++j) links[j].row = j, links[j].next = end_of_list;
  const int64_t slack = used + 2 * runs.length;
  for (int64_t index = 0; index < runs.count; ++index) {
    if (used + runs.length > room || (used - slack) * elements_for_a_nonzero > index * runs.length)
      return false;
    const T* run = runs.first + index * runs.step;
    for (int64_t begin = 0; begin < runs.length; begin += most_at_once) {
      for (uint64_t bits = nonzero_bits(run + begin, std::min(runs.length - begin, most_at_once)); bits != 0;
           bits &= bits - 1, ++used) {
        const int64_t i = begin + std::countr_zero(bits) / parts<T>;
        links[used] = {static_cast<int32_t>(runs.are_columns ? i : index), end_of_list,
                       conjugate(run[i], conjugates)};
        links[std::exchange(links[runs.are_columns ? index : i].row, used)].next = used;
      }
    }
  }
  return true;
}

// Up to `sparse_rows` rows of C, from an A that is stored by columns and B's lists. Terms are added in the
// order of the dense kernel.
template <class T, int vectors>
void multiply_by_lists(const Product<T>& given, const Nonzero<T>* heads, const Nonzero<T>* links) {
  const Product<T> p = given;
  const auto rows = Rows<T, vectors, lanes<T>>::of(p.m);
  for (int64_t j = 0; j < p.n; ++j) {
    const int64_t begin = p.uplo == 'L' ? std::max<int64_t>(j - p.diagonal, 0) : 0;
    const int64_t end = p.uplo == 'U' ? std::min(j - p.diagonal + 1, p.m) : p.m;
    if (begin >= end) continue;
    Tile<Rows<T, vectors, lanes<T>>, 1> tile;
    SHUNT_UNROLLED
    for (int v = 0; v < vectors; ++v) tile.at[0][v] = zeros<T>();
    for (int32_t at = heads[j].next; at != end_of_list; at = links[at].next) {
      const auto factor = Multiplier<T>::by(links[at].value, p.a.conjugated);
      const T* column = p.a.data + links[at].row * p.a.across;
      SHUNT_UNROLLED
      for (int v = 0; v < vectors; ++v)
        tile.at[0][v] = factor.times_plus(load<lanes<T>>(column + rows.offset(v)), tile.at[0][v]);
    }
    const bool is_whole = end - begin == p.m;
    Room<T, sparse_rows<T>> terms;
    tile.update(rows, p.alpha, is_whole ? p.beta : T(0), {is_whole ? &p.c(0, j) : terms.data(), 0});
    if (!is_whole)
      merge_triangle(p.uplo == 'L', j - p.diagonal, p.m, 1, terms.data(), p.beta, p.c.from(0, j));
  }
}

template <class T, size_t... I>
constexpr auto make_list_kernels(std::index_sequence<I...>) {
  return std::array{&multiply_by_lists<T, I + 1>...};
}

// For a B that looks sparse. With `transposes`, C holds the transpose of the product. False, with nothing
// changed, if B has too many nonzeros, or A an infinity or a NaN, which its zeros have to spread.
template <class T>
HWY_NOINLINE bool gemm_by_nonzeros(const Product<T>& p, bool transposes) {
  constexpr int64_t link_bytes = sizeof(Nonzero<T>);
  const int64_t panels = (p.m - 1) / sparse_rows<T> + 1, height = (p.m - 1) / panels + 1;
  const int64_t panel_size = p.a.down == 1 ? 0 : height * p.k;
  const int64_t piece_size = transposes ? height * std::min(p.n, sparse_columns) : 0;
  const int64_t copied_bytes = (panel_size + piece_size) * static_cast<int64_t>(sizeof(T));
  const int64_t most_links = p.k * p.n / elements_for_a_nonzero + 4 * std::max(p.k, p.n);
  Scratch scratch(copied_bytes + most_links * link_bytes);
  const int64_t room = (scratch.size<std::byte>() - copied_bytes) / link_bytes;
  if (room < p.n) return false;
  T *const panel = scratch.data<T>(), *const piece = panel + panel_size;
  auto* const links = reinterpret_cast<Nonzero<T>*>(piece + piece_size);
  if (!list_nonzeros<T>({p.k, p.n, p.b}, p.b.conjugated, links, room) || !is_finite<T>({p.m, p.k, p.a}))
    return false;

  static constexpr auto kernels = make_list_kernels<T>(std::make_index_sequence<sparse_vectors>{});
  for (int64_t first = 0, left = panels; left > 0; --left) {
    Product<T> part = p.rows(first, (p.m - first) / left);
    const auto kernel = kernels[(part.m - 1) / lanes<T>];
    if (p.a.down != 1) {
      transpose<T>(part.m, p.k, part.a.data, p.a.down, {panel, part.m});
      part.a = {panel, 1, part.m, p.a.conjugated};
    }
    if (!transposes) kernel(part, links, links);
    for (int64_t j = 0; transposes && j < p.n; j += sparse_columns) {
      part.n = std::min(sparse_columns, p.n - j);
      part.c = {piece, part.m};
      if (p.beta != T(0)) transpose<T>(part.m, part.n, &p.c(j, first), p.c.ld, part.c);
      kernel(part, links + j, links);
      transpose<T>(part.n, part.m, piece, part.m, p.c.from(j, first));
    }
    first += part.m;
  }
  return true;
}

template <class T>
bool sparse_gemm(const Product<T>& p) {
  if (std::min({p.m, p.n, p.k}) < least_side_here<T>) return false;
  if (looks_sparse(p.k, p.n, p.b) && gemm_by_nonzeros(p, false)) return true;
  return p.uplo == 0 && looks_sparse(p.m, p.k, p.a) &&
         gemm_by_nonzeros<T>({p.n, p.m, p.k, p.alpha, p.b.transposed(), p.a.transposed(), p.beta, p.c}, true);
}

}  // namespace shunt::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
