// Builds a source file with the plugin and without, and runs its entries in both builds.
#pragma once

#include <gtest/gtest.h>

#include <set>
#include <string>
#include <vector>

namespace shunt::test {

// A function with the parameters of corpus/convention.h, and the lines that belong to it.
struct Entry {
  std::string name;        // ends in _f32 if its numbers are floats
  std::string shape;       // level1, level2, level3 or sparse
  bool takes_nan = false;  // NaNs in c are to spread no further than in the loops as written
  int first_line = 0, last_line = 0;
  std::string text{};

  bool holds(int line) const { return first_line <= line && line <= last_line; }
};

bool is_fortran(const std::string& path);

// Fails the test for each entry whose results differ. Returns, for each, the operators that Shunt ran in it.
std::vector<std::set<std::string>> compare_builds(const std::string& path,
                                                  const std::vector<std::string>& flags,
                                                  const std::vector<Entry>& entries);

class PluginTest : public testing::Test {
 protected:
  void SetUp() override;  // skips where the plugin was not built
};

}  // namespace shunt::test
