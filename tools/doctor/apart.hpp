// Work that loads other people's libraries, in a process of its own: they may crash, exit, print or hang.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace shunt::tools {

using Answer = std::vector<std::string>;

struct Errand {
  Answer answer;        // empty unless the work returned
  std::string printed;  // on stdout and stderr
  std::string ending;   // such as "it crashed (Segmentation fault)"
  bool succeeded = false;

  // The ending, and the last line that was printed.
  std::string failure() const;
};

Errand run_apart(const std::function<Answer()>& work);

}  // namespace shunt::tools
