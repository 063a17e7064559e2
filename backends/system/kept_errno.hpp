// A BLAS call leaves errno alone, though Shunt may make a system call inside one. Needs only libc.
#pragma once

#include <cerrno>

namespace shunt {

// At the end of its life, errno is what it was at the start.
class KeptErrno {
 public:
  ~KeptErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

}  // namespace shunt
