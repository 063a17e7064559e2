// BLAS level 2 on general matrices: gemv and ger.
#pragma once

#include "backends/native/kernels/tile.hpp"

HWY_BEFORE_NAMESPACE();
namespace shunt::native::HWY_NAMESPACE {

// The vector that runs along the columns is taken in pieces that stay in the L1 cache.
template <class T>
inline constexpr int64_t piece_length = (16 << 10) / sizeof(T);

// Calls `visit(first, length, piece)` with each piece of `vector` contiguous. It may write a piece unless
// `Element` is const.
template <class Element, class Visit>
HWY_INLINE void in_pieces(int64_t length, Vector<Element> vector, Visit visit) {
  using T = std::remove_const_t<Element>;
  Room<T, piece_length<T>> room;
  for (int64_t first = 0; first < length; first += piece_length<T>) {
    const int64_t count = std::min(piece_length<T>, length - first);
    const bool gathers = vector.step != 1;
    for (int64_t i = 0; gathers && i < count; ++i) room.data()[i] = vector[first + i];
    visit(first, count, gathers ? room.data() : &vector[first]);
    if constexpr (!std::is_const_v<Element>) {
      for (int64_t i = 0; gathers && i < count; ++i) vector[first + i] = room.data()[i];
    }
  }
}

template <class T>
HWY_NOINLINE void gemv_by_columns(int64_t m, int64_t n, T alpha, const Strided<T> a, Vector<const T> x,
                                  T beta, Vector<T> y) {
  in_pieces(m, y, [&](int64_t first, int64_t length, T* piece) SHUNT_INLINED {
    if (beta != T(1)) apply_beta(length, beta, piece);
    in_steps<most_columns<T>>(n, [&]<int count>(int64_t j) SHUNT_INLINED {
      std::array<T, count> factors;
      SHUNT_UNROLLED
      for (int g = 0; g < count; ++g) factors[g] = alpha * x[j + g];
      add_columns(length, columns_from<count>(a.address(first, j), a.across), factors, piece, a.conjugated);
    });
  });
}

template <class T>
HWY_NOINLINE void gemv_by_rows(int64_t m, int64_t n, T alpha, const Strided<T> a, Vector<const T> x, T beta,
                               Vector<T> y) {
  in_pieces(n, x, [&](int64_t first, int64_t length, const T* piece) SHUNT_INLINED {
    in_steps<most_columns<T>>(m, [&]<int count>(int64_t i) SHUNT_INLINED {
      const auto sums =
          dot_columns(length, columns_from<count>(a.address(i, first), a.down), piece, a.conjugated);
      constexpr int width = std::min(count, block_length<T>);
      if (y.step == 1 && (parts<T> == 1 || std::imag(beta) == 0)) {
        const auto by_alpha = Multiplier<T>::by(alpha);
        SHUNT_UNROLLED
        for (int g = 0; g < count; g += width) {
          Vec<T> some = by_alpha.times(load<width>(&sums[g]));
          if (beta != T(0)) some = hn::MulAdd(splat(std::real(beta)), load<width>(y.data + i + g), some);
          store<width>(some, y.data + i + g);
        }
      } else {
        for (int g = 0; g < count; ++g) y[i + g] = plus_scaled(alpha * sums[g], beta, y[i + g]);
      }
    });
    beta = 1;
  });
}

// A y of up to this many vectors stays in registers.
template <class T>
inline constexpr int short_vectors = 8 / parts<T>;

template <class AnyRows, class T = typename AnyRows::Element>
void gemv_in_registers(int64_t m, int64_t n, T alpha, const Strided<T>& a, Vector<const T> x, T beta, T* y) {
  constexpr int count = AnyRows::vectors, chains = count <= 2 ? 4 : count <= 4 ? 2 : 1;
  const auto rows = AnyRows::of(m);
  Tile<AnyRows, 1> sums[chains];
  SHUNT_UNROLLED
  for (int g = 0; g < chains; ++g) {
    SHUNT_UNROLLED
    for (int v = 0; v < count; ++v) sums[g].at[0][v] = zeros<T>();
  }
  const T* source = a.data;
  in_steps<chains>(n, [&]<int columns>(int64_t) SHUNT_INLINED {
    SHUNT_UNROLLED
    for (int g = 0; g < columns; ++g, source += a.across, x = x.from(1)) {
      const auto factor = Multiplier<T>::by(x[0], a.conjugated);
      typename AnyRows::Column column;
      rows.read(source, column);
      SHUNT_UNROLLED
      for (int v = 0; v < count; ++v) sums[g].at[0][v] = factor.times_plus(column[v], sums[g].at[0][v]);
    }
  });
  SHUNT_UNROLLED
  for (int g = chains - 1; g > 0; --g) {
    SHUNT_UNROLLED
    for (int v = 0; v < count; ++v) sums[g / 2].at[0][v] = hn::Add(sums[g / 2].at[0][v], sums[g].at[0][v]);
  }
  sums[0].update(rows, alpha, beta, {y, 0});
}

template <class T, size_t... I>
constexpr auto make_short_gemv_kernels(std::index_sequence<I...>) {
  return std::array{&gemv_in_registers<RowsOfKind<T, I>>...};
}

template <class T>
void gemv(int64_t m, int64_t n, T alpha, const Strided<T>& a, Vector<const T> x, T beta, Vector<T> y) {
  static constexpr auto kernels =
      make_short_gemv_kernels<T>(std::make_index_sequence<narrow_kinds<T> + short_vectors<T>>{});
  if (m == 0 || n == 0) return;
  if (a.down != 1 || (m == 1 && a.across == 1)) return gemv_by_rows(m, n, alpha, a, x, beta, y);
  if (m > short_vectors<T> * lanes<T> || y.step != 1) return gemv_by_columns(m, n, alpha, a, x, beta, y);
  kernels[kind_of<T>(m)](m, n, alpha, a, x, beta, y.data);
}

template <class T>
void ger(int64_t m, int64_t n, T alpha, Vector<const T> x, Vector<const T> y, bool conjugates, Matrix<T> a) {
  in_pieces(m, x, [&](int64_t first, int64_t length, const T* piece) SHUNT_INLINED {
    for (int64_t j = 0; j < n; ++j)
      add_columns<T, 1>(length, {piece}, {alpha * conjugate(y[j], conjugates)}, &a(first, j));
  });
}

}  // namespace shunt::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
