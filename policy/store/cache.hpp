// The folders of SHUNT_CACHE, and this machine's files in them.
#pragma once

#include <functional>

#include "policy/settings/settings.hpp"
#include "policy/store/destination.hpp"
#include "policy/store/lessons.hpp"

namespace shunt {

class Cache {
 public:
  static constexpr const char* learned = ".learned";
  static constexpr const char* tuned = ".model";

  // `builds` stands for the backends and their libraries.
  Cache(const Settings& settings, uint32_t builds);

  bool is_off() const { return folders_.empty(); }

  // In the folder that is written. Not if the cache is off.
  std::string path_of(const char* kind) const { return folders_.front() + "/" + key_ + kind; }

  // Gives the file of each folder to `unpack`, the last folder's first, and logs those that are not whole.
  void read(const char* kind,
            const std::function<Condition(const std::string& path, std::string_view)>& unpack) const;

  // Adds to what is stored by now. A failure is logged, and only loses the news.
  void remember(const Learned& news) const;

  // Keeps other writers out of the folder, which it makes, while it lives. It is the way to write one file.
  class Lock {
   public:
    Lock(const Cache& cache, const char* kind);
    Lock(const Lock&) = delete;
    ~Lock();

    // If not, errno says why.
    explicit operator bool() const { return file_ != nullptr; }

    const Destination& place() const { return place_; }

   private:
    Destination place_;
    File file_;
  };

 private:
  void prune(const Destination& place) const;

  std::vector<std::string> folders_;
  std::string key_;
};

}  // namespace shunt
