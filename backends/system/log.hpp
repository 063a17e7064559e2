// One-line messages on stderr. Needs only libc, so the fronts use it too.
#pragma once

#include <cstdint>

namespace shunt {

enum class LogLevel : uint8_t { error, warn, info, debug };

void set_log_level(LogLevel level);
bool logs(LogLevel level);

// Writes "shunt: " and the message as one line, with control characters shown as '?'.
[[gnu::format(printf, 2, 3)]] void log(LogLevel level, const char* format, ...);

}  // namespace shunt
