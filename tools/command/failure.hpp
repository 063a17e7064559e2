// How a command gives up. `main` prints the message and picks the exit status.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>

namespace shunt::tools {

inline constexpr int failure_status = 1;
inline constexpr int usage_status = 2;

class Failure : public std::runtime_error {
 public:
  template <class... Args>
  explicit Failure(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// The command line is at fault.
class UsageError : public Failure {
  using Failure::Failure;
};

// Text from a user's file or command line, safe to show on a terminal.
inline std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text;
}

// A user's word inside a message, cut to a readable length.
inline std::string in_quotes(std::string_view word) {
  constexpr size_t longest = 40;
  return fmt::format("\"{}{}\"", printable(std::string(word.substr(0, longest))),
                     word.size() > longest ? "..." : "");
}

inline void complain(const std::string& message) {
  std::fflush(stdout);
  std::fprintf(stderr, "shunt: %s\n", printable(message).c_str());
}

}  // namespace shunt::tools
