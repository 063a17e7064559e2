// Reads the files of corpus/. A case runs from one mark to the next, and ends with its entry. A mark is a
// comment:
//
//   expect: gemv gemv    operators that must be found and run, or `nothing` for a look-alike
//   like: gemm           what it resembles, which gives its sizes; by default the first that is expected
//   missed: gemv         expected operators that the plugin is known not to find
//   idle: ger            expected operators that are found, but left as written with these operands
//   allow: dot           what a look-alike's inner loops really are
//   products: none       a look-alike without products of floating-point numbers, which needs no near miss
#pragma once

#include <set>
#include <string>
#include <vector>

#include "tests/plugin/builds.hpp"

namespace shunt::test {

struct CorpusCase : Entry {
  std::multiset<std::string> expected{}, missed{}, idle{}, allowed{};
  bool has_products = true;

  bool is_look_alike() const { return expected.empty(); }
};

std::vector<std::string> corpus_files();  // without their folder
std::string corpus_path(const std::string& file);

// Throws at a case without an entry, and at an unknown word in a mark.
std::vector<CorpusCase> read_corpus(const std::string& file);

}  // namespace shunt::test
