#include "shim/report/unwinder.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "backends/library/private_space.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/log.hpp"
#include "backends/system/once.hpp"

namespace shunt {
namespace {

// libunwind tests whether memory is readable by copying it into a pipe, whose descriptors it keeps. If the
// program closed those, as daemons do, it would read and write the files that have their numbers now.
class ItsPipe {
 public:
  // Just before libunwind makes it: it gets the lowest free numbers.
  void foresee() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0) return;
    for (const int end : ends_) close(end);
  }
  void find() { inode_ = inode_at(ends_[0]); }

  // True too for a version that makes no pipe.
  bool is_intact() const {
    return inode_ == 0 || std::ranges::all_of(ends_, [&](int end) { return inode_at(end) == inode_; });
  }

 private:
  static ino_t inode_at(int descriptor) {
    struct stat status {};
    return fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode) ? status.st_ino : 0;
  }

  std::array<int, 2> ends_{-1, -1};
  ino_t inode_ = 0;
};

constinit Once opened;
constinit ItsPipe its_pipe;
int (*unw_backtrace)(void**, int) = nullptr;

size_t trace(std::span<void*> addresses) {
  enter_private_space();
  // Reading its pipe is a point of cancellation.
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  const int count = unw_backtrace(addresses.data(), static_cast<int>(addresses.size()));
  pthread_setcancelstate(cancel_state, nullptr);
  return std::max(count, 0);
}

// In the program's namespace it could take over the program's exceptions, and would claim its own name and
// liblzma's.
bool open_libunwind() {
  const Opened library = open_private({"libunwind.so.8"});
  if (library.handle == nullptr) {
    log(LogLevel::info, "the report will have no call sites: %s", library.problem.c_str());
    return false;
  }
  unw_backtrace = reinterpret_cast<decltype(unw_backtrace)>(symbol_from(library.handle, "unw_backtrace"));
  if (unw_backtrace == nullptr) return false;
  std::array<void*, 2> first{};
  its_pipe.foresee();
  trace(first);
  its_pipe.find();
  return true;
}

}  // namespace

std::span<void*> unwind(std::span<void*> addresses) noexcept {
  if (opened.running() || !opened.run(open_libunwind)) return {};
  if (its_pipe.is_intact()) return addresses.first(trace(addresses));
  log(LogLevel::info, "call sites are no longer sampled: the program has closed libunwind's descriptors");
  opened.fail();
  return {};
}

}  // namespace shunt
