// Tests of the commands that need the compiler plugin, and a source that it has something to say about.
#pragma once

#include "tests/tools/command/shunt_command.hpp"

namespace shunt::test {

inline constexpr const char* axpy_declaration =
    "void cblas_daxpy(int, double, const double*, int, double*, int);\n";

// A function of one line, which holds a deferred region.
inline std::string region_in(const std::string& name) {
  return "void " + name +
         "(int n, double* x, double* y) { for (int i = 0; i < n; i++) cblas_daxpy(n, 2, x, 1, y + i * n, 1); "
         "}\n";
}

class WithPlugin : public ShuntCommand {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(built("lib/shunt/private/plugin.so")))
      GTEST_SKIP() << "the compiler plugin was not built: it needs LLVM 19";
  }

  void write(const std::string& name, const std::string& text) const { write_file(folder / name, text); }

  // Throws, with the output, unless it exits with 0.
  Outcome succeed(const Words& words, const Environment& env = {}, const std::string& input = {}) const {
    Outcome outcome = run({.argv = words,
                           .env = Environment{{"SHUNT_CACHE", "off"}} | env,
                           .input = input,
                           .directory = folder.path()});
    if (outcome.status != 0)
      throw std::runtime_error(testing::PrintToString(words) + testing::PrintToString(outcome));
    return outcome;
  }
};

}  // namespace shunt::test
