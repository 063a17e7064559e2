#include "tools/command/input.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "backends/system/text.hpp"

namespace shunt::tools {
namespace {

constexpr size_t block_bytes = 65536;
constexpr size_t longest_line_mebibytes = 1;

constexpr int most_json_depth = 64;
// The largest report has 1.2 million.
constexpr size_t most_json_values = 10'000'000;

// The last character of the string or comment that starts at `start`, if one does.
size_t end_of_json_passage(std::string_view text, size_t start) {
  if (text[start] == '"') {
    size_t end = start + 1;
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    return end;
  }
  if (text.substr(start, 2) == "//") return std::min(text.find_first_of("\r\n", start), text.size());
  if (text.substr(start, 2) == "/*") return std::min(text.find("*/", start + 2), text.size()) + 1;
  return start;
}

}  // namespace

TextFile::TextFile(std::string path, size_t most_mebibytes)
    : path_(std::move(path)), most_mebibytes_(most_mebibytes), file_(std::fopen(path_.c_str(), "re")) {
  if (!file_) throw FileFailure("{}: {}", path_, std::strerror(errno));
  if (struct stat status{}; fstat(fileno(file_.get()), &status) == 0 && S_ISREG(status.st_mode))
    known_bytes_ = status.st_size;
  require_within_limit(known_bytes_);
  read_block();
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text_.starts_with(byte_order_mark)) next_ = byte_order_mark.size();
}

void TextFile::require_within_limit(size_t bytes) const {
  if (bytes > most_mebibytes_ << 20)
    throw FileFailure("{}: the file is larger than the limit of {} MiB", path_, most_mebibytes_);
}

// False at the end of the file.
bool TextFile::read_block() {
  if (std::feof(file_.get()) != 0) return false;
  text_.erase(0, std::exchange(next_, 0));
  const size_t kept = text_.size();
  text_.resize(kept + block_bytes);
  const size_t bytes = std::fread(&text_[kept], 1, block_bytes, file_.get());
  text_.resize(kept + bytes);
  if (std::ferror(file_.get()) != 0) throw FileFailure("{}: {}", path_, std::strerror(errno));
  if (text_.find('\0', kept) != std::string::npos)
    throw FileFailure("{}: the file is binary or UTF-16; it must be UTF-8 text", path_);
  require_within_limit(read_bytes_ += bytes);
  return true;
}

std::optional<std::string_view> TextFile::next_line() {
  size_t length = 0;
  // With one character after the line's end, since a CR may have its LF in the next block.
  do {
    const std::string_view unread = std::string_view(text_).substr(next_);
    length =
        std::find_if(unread.begin() + length, unread.end(), [](char c) { return c == '\n' || c == '\r'; }) -
        unread.begin();
    if (length > longest_line_mebibytes << 20)
      throw FileFailure("{}: a line is longer than the limit of {} MiB", path_, longest_line_mebibytes);
  } while (next_ + length + 1 >= text_.size() && read_block());
  if (next_ == text_.size()) return std::nullopt;
  const std::string_view line(&text_[next_], length);
  next_ += length;
  for (const char end : {'\r', '\n'}) next_ += text_[next_] == end ? 1 : 0;
  return line;
}

std::string TextFile::rest() && {
  text_.reserve(known_bytes_ + block_bytes);
  while (read_block()) {
  }
  return std::move(text_.erase(0, next_));
}

void read_lines(const std::string& path, size_t most_mebibytes,
                const std::function<void(std::string_view)>& use) {
  TextFile file(path, most_mebibytes);
  for (size_t number = 1; const auto whole_line = file.next_line(); ++number) {
    const std::string_view line = trimmed(whole_line->substr(0, whole_line->find('#')));
    try {
      if (!line.empty()) use(line);
    } catch (const Failure& failure) {
      throw Failure("{}:{}: {}", path, number, failure.what());
    }
  }
}

// The parser's own callback takes quadratic time in the length of a list.
void require_modest_json(std::string_view text) {
  int depth = 0;
  size_t values = 0;
  for (size_t i = 0; i < text.size(); i = end_of_json_passage(text, i) + 1) {
    const bool opens = text[i] == '[' || text[i] == '{';
    if (text[i] == ']' || text[i] == '}') --depth;
    if (opens && ++depth > most_json_depth)
      throw Failure("it nests deeper than the limit of {} levels", most_json_depth);
    if ((opens || text[i] == ',') && ++values > most_json_values)
      throw Failure("it has more than the limit of {} values", most_json_values);
  }
}

}  // namespace shunt::tools
