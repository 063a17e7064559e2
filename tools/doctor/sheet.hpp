// The doctor's output: lines under labels, printed as they are found.
#pragma once

#include "tools/command/failure.hpp"

namespace shunt::tools {

class Sheet {
 public:
  // A label is shown once for all the lines in a row that have it.
  void note(std::string_view label, const std::string& text) {
    fmt::print("{:<15}{}\n", label == label_ ? "" : label, printable(text));
    label_ = label;
  }

  // Something that the user has to mend.
  void problem(std::string_view label, const std::string& text) {
    note(label, "PROBLEM: " + text);
    has_problems_ = true;
  }

  bool has_problems() const { return has_problems_; }

 private:
  std::string label_;
  bool has_problems_ = false;
};

}  // namespace shunt::tools
