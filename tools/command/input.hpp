// Reading a text file that the user named.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "backends/system/file.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {

// The file as a whole is at fault, and the message names it.
class FileFailure : public Failure {
  using Failure::Failure;
};

// A file or pipe, without a UTF-8 byte order mark. It is read as far as it is asked for, so an endless one is
// refused at its first fault.
class TextFile {
 public:
  TextFile(std::string path, size_t most_mebibytes);

  // 0 for a pipe.
  size_t known_bytes() const { return known_bytes_; }

  // It lasts until the next call. A line ends with LF, CRLF or CR, and may have 1 MiB.
  std::optional<std::string_view> next_line();

  std::string rest() &&;

 private:
  bool read_block();
  void require_within_limit(size_t bytes) const;

  std::string path_;
  size_t most_mebibytes_;
  File file_;
  size_t known_bytes_ = 0, read_bytes_ = 0;
  std::string text_;
  size_t next_ = 0;  // in `text_`
};

inline std::string read_text(const std::string& path, size_t most_mebibytes) {
  return TextFile(path, most_mebibytes).rest();
}

// Gives `use` each line that is left without comments and blanks. Its `Failure` gets the file and line in
// front.
void read_lines(const std::string& path, size_t most_mebibytes,
                const std::function<void(std::string_view)>& use);

// Throws a `Failure` if JSON nests so deep, or has so many values, that its tree would take gigabytes.
void require_modest_json(std::string_view text);

}  // namespace shunt::tools
