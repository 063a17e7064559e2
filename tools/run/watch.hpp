// The watcher of `shunt run`: a process beside the program, which says so if nothing was intercepted. It is
// no parent or child of the program, and has a session of its own, so that signals and `wait` pass it by. It
// ends at the first call.
#pragma once

#include <functional>
#include <string>

namespace shunt::tools {

// For the program that this process is about to become. The watcher calls `message` for its line. If none can
// be started, the program runs without.
void start_watcher(const std::function<std::string()>& message);

// This process's own, if it has one, ends without a word.
void dismiss_watcher();

}  // namespace shunt::tools
