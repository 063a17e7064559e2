#include "shim/batch/batch.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "backends/library/probe.hpp"
#include "backends/machine/cpu.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/log.hpp"
#include "shim/host/lookup.hpp"

namespace shunt {
namespace {

constexpr int32_t row_major = 101, column_major = 102;

// Places among the arguments. A stride follows its leading dimension.
enum Place : uint8_t { trans_a, trans_b, m, n, k, alpha, a, lda };
struct Places {
  uint8_t b, ldb, beta, c, ldc, count, sizes;
};
constexpr Places places_in(const GemmBatch& batch) {
  return batch.strided ? Places{9, 10, 12, 13, 14, 0, 16} : Places{8, 9, 10, 11, 12, 13, 14};
}

int64_t integer(const GemmBatch& batch, int place, int64_t index = 0) {
  const void* array = batch.arguments[place];
  return batch.wide ? static_cast<const int64_t*>(array)[index] : static_cast<const int32_t*>(array)[index];
}

// 0 for one that is not valid.
char letter(const GemmBatch& batch, int place, int64_t index) {
  if (batch.symbol.abi == Abi::cblas) {
    const uint32_t option = static_cast<const uint32_t*>(batch.arguments[place])[index] - 111;
    return option < 3 ? "NTC"[option] : '\0';
  }
  const auto upper = static_cast<char>(static_cast<const char*>(batch.arguments[place])[index] & ~0x20);
  return upper == 'N' || upper == 'T' || upper == 'C' ? upper : '\0';
}

// The place of the first bad argument in a group, or -1.
int first_bad_place(const GemmBatch& batch, int64_t index) {
  const Places places = places_in(batch);
  const auto value = [&](int place) { return integer(batch, place, index); };
  const char letter_a = letter(batch, trans_a, index), letter_b = letter(batch, trans_b, index);
  if (letter_a == 0 || letter_b == 0) return letter_a == 0 ? trans_a : trans_b;
  for (const int size : {m, n, k}) {
    if (value(size) < 0) return size;
  }
  const bool by_rows = batch.layout == row_major;
  const std::pair<int, int64_t> least_lds[] = {{lda, value((letter_a == 'N') != by_rows ? m : k)},
                                               {places.ldb, value((letter_b == 'N') != by_rows ? k : n)},
                                               {places.ldc, value(by_rows ? n : m)}};
  for (const auto& [ld, least] : least_lds) {
    if (value(ld) < std::max<int64_t>(least, 1)) return ld;
    if (batch.strided && value(ld + 1) < (ld == places.ldc ? value(ld) * value(by_rows ? m : n) : 0))
      return ld + 1;
  }
  return value(places.sizes) < 0 ? places.sizes : -1;
}

}  // namespace

void GemmBatch::read_with(bool wide_integers) {
  wide = wide_integers;
  const Places places = places_in(*this);
  arrays = {arguments[a], arguments[places.b], arguments[places.c]};
  const auto stride = [&](int ld) { return integer(*this, ld + 1) * element_bytes(precision); };
  if (strided) stride_bytes = {stride(lda), stride(places.ldb), stride(places.ldc)};
  if (layout != row_major) return;
  std::swap(arrays[0], arrays[1]);
  std::swap(stride_bytes[0], stride_bytes[1]);
}

int GemmBatch::first_bad_argument() const {
  const int first = symbol.abi == Abi::cblas ? 2 : 1;
  if (symbol.abi == Abi::cblas && layout != row_major && layout != column_major) return 1;
  const int64_t count = groups();
  if (count < 0) return first + places_in(*this).count;
  for (int64_t index = 0; index < count; ++index) {
    if (const int place = first_bad_place(*this, index); place >= 0) return first + place;
  }
  return 0;
}

int64_t GemmBatch::groups() const { return strided ? 1 : integer(*this, places_in(*this).count); }

GemmGroup GemmBatch::group(int64_t index) const {
  const Places places = places_in(*this);
  const bool by_rows = layout == row_major;
  const auto value = [&](int place) { return integer(*this, place, index); };
  const auto scalar = [&](int place) {
    return static_cast<const char*>(arguments[place]) + index * element_bytes(precision);
  };
  return {{.trans_a = letter(*this, by_rows ? trans_b : trans_a, index),
           .trans_b = letter(*this, by_rows ? trans_a : trans_b, index),
           .m = value(by_rows ? n : m),
           .n = value(by_rows ? m : n),
           .k = value(k),
           .alpha = scalar(alpha),
           .beta = scalar(places.beta),
           .a = {nullptr, value(by_rows ? places.ldb : int{lda})},
           .b = {nullptr, value(by_rows ? int{lda} : places.ldb)},
           .c = {nullptr, value(places.ldc)}},
          value(places.sizes)};
}

// The low half of a 64-bit integer serves a library with 32-bit ones.
void run_in_turn(const GemmBatch& batch, const GemmGroup& group, int64_t first, void* gemm) {
  using Any = const void*;
  const auto typed = reinterpret_cast<void (*)(Any, Any, Any, Any, Any, Any, Any, Any, Any, Any, Any, void*,
                                               Any, size_t, size_t)>(gemm);
  const Call& call = group.call;
  for (int64_t index = first; index < first + group.size; ++index) {
    const auto [left, right, product] = batch.operands(index);
    typed(&call.trans_a, &call.trans_b, &call.m, &call.n, &call.k, call.alpha, left, &call.a.ld, right,
          &call.b.ld, call.beta, product, &call.c.ld, 1, 1);
  }
}

void* hosts_own(const GemmBatch& batch, const void* gemm) {
  return symbol_behind_fronts(object_at(gemm), batch.symbol.name().data());
}

void complain(const GemmBatch& batch, int position, const void* gemm) {
  void* handler = nullptr;
  unnoticed([&] {
    handler = symbol_from(RTLD_DEFAULT, "xerbla_");
    if (handler == nullptr) handler = symbol_behind_fronts(object_at(gemm), "xerbla_");
    if (handler == nullptr)
      log(LogLevel::error, "argument %d of %s is not valid", position, batch.symbol.name().data());
  });
  if (handler != nullptr)
    call_xerbla(handler, batch.symbol, position - (batch.symbol.abi == Abi::cblas ? 1 : 0));
}

void serve_by_host(GemmBatch& batch, Forward forward) {
  void *gemm = nullptr, *own = nullptr;
  unnoticed([&] {
    char name[] = "?gemm_";
    name[0] = batch.symbol.routine[0];
    gemm = find_host(name, object_at(batch.site));
    own = hosts_own(batch, gemm);
    void* idamax = symbol_behind_fronts(object_at(gemm), "idamax_");
    batch.read_with(idamax != nullptr && width_of_idamax(idamax) == IntegerWidth::bits64);
  });
  if (own != nullptr) return forward(own);
  if (const int position = batch.first_bad_argument()) return complain(batch, position, gemm);
  for (int64_t index = 0, first = 0; index < batch.groups(); ++index) {
    const GemmGroup group = batch.group(index);
    run_in_turn(batch, group, first, gemm);
    first += group.size;
  }
}

}  // namespace shunt
