// Sleeping on a 32-bit word. Neither call changes errno.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <ctime>

#include "backends/system/kept_errno.hpp"

namespace shunt {

// Sleeps if the word holds `value`, and may wake for no reason. False if `patience` ran out.
inline bool futex_wait(const void* word, uint32_t value, const timespec* patience = nullptr) {
  const KeptErrno kept;
  return syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, patience) == 0 || errno != ETIMEDOUT;
}

inline void futex_wake(const void* word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT32_MAX); }

}  // namespace shunt
