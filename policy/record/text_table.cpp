#include "policy/record/text_table.hpp"

#include <algorithm>

#include "policy/record/figures.hpp"

namespace shunt::display {
namespace {

constexpr size_t gap = 2;
// One long name must not push every row's other cells aside.
constexpr size_t most_column_width = 60;

bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

size_t length_of(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::vector<size_t> column_widths(const TextTable& table) {
  std::vector<size_t> widths;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    size_t width = length_of(table.columns[i].name);
    for (const auto& row : table.rows) width = std::max(width, length_of(row[i]));
    widths.push_back(std::min(width, most_column_width));
  }
  return widths;
}

}  // namespace

size_t TextTable::limit(size_t count, size_t most, const char* noun) {
  if (count > most) notes.push_back("... and " + counted(count - most, noun));
  return std::min(count, most);
}

void TextTable::drop_empty_columns() {
  for (auto i = std::ssize(columns); i-- > 0;) {
    if (std::ranges::any_of(rows, [i](const auto& row) { return !row[i].empty(); })) continue;
    columns.erase(columns.begin() + i);
    for (auto& row : rows) row.erase(row.begin() + i);
  }
}

size_t TextTable::width() const {
  size_t sum = 0;
  for (const size_t width : column_widths(*this)) sum += width + gap;
  return sum;
}

std::string TextTable::text() const {
  const std::vector<size_t> widths = column_widths(*this);
  std::string text;
  const auto add_line = [&](const auto& cell_at) {
    for (size_t i = 0; i < columns.size(); ++i) {
      const std::string cell = cell_at(i).empty() ? "-" : without_controls(cell_at(i));
      const std::string padding(widths[i] - std::min(widths[i], length_of(cell)), ' ');
      text.append(columns[i].is_number ? padding + cell : cell + padding).append(gap, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  };
  if (!rows.empty()) add_line([&](size_t i) { return columns[i].name; });
  for (const auto& row : rows) add_line([&](size_t i) { return row[i]; });
  for (const std::string& note : notes) text += wrapped(note, 0);
  return text.empty() ? text : "\n" + text;
}

std::string without_controls(std::string text) {
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    // Terminals also obey U+0080 to U+009F.
    if (byte == 0xc2 && (text[i + 1] & 0xe0) == 0x80) text[i] = text[i + 1] = '?';
    if (byte < ' ' || byte == 0x7f) text[i] = '?';
  }
  return text;
}

std::string wrapped(std::string_view text, size_t indent) {
  std::string lines;
  for (size_t margin = indent; !text.empty(); margin = indent + gap) {
    size_t end = text.size() + margin <= line_width ? text.size() : text.rfind(' ', line_width - margin);
    // A number stays with its unit.
    if (end > 0 && end < text.size() && text[end - 1] >= '0' && text[end - 1] <= '9')
      end = text.rfind(' ', end - 1);
    if (end == std::string_view::npos) end = std::min(text.find(' '), text.size());
    lines.append(margin, ' ').append(without_controls(std::string(text.substr(0, end)))).push_back('\n');
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::string shortened(const std::string& text, size_t most) {
  const std::string dots = "...";
  if (length_of(text) <= most) return text;
  size_t start = text.size();
  for (size_t length = dots.size(); length < most;) length += starts_character(text[--start]) ? 1 : 0;
  return dots + text.substr(start);
}

std::string listed(const std::vector<std::string>& items, size_t most) {
  const auto rest_from = [&](size_t i) {
    return i < items.size() ? ", " + std::to_string(items.size() - i) + " more" : "";
  };
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) {
    const std::string item = (i > 0 ? ", " : "") + items[i];
    if (i > 0 && text.size() + item.size() + rest_from(i + 1).size() > most) return text + rest_from(i);
    text += item;
  }
  return text;
}

}  // namespace shunt::display
