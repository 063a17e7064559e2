// The committed lists of what Shunt has released. Nothing may leave them, and all that is new has to join.
#pragma once

#include <set>

#include "tests/shim/black_box.hpp"

namespace shunt::test {

using Names = std::set<std::string>;

// A line that does not start with a blank is a heading, and the indented words below it are its items. `#`
// starts a comment line.
struct Section {
  std::vector<std::string> heading, items;
};

inline std::vector<Section> sections_of(const std::string& name) {
  std::vector<Section> sections;
  for (const std::string& line : lines_of(read_file(source("tests/promises/" + name)))) {
    if (line.empty() || line[0] == '#') continue;
    std::vector<std::string>& words =
        line[0] == ' ' ? sections.back().items : sections.emplace_back().heading;
    std::istringstream stream(line);
    for (std::string word; stream >> word;) words.push_back(word);
  }
  return sections;
}

inline void expect_as_listed(const Names& found, const Names& listed) {
  std::vector<std::string> gone, unlisted;
  std::ranges::set_difference(listed, found, std::back_inserter(gone));
  std::ranges::set_difference(found, listed, std::back_inserter(unlisted));
  EXPECT_THAT(gone, IsEmpty()) << "these were released, and have to keep working";
  EXPECT_THAT(unlisted, IsEmpty()) << "list these in tests/promises, if they are to be kept for good";
}

// Those of interface.txt under a heading.
inline Names promised(const std::string& kind) {
  Names names;
  for (const Section& section : sections_of("interface.txt")) {
    if (section.heading[0] != kind) continue;
    std::string prefix;
    for (size_t i = 1; i < section.heading.size(); ++i) prefix += section.heading[i] + " ";
    for (const std::string& item : section.items) names.insert(prefix + item);
  }
  return names;
}

}  // namespace shunt::test
