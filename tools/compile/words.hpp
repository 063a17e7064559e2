// A compiler's command line, as far as Shunt has to understand it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace shunt::tools {

using Words = std::vector<std::string>;

inline void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

// Splits at blanks, minding quotes and backslashes as a shell does. Expands nothing.
Words split_words(std::string_view text);

// Replaces each @FILE that can be read, from `folder`, by its words.
Words expand_response_files(const Words& words, const std::filesystem::path& folder = {});

// An option with the word after it, if that is its value, or an input file.
struct Argument {
  Words words;
  std::string language;  // of the last -x before it, or empty

  const std::string& text() const { return words.front(); }
  bool is_input() const { return text() == "-" || !text().starts_with('-'); }
  bool is_any_of(std::initializer_list<std::string_view> options) const;
  bool starts_with_any(std::initializer_list<std::string_view> prefixes) const;
  bool lacks_value() const;
  // Of -Ipath, --sysroot=path and `-I path`, given "-I" or "--sysroot".
  std::string value_after(std::string_view option) const;
};

std::vector<Argument> parse_arguments(const Words& words);

}  // namespace shunt::tools
