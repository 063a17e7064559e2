// A call's operands, copied without their gaps, as arrays of the real type `T`.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "backends/routine/fields.hpp"
#include "backends/routine/fortran_call.hpp"
#include "backends/routine/plain_loops.hpp"

namespace shunt {

// Where one operand lies in the program's memory. Sizes count real numbers.
struct Place {
  void* data = nullptr;
  int64_t rows = 0, columns = 0, pitch = 0;
  bool is_written = false;
  char triangle = 0;  // 'U' or 'L' if the other one is none of the call's business
  int64_t parts = 1;  // of an element
  bool lacks_diagonal = false;

  // Calls `visit` with the index in a copy, that in the program's array, and the length of each run.
  template <class Visit>
  void for_each_run(Visit visit) const {
    for (int64_t j = 0; j < columns && rows > 0; ++j) {
      const int64_t gap = lacks_diagonal ? parts : 0;
      const int64_t begin = triangle == 'L' ? j * parts + gap : 0,
                    end = triangle == 'U' ? (j + 1) * parts - gap : rows;
      if (begin < end) visit(j * rows + begin, j * pitch + begin, end - begin);
    }
  }
};

// a, b, c, then LAPACK's values or a function's result.
using Places = std::array<Place, 4>;

Places places_of(const Call& call);

// Of getrf, getrs and gesv.
inline int64_t pivot_count(const Call& call) {
  return call.operation().args.has(Arg::pivots) ? std::min(op::rows_of_a(call), call.n) : 0;
}

template <class T>
struct Copies {
  std::array<std::vector<T>, 4> arrays;
  std::vector<int32_t> pivots;
  int32_t info = 0;

  // Before the call has run, outputs that it does not read are left at zero.
  Copies(const Call& call, const Places& places, bool has_run) : pivots(pivot_count(call)) {
    for (size_t i = 0; i < places.size(); ++i) {
      arrays[i].resize(places[i].rows * places[i].columns);
      if (has_run ? !places[i].is_written : i == 3) continue;
      places[i].for_each_run([&](int64_t here, int64_t there, int64_t length) {
        std::memcpy(&arrays[i][here], static_cast<const char*>(places[i].data) + there * sizeof(T),
                    length * sizeof(T));
      });
    }
    if (!pivots.empty()) std::memcpy(pivots.data(), call.lapack->pivots, pivots.size() * sizeof(int32_t));
    if (has_run && call.operation().level == Level::lapack)
      std::memcpy(&info, call.lapack->info, sizeof info);
  }

  // Makes the call on these copies. `wide` says that the function has 64-bit integers.
  void run(Call call, const Places& places, void* function, bool wide) {
    const Signature& args = call.operation().args;
    const std::array operands{&call.a, &call.b, &call.c};
    for (size_t i = 0; i < operands.size(); ++i) {
      if (arrays[i].empty()) continue;
      const bool is_vector = i > 0 && args.has(i == 1 ? Arg::x : Arg::y);
      *operands[i] = {arrays[i].data(),
                      is_vector ? (operands[i]->ld < 0 ? -1 : 1) : places[i].rows / places[i].parts};
    }
    call.result = arrays[3].data();
    if (function == nullptr) return run_by_plain_loops(call);
    if (call.operation().level != Level::lapack) return call_fortran(function, call);
    LapackArguments more = *call.lapack;
    std::vector<T> work((more.work.size + 1) * places[0].parts), rwork(more.rwork.size + 1);
    std::vector<int64_t> iwork(more.iwork.size + 1), wide_pivots(pivots.begin(), pivots.end());
    int64_t any_info = 0;
    more = {wide ? static_cast<void*>(wide_pivots.data()) : pivots.data(),
            arrays[3].data(),
            {work.data(), more.work.size},
            {rwork.data(), more.rwork.size},
            {iwork.data(), more.iwork.size},
            &any_info};
    call.lapack = &more;
    call_fortran(function, call);
    info = static_cast<int32_t>(any_info);
    if (wide) std::ranges::copy(wide_pivots, pivots.begin());
  }

  void put_back(const Call& call, const Places& places) const {
    for (size_t i = 0; i < places.size(); ++i) {
      if (!places[i].is_written) continue;
      places[i].for_each_run([&](int64_t here, int64_t there, int64_t length) {
        std::memcpy(static_cast<char*>(places[i].data) + there * sizeof(T), &arrays[i][here],
                    length * sizeof(T));
      });
    }
    if (!pivots.empty() && !call.is(op::getrs))
      std::memcpy(call.lapack->pivots, pivots.data(), pivots.size() * sizeof(int32_t));
    if (call.operation().level == Level::lapack) std::memcpy(call.lapack->info, &info, sizeof info);
  }
};

}  // namespace shunt
