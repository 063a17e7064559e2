#include "backends/system/log.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "backends/system/write_signals.hpp"

namespace shunt {
namespace {

std::atomic<LogLevel> threshold{LogLevel::warn};

}  // namespace

void set_log_level(LogLevel level) { threshold = level; }

bool logs(LogLevel level) { return level <= threshold.load(std::memory_order_relaxed); }

void log(LogLevel level, const char* format, ...) {
  if (!logs(level)) return;
  char line[1024] = "shunt: ";
  const size_t prefix = std::strlen(line);
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(line + prefix, sizeof line - prefix, format, arguments);
  va_end(arguments);
  const size_t length = std::strlen(line);
  for (size_t i = 0; i < length; ++i) {
    if (static_cast<unsigned char>(line[i]) < ' ') line[i] = '?';
  }
  line[length] = '\n';
  const WithoutWriteSignals guard;
  // One write, past stdio: lines of several processes stay whole, and the program's stream is left alone.
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line, length + 1);
}

}  // namespace shunt
