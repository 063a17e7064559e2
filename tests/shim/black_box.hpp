// What the tests of the built libraries share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <sstream>

#include "tests/support/files.hpp"
#include "tests/support/under_shunt.hpp"

namespace shunt::test {

using testing::AllOf;
using testing::AnyOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;
using testing::UnorderedElementsAre;

// A fixture with the blank-separated `words`, and then `more`, which may hold blanks.
inline std::vector<std::string> steps(const std::string& name, const std::string& words = "",
                                      const std::vector<std::string>& more = {}) {
  std::vector<std::string> argv{fixture(name)};
  std::istringstream stream(words);
  for (std::string word; stream >> word;) argv.push_back(word);
  argv.insert(argv.end(), more.begin(), more.end());
  return argv;
}

inline std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    names.push_back(entry.path().filename());
  return names;
}

// What the table on stderr says of SHUNT_VERIFY, or nothing.
inline std::string line_of_checks(const Outcome& outcome) {
  for (const std::string& line : lines_of(outcome.err)) {
    if (line.find("checked against the host") != std::string::npos)
      return line.substr(line.find_first_not_of(' '));
  }
  return {};
}

inline Host wide_host(const std::string& blas_folder, const std::string& lapack_folder) {
  return {system_library(blas_folder + "/libblas64.so.3"),
          system_library(lapack_folder + "/liblapack64.so.3")};
}

// Calls of dgemm that the pool ran on private OpenBLAS.
inline const Where split_gemm{.routine = "dgemm", .backend = "openblas", .least_threads = 2};

}  // namespace shunt::test
