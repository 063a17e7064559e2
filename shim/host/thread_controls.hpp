// openblas_set_num_threads and its kin, as the drop-in has them over any host. Needs only libc, so that a
// front can serve them without its engine.
#pragma once

#include <array>

namespace shunt {

inline constexpr std::array thread_controls{
    "openblas_set_num_threads", "openblas_set_num_threads_", "openblas_set_num_threads_local",
    "goto_set_num_threads",     "openblas_get_num_threads",  "openblas_get_num_threads_",
    "openblas_get_num_procs",   "openblas_get_num_procs_",   "goto_get_num_procs",
    "openblas_get_parallel",    "openblas_get_parallel_",    "openblas_get_config",
    "openblas_get_corename"};

// The entry point of that name, or null. Opens the host.
void* control_entry(const char* name);

// The count that the program has set through them, or 0.
int threads_set_on_drop_in();

}  // namespace shunt
