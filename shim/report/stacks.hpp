// Samples who calls the recorded routines, in proportion to their time.
#pragma once

#include "policy/record/report.hpp"

namespace shunt {

// Until then the others do nothing.
void start_sampling_stacks();

// After a `torn` fork there are no samples, since another thread may have held libunwind's lock.
void restart_stacks_in_child(bool torn) noexcept;

// For a call that stands for `ns`, from below it on the same thread. `routine` lasts as long as the process.
void sample_stack(const char* routine, double ns) noexcept;

// Divides the time of the report's outer rows among the stacks, routine by routine.
void add_stacks(Report& report);

}  // namespace shunt
