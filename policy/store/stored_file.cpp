#include "policy/store/stored_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "backends/system/hash.hpp"
#include "policy/store/destination.hpp"

namespace shunt {
namespace {

struct Header {
  std::array<char, 8> mark{'S', 'H', 'U', 'N', 'T', 'D', 'B', '\n'};
  uint32_t format = store_format;
  uint32_t checksum = 0;
};

}  // namespace

std::string Packer::file() const {
  const Header header{.checksum = stable_hash(body_)};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + body_;
}

Unpacker::Unpacker(std::string_view file, bool is_own) {
  Header header;
  if (file.size() < sizeof header) return;
  std::memcpy(&header, file.data(), sizeof header);
  if (header.mark != Header().mark || header.format == 0) return;
  rest_ = file.substr(sizeof header);
  checksum_ = header.checksum;
  if (header.format > store_format) {
    condition_ = Condition::newer;
  } else if (file.size() <= most_stored_bytes && (is_own || header.checksum == stable_hash(rest_))) {
    condition_ = Condition::whole;
  }
}

bool Unpacker::take_bytes(void* to, size_t bytes) {
  if (condition_ == Condition::whole && bytes > rest_.size()) condition_ = Condition::damaged;
  if (condition_ != Condition::whole) return false;
  rest_.remove_prefix(rest_.copy(static_cast<char*>(to), bytes));
  return true;
}

Condition read_stored(const std::string& path, std::string& content) {
  const File file = adopt(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), "r");
  if (!file) return errno == ENOENT || errno == ENOTDIR ? Condition::absent : Condition::unreadable;
  struct stat status {};
  if (fstat(fileno(file.get()), &status) != 0 || !S_ISREG(status.st_mode)) return Condition::unreadable;
  // Of a file that is too large, the header is enough to tell a newer one from a damaged one.
  const auto bytes = static_cast<size_t>(status.st_size);
  content.resize(bytes > most_stored_bytes ? sizeof(Header) : bytes);
  content.resize(std::fread(content.data(), 1, content.size(), file.get()));
  return std::ferror(file.get()) != 0 ? Condition::unreadable : Condition::whole;
}

}  // namespace shunt
