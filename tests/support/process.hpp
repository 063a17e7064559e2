// Runs a child in a clean environment and captures what it does.
#pragma once

#include <cstddef>
#include <map>
#include <ostream>
#include <string>
#include <vector>

namespace shunt::test {

using Environment = std::map<std::string, std::string>;

// run({.argv = {"cat"}, .env = {{"SHUNT_LOG", "info"}}, .input = "text"})
struct Command {
  std::vector<std::string> argv{};  // a first word without a slash is looked up on the PATH
  Environment env{};                // the child gets this and, unless it is given here, the test's PATH
  std::string input{};
  std::string directory{};  // empty: the test's own
  int timeout_s = 60;       // after which the child's whole process group is killed
};

struct Outcome {
  int status = 0;  // the exit status, or 128 plus the signal
  bool timed_out = false;
  int pid = 0;
  std::string out;
  std::string err;
};

// Throws if the program cannot be started.
Outcome run(const Command& command);

// For failure messages: EXPECT_EQ(outcome.status, 0) << outcome;
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// Of this process.
ptrdiff_t thread_count();

// Without their line ends.
std::vector<std::string> lines_of(const std::string& text);

}  // namespace shunt::test
