// Where the slow part of a call runs: on a stack that is large enough, safe from pthread_cancel, and so that
// its traces go even if a handler of the program's leaves it by longjmp or an exception.
#pragma once

#include <cstddef>

#include "backends/system/callback.hpp"

namespace shunt {

struct ThreadState;

using Errand = Callback<void()>;

// MKL's dgetrf overflows 128 KB, and a host that would not is no help to a backend.
inline constexpr size_t blas_stack_bytes = 512 << 10;
// An OpenBLAS for 64 threads, as pip's wheels have, takes 0.5 MB at each level of its recursive dgetrf.
inline constexpr size_t lapack_stack_bytes = 4 << 20;

// Runs `work`, and then `cleanup`, however `work` ends.
void with_cleanup(Errand work, Errand cleanup);

// Moves to a stack of Shunt's unless the thread's own has that much room left, or memory has run out. The
// thread's innermost frame has to be alive.
void in_shelter(ThreadState& thread, size_t stack_bytes, Errand work);

}  // namespace shunt
