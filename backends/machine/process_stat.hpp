// The text of /proc/PID/stat. It takes no memory, and so serves inside a fork's handlers too.
#pragma once

#include "backends/system/text.hpp"

namespace shunt {

// It keeps a view of the text. What the text lacks is 0.
class ProcessStat {
 public:
  explicit ProcessStat(std::string_view text) : text_(text) {}

  int64_t id() const { return leading_number(text_).value_or(0); }
  char state() const { return word(3).empty() ? '\0' : word(3).front(); }
  int64_t parent() const { return field(4); }
  int64_t started_ticks() const { return field(22); }

  // Numbered as in proc(5), from the fourth on.
  int64_t field(int number) const { return leading_number(word(number)).value_or(0); }

 private:
  // The second is a name in brackets, which may itself hold blanks and brackets.
  std::string_view word(int number) const {
    size_t blank = text_.find(' ', text_.rfind(')'));
    for (; number > 3 && blank != std::string_view::npos; --number) blank = text_.find(' ', blank + 1);
    if (blank == std::string_view::npos) return {};
    const std::string_view rest = text_.substr(blank + 1);
    return rest.substr(0, rest.find(' '));
  }

  std::string_view text_;
};

}  // namespace shunt
