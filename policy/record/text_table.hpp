// A table whose cells are already spelled out. The terminal and the page show the same ones.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace shunt::display {

inline constexpr size_t line_width = 110;

// As a number of rows: no row is left out, and no cell is shortened.
inline constexpr size_t everything = SIZE_MAX;

struct Column {
  std::string name;
  bool is_number = false;
};

inline Column numbers(std::string name) { return {std::move(name), true}; }

struct TextTable {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows{};  // an empty cell is not known, or does not apply
  std::vector<std::string> notes{};

  // How many of `count` rows to show. A note tells of the others, as in "... and 3 cheaper rows".
  size_t limit(size_t count, size_t most, const char* noun);

  // Removes the columns in which no row has anything.
  void drop_empty_columns();

  // Of its lines, with the gap that would come before one more column.
  size_t width() const;

  // Aligned, after an empty line. Nothing if it has neither rows nor notes.
  std::string text() const;
};

// Control characters become '?'.
std::string without_controls(std::string text);

// Lines that end before `line_width` where blanks allow. All but the first are indented further.
std::string wrapped(std::string_view text, size_t indent);

// Its end, after "...", if it has more than `most` characters.
std::string shortened(const std::string& text, size_t most);

// "a, b, 2 more": as many as fit in `most` characters, and at least one.
std::string listed(const std::vector<std::string>& items, size_t most = everything);

}  // namespace shunt::display
