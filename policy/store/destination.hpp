// Where a file is to be written, in a folder that other users may be able to change.
#pragma once

#include <sys/stat.h>

#include <string>

#include "backends/system/file.hpp"

namespace shunt {

// A name in a folder that is held open, so that nobody can swap the folder once it has been checked.
class Destination {
 public:
  enum class Folders : uint8_t { exist, are_made };

  // In and below a folder that everybody may write, it follows no link that is planted.
  explicit Destination(const std::string& path, Folders folders = Folders::exist);
  Destination(const Destination&) = delete;
  ~Destination();

  // If not, errno says why.
  explicit operator bool() const { return folder_ >= 0; }

  int folder() const { return folder_; }
  const std::string& name() const { return name_; }

  // A file of the folder, made if need be. It is never a link, and a pipe does not block. Null with errno
  // set.
  File open(const std::string& name, int flags) const;

  // Takes the lock of an open file of the folder. False if its holder is stuck, with errno set. Where the
  // file system has no locks, it is true at once.
  bool lock(const File& file) const;

 private:
  int folder_ = -1;
  std::string name_;
};

// Owns the descriptor, which may be -1. If the program has closed a standard stream, the file does not keep
// its number, and so gets none of the program's output.
File adopt(int descriptor, const char* mode);

// Whether a link or a pipe belongs to neither this user nor root.
bool is_planted(const struct stat& status);

// The words for an errno of `Destination` or of output.hpp.
const char* why_not_written(int error);

}  // namespace shunt
