#include "backends/gpu/tiling.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace shunt::gpu {
namespace {

// Copies overlap with computing only if there are several tiles a side. Below this edge, a tile's work is
// shorter than the calls that start it.
constexpr int64_t wanted_tiles_a_side = 4;
constexpr int64_t least_useful_edge = 512;

constexpr int64_t ceil_divide(int64_t a, int64_t b) { return (a + b - 1) / b; }

bool is_triangular(const Call& call) { return call.diag != 0; }
bool is_update(const Call& call) { return call.uplo != 0 && call.side == 0; }
int64_t products_in_update(const Call& call) { return call.operation().args.has(Arg::b) ? 2 : 1; }

char adjoint_letter(const Call& call) {
  return call.is(op::hemm) || op::is_hermitian_update(call) ? 'C' : 'T';
}

}  // namespace

Range Tiling::Axis::operator[](int64_t index) const {
  return {index * edge, std::min((index + 1) * edge, length)};
}

Tiling::Tiling(const Call& call, int64_t tile_bytes, int64_t cache_bytes)
    : call_(call), gemm_(find_routine(op::gemm, call.precision())) {
  const int64_t bytes = element_bytes(call.precision());
  const int64_t m = is_update(call) ? call.n : call.m;
  const int64_t k = call.side != 0 ? op::side_order(call) : call.k;
  const int64_t wanted = std::max(std::max({m, call.n, k}) / wanted_tiles_a_side, least_useful_edge);
  const int64_t tile_elements = tile_bytes / bytes;
  int64_t edge = std::min(wanted, static_cast<int64_t>(std::sqrt(tile_elements)));
  const int64_t grain = edge >= least_useful_edge ? 128 : 8;
  edge -= edge % grain;
  // Beside two short sizes, tiles are longer. Equal sizes are cut alike, which puts tiles on the diagonals.
  const auto cut = [&](int64_t length, int64_t other, int64_t third) {
    const int64_t longest = edge * edge / std::min(std::max(other, third), edge) / grain * grain;
    const int64_t even = ceil_divide(ceil_divide(length, ceil_divide(length, longest)), grain) * grain;
    return Axis{length, even, ceil_divide(length, even)};
  };
  rows_ = cut(m, call.n, k);
  columns_ = cut(call.n, m, k);
  inner_ = cut(k, m, call.n);

  const Axis& across = call.side == 'R' ? rows_ : columns_;
  const int64_t panel_bytes = k * across.edge * bytes * (is_update(call) ? products_in_update(call) : 1);
  group_ = std::clamp<int64_t>(cache_bytes / 2 / panel_bytes, 1, across.count);

  const Signature& args = call.operation().args;
  std::memcpy(&alpha_.bytes, call.alpha, args.has(Arg::real_alpha) ? bytes / 2 : bytes);
  if (args.has(Arg::c)) std::memcpy(&beta_.bytes, call.beta, args.has(Arg::real_beta) ? bytes / 2 : bytes);
  call_.alpha = &alpha_;
  call_.beta = &beta_;
  conjugate_alpha_ = alpha_;
  if (call.is(op::her2k)) conjugate_alpha_.bytes[bytes - 1] ^= '\x80';  // the imaginary part's sign
  with_element_type(call.precision(), [&]<class T>(T) {
    const T one = 1, minus_one = -1;
    std::memcpy(&one_.bytes, &one, sizeof one);
    std::memcpy(&minus_one_.bytes, &minus_one, sizeof minus_one);
  });
}

// Whether a block of a triangular product takes its terms from the tiles before the diagonal.
bool Tiling::uses_earlier_tiles() const {
  const bool lower = (call_.uplo == 'L') == (call_.trans_a == 'N');
  return lower == (call_.side == 'L');
}

// Blocks go along A, a group at a time. The group's panels of B stay on the card meanwhile.
Tiling::Place Tiling::place_of(int64_t block) const {
  const bool right = call_.side == 'R';
  const int64_t length = (right ? columns_ : rows_).count;
  const int64_t first = block / (length * group_) * group_;
  const int64_t width = std::min(group_, (right ? rows_ : columns_).count - first);
  const int64_t within = block - first * length;
  const bool backwards = is_triangular(call_) && uses_earlier_tiles() == call_.is(op::trmm);
  const int64_t along = backwards ? length - 1 - within / width : within / width;
  const int64_t across = first + within % width;
  return right ? Place{across, along} : Place{along, across};
}

