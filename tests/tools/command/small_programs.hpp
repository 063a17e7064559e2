// Programs and libraries of a few lines of C, built as a case needs them.
#pragma once

#include <filesystem>

#include "tests/tools/command/shunt_command.hpp"

namespace shunt::test {

// One product. An argument says how it then ends.
inline constexpr const char* product_source = R"(
  #include <signal.h>
  #include <stdlib.h>
  #include <unistd.h>
  void dgemm_();
  int main(int argc, char** argv) {
    long one = 1;
    double a = 2, c = 0;
    char how = argc > 1 ? argv[1][0] : 0;
    if (how == 'c') clearenv();
    dgemm_("N", "N", &one, &one, &one, &a, &a, &one, &a, &one, &a, &c, &one, 1L, 1L);
    if (how == '_') _exit(0);
    if (how == 'k') raise(SIGKILL);
    return c != 8;
  })";

class WithSmallPrograms : public ShuntCommand {
 protected:
  // Returns its path, in the scratch folder.
  std::string build(const std::string& name, const Words& flags,
                    const std::string& source = product_source) const {
    const Outcome outcome =
        run({.argv = Words{"gcc", "-o", folder / name, "-xc", "-", "-xnone", "-Wl,--no-as-needed"} + flags,
             .input = source,
             .directory = folder.path()});
    EXPECT_EQ(outcome.status, 0) << outcome;
    return folder / name;
  }

  std::string write_executable(const std::string& name, const std::string& content) const {
    write_file(folder / name, content);
    std::filesystem::permissions(folder / name, std::filesystem::perms::owner_all);
    return folder / name;
  }

  const Words shared_blas{"-l:libblas.so.3"};
  const Words static_blas{system_library("blas/libblas.a"), "-Wl,--as-needed", "-lgfortran", "-lquadmath",
                          "-lm"};
};

}  // namespace shunt::test
