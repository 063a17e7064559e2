#include "shim/report/unwinder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <bit>

#include "backends/library/private_space.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/log.hpp"
#include "backends/system/once.hpp"
#include "backends/system/uncancelled.hpp"

namespace shunt {
namespace {

// libunwind tests whether memory is readable by copying it into a pipe, whose descriptors it keeps. If the
// program closed those, as daemons do, it would read and write the files that have their numbers now.
class ItsPipe {
 public:
  // Just before libunwind makes it: it gets the lowest free numbers.
  // False if that would make it a standard stream, which the program has closed.
  bool foresee() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0) return false;
    for (const int end : ends_) close(end);
    return ends_[0] > STDERR_FILENO;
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
constinit Door door;
constinit ItsPipe its_pipe;
int (*unw_backtrace)(void**, int) = nullptr;

constinit std::atomic<bool> is_trusted{false};
uint64_t first_unloads = 0;  // before libunwind's first trace

// Grows whenever an object is unloaded. glibc's own `dlpi_subs` does change then, but is no count once there
// is a second namespace.
uint64_t unloads() {
  uint64_t count = 0;
  // The lists stand still during a visit, and other visitors wait.
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* result) {
        // Atomic for ThreadSanitizer, which cannot see that lock.
        static std::atomic<uint64_t> last_adds = 0, last_subs = 0, gone = 0;
        if (info->dlpi_adds != last_adds || info->dlpi_subs != last_subs) {
          gone = last_adds = info->dlpi_adds;
          last_subs = info->dlpi_subs;
          for (void* inside : {reinterpret_cast<void*>(unloads), reinterpret_cast<void*>(unw_backtrace)}) {
            const link_map* object = object_at(inside);
            while (object != nullptr && object->l_prev != nullptr) object = object->l_prev;
            for (; object != nullptr; object = object->l_next) --gone;
          }
        }
        *static_cast<uint64_t*>(result) = gone;
        return 1;
      },
      &count);
  return count;
}

// GCC's unwinder is slower, but keeps nothing between traces.
size_t trace_afresh(std::span<void*> addresses) {
  std::span<void*> room = addresses;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& left = *static_cast<std::span<void*>*>(data);
        const uintptr_t address = _Unwind_GetIP(context);
        if (address == 0 || left.empty()) return _URC_END_OF_STACK;
        left.front() = std::bit_cast<void*>(address);
        left = left.subspan(1);
        return _URC_NO_REASON;
      },
      &room);
  return addresses.size() - room.size();
}

size_t trace(std::span<void*> addresses) {
  // Reading its pipe is a point of cancellation.
  const Uncancelled uncancelled;
  return std::max(unw_backtrace(addresses.data(), static_cast<int>(addresses.size())), 0);
}

// In the program's namespace it could take over the program's exceptions, and would claim its own name and
// liblzma's.
bool open_libunwind() {
  const Opened library = open_private({"libunwind.so.8"});
  if (library.handle == nullptr) {
    log(LogLevel::info, "the report will have no call sites: %s", library.problem.c_str());
    return false;
  }
  door = library.door;
  unw_backtrace = reinterpret_cast<decltype(unw_backtrace)>(symbol_from(library.handle, "unw_backtrace"));
  if (unw_backtrace == nullptr) return false;
  std::array<void*, 2> first{};
  if (!its_pipe.foresee()) return true;
  first_unloads = unloads();
  trace(first);
  its_pipe.find();
  is_trusted = true;
  return true;
}

}  // namespace

std::span<void*> unwind(std::span<void*> addresses) noexcept {
  if (opened.running() || !opened.run(open_libunwind)) return {};
  // libunwind remembers the size of the frame at each address, and cannot be made to forget. If another
  // library has come to lie there, it reads past the stack.
  if (is_trusted && (!its_pipe.is_intact() || unloads() != first_unloads)) is_trusted = false;
  return addresses.first(is_trusted && door.admit() ? trace(addresses) : trace_afresh(addresses));
}

}  // namespace shunt