// Of a triangular product, without the one on the diagonal.
Range Tiling::terms_of(Place place) const {
  const int64_t diagonal = call_.side == 'L' ? place.row : place.column;
  return uses_earlier_tiles() ? Range{0, diagonal} : Range{diagonal + 1, inner_.count};
}

int64_t Tiling::steps(int64_t block) const {
  const Place place = place_of(block);
  if (is_triangular(call_)) return terms_of(place).size() + 1;
  if (!is_update(call_) || place.row == place.column) return inner_.count;
  return (place.row < place.column) == (call_.uplo == 'U') ? inner_.count * products_in_update(call_) : 0;
}

Call Tiling::step(int64_t block, int64_t index) const {
  const Place place = place_of(block);
  if (is_triangular(call_)) return triangular_step(place, index);
  Call step = is_update(call_)  ? update_step(place, index)
              : call_.side != 0 ? sided_step(place, index)
                                : product(call_, place, index);
  if (index > 0) step.beta = &one_;
  return step;
}

// `whole` gives the transpositions, scalars and operands of a gemm of the whole output's size.
Call Tiling::product(const Call& whole, Place place, int64_t term) const {
  Call gemm = whole;
  gemm.routine = gemm_;
  gemm.side = gemm.uplo = gemm.diag = 0;
  gemm.m = rows_.length;
  gemm.k = inner_.length;
  return slice(slice(slice(gemm, Arg::m, rows_[place.row]), Arg::n, columns_[place.column]), Arg::k,
               inner_[term]);
}

// One term of a product with the square matrix A: the call's own routine on A's diagonal, and gemm elsewhere.
Call Tiling::sided_step(Place place, int64_t term) const {
  const bool left = call_.side == 'L';
  const int64_t diagonal = left ? place.row : place.column;
  if (term == diagonal) return slice(slice(call_, Arg::m, rows_[place.row]), Arg::n, columns_[place.column]);
  const bool above = left == (diagonal < term);
  const char mirrored = above == (call_.uplo == 'U') ? 'N' : adjoint_letter(call_);
  Call whole = call_;
  whole.trans_a = is_triangular(call_) ? call_.trans_a : mirrored;
  whole.trans_b = 'N';
  if (is_triangular(call_)) whole.c = call_.b;
  if (!left) {
    std::swap(whole.a, whole.b);
    std::swap(whole.trans_a, whole.trans_b);
  }
  return product(whole, place, term);
}

// trmm multiplies in place and then adds the other terms. trsm subtracts them and then solves.
Call Tiling::triangular_step(Place place, int64_t index) const {
  const Range terms = terms_of(place);
  const int64_t diagonal = call_.side == 'L' ? place.row : place.column;
  if (call_.is(op::trmm)) {
    Call step = sided_step(place, index == 0 ? diagonal : terms.begin + index - 1);
    step.beta = &one_;
    return step;
  }
  const bool solves = index == terms.size();
  const Scalar* scale = index == 0 ? &alpha_ : &one_;
  Call step = sided_step(place, solves ? diagonal : terms.begin + index);
  step.alpha = solves ? scale : &minus_one_;
  step.beta = scale;
  return step;
}

Call Tiling::update_step(Place place, int64_t index) const {
  if (place.row == place.column) return slice(slice(call_, Arg::n, rows_[place.row]), Arg::k, inner_[index]);
  const int64_t products = products_in_update(call_);
  const bool plain = call_.trans_a == 'N';
  Call whole = call_;
  whole.trans_a = plain ? 'N' : adjoint_letter(call_);
  whole.trans_b = plain ? adjoint_letter(call_) : 'N';
  if (products == 1) whole.b = call_.a;
  if (index % products == 1) {
    std::swap(whole.a, whole.b);
    whole.alpha = &conjugate_alpha_;
  }
  return product(whole, place, index / products);
}

}  // namespace shunt::gpu
