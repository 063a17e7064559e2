// From a stage's Fortran arguments to its plan. A stage leaves to the host whatever it has doubts about: a
// bad argument, a job that it lacks, or numbers that are not finite.
#pragma once

#include <cmath>
#include <tuple>

#include "backends/native/calls.hpp"
#include "backends/native/stages/crew.hpp"
#include "backends/routine/stages.hpp"

namespace shunt::native {

// Null for a routine that is not of that kind.
Plan::Run reduction_run(const Routine& routine);
Plan::Run reflectors_run(const Routine& routine);
Plan::Run spectrum_run(const Routine& routine);
Plan::Run schur_run(const Routine& routine);
Plan::Run pencil_run(const Routine& routine);
Plan::Run sylvester_run(const Routine& routine);
Plan::Run symmetric_run(const Routine& routine);
Plan::Run condition_run(const Routine& routine);

using Int = int64_t;

// The arguments in order: `char` for a flag, `Int` for an integer, and otherwise a pointer.
template <class... Types>
std::tuple<Types...> arguments_of(const Call& call, size_t first = 0) {
  void* const* word = static_cast<const StageArguments*>(call.lapack)->words.data() + first;
  const auto read = [&]<class Type>(Type) {
    if constexpr (std::is_same_v<Type, char>) {
      const char flag = *static_cast<const char*>(*word++);
      return static_cast<char>(flag >= 'a' ? flag & ~0x20 : flag);
    } else if constexpr (std::is_same_v<Type, int64_t>) {
      return int64_t{*static_cast<const int32_t*>(*word++)};
    } else {
      return static_cast<Type>(*word++);
    }
  };
  return {read(Types{})...};
}

// Rounded up, since a float has too few digits for a large one.
template <class R>
R as_workspace_size(int64_t size) {
  const auto near = static_cast<R>(size);
  return static_cast<int64_t>(near) < size ? std::nextafter(near, 2 * near) : near;
}

// Sets info, and the size of workspace that old programs read from one call for the next.
template <class T>
bool succeed(int32_t* info, T* work, int64_t good_size) {
  *work = as_workspace_size<RealOf<T>>(good_size);
  *info = 0;
  return true;
}

// Of all of A, or of one triangle.
template <class T>
RealOf<T> largest_column_norm(const Crew& crew, int64_t m, int64_t n, Matrix<T> a, char uplo = 0) {
  const Kernels<T>& kernels = kernels_for<T>(crew.unit);
  if (uplo == 0 && a.ld == m && m * n < 4096) return kernels.nrm2(m * n, nullptr, a.data, nullptr);
  RealOf<T> largest = 0;
  for (int64_t j = 0; j < n && !std::isnan(largest); ++j) {
    const int64_t first = uplo == 'L' ? j : 0;
    largest =
        std::max(kernels.nrm2(uplo == 'U' ? j + 1 : m - first, nullptr, &a(first, j), nullptr), largest);
  }
  return largest;
}

// Whether a norm is a number that leaves room for the sums that are made from it.
template <class R>
bool is_moderate(R norm) {
  return norm < std::numeric_limits<R>::max() / 0x1p20;
}

constexpr bool is_triangle(char uplo, int64_t n, int64_t ld) {
  return (uplo == 'U' || uplo == 'L') && ld >= n;
}

template <class T>
bool is_moderate_triangle(const Crew& crew, char uplo, int64_t n, Matrix<T> a) {
  return is_triangle(uplo, n, a.ld) && is_moderate(largest_column_norm(crew, n, n, a, uplo));
}

// The iterations may overflow or divide by zero on purpose, so traps are masked and flags dropped.
bool run_quietly(bool (*stage)(const Crew&, const Call&), const Plan& plan, const Call& call) noexcept;

// `Stage::run<T>(crew, call)` as the function of a plan. It may throw std::bad_alloc before it changes
// anything.
template <class Stage, bool real_only = false>
Plan::Run stage_run(Precision precision) {
  return with_element_type(precision, []<class T>(T) -> Plan::Run {
    return [](const Plan& plan, const Call& call, Memo& /*memo*/) noexcept {
      using Element = std::conditional_t<real_only, RealOf<T>, T>;
      return run_quietly(Stage::template run<Element>, plan, call);
    };
  });
}

}  // namespace shunt::native
