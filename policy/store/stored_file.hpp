// The envelope of each binary file in the cache: a mark, a format, a checksum, and counted arrays of records.
// docs/cache.md has the layout.
#pragma once

#include <bit>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shunt {

inline constexpr uint32_t store_format = 1;
inline constexpr size_t most_stored_bytes = 4 << 20;

static_assert(std::endian::native == std::endian::little);

enum class Condition : uint8_t { whole, absent, unreadable, damaged, newer };

class Packer {
 public:
  template <class Record>
  Packer& add(const std::vector<Record>& records) {
    const auto count = static_cast<uint32_t>(records.size());
    body_.append(reinterpret_cast<const char*>(&count), sizeof count);
    body_.append(reinterpret_cast<const char*>(records.data()), count * sizeof(Record));
    return *this;
  }

  std::string file() const;

 private:
  std::string body_;
};

class Unpacker {
 public:
  // It keeps a view of `file`. Shunt's own files need no checksum.
  explicit Unpacker(std::string_view file, bool is_own = false);

  // Takes nothing once the file has turned out not to be whole.
  template <class Record>
  Unpacker& take(std::vector<Record>& records) {
    uint32_t count = 0;
    if (!take_bytes(&count, sizeof count)) return *this;
    records.resize(std::min<size_t>(count, rest_.size() / sizeof(Record)));
    take_bytes(records.data(), count * sizeof(Record));
    return *this;
  }

  // After the last array.
  Condition condition() const {
    return condition_ == Condition::whole && !rest_.empty() ? Condition::damaged : condition_;
  }

  uint32_t checksum() const { return checksum_; }

 private:
  bool take_bytes(void* to, size_t bytes);

  std::string_view rest_;
  uint32_t checksum_ = 0;
  Condition condition_ = Condition::damaged;
};

// `whole` means only that `content` is the file's start. It never blocks on a pipe or a device.
Condition read_stored(const std::string& path, std::string& content);

}  // namespace shunt
