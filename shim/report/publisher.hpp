// Puts the process's report together, and writes it: now and then as the program runs, and at its end.
#pragma once

#include <cstdint>

namespace shunt {

struct Settings;

// Does nothing unless the settings ask for a report. Shunt's own cost counts from `asked_ns`.
void start_report(const Settings& settings, int64_t loaded_ns, int64_t asked_ns);

// `torn` means that another thread may have been inside a call at the fork.
void restart_report_in_child(bool torn) noexcept;

// A call that is not nested has ended, and stands for `ns`. This may sample its callers and write a snapshot:
// Shunt has no thread or signal handler for either. For a thread that holds no lock.
void after_outer_call(const char* routine, double ns) noexcept;

// Once, if there were calls.
void publish_report() noexcept;

}  // namespace shunt
