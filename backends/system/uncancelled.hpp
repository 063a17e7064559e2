// A BLAS call is no cancellation point, though Shunt may read a file or sleep inside one. Needs only libc.
#pragma once

#include <pthread.h>

namespace shunt {

// While one lives, a pthread_cancel of its thread has to wait.
class Uncancelled {
 public:
  Uncancelled() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state_); }
  Uncancelled(const Uncancelled&) = delete;
  ~Uncancelled() { pthread_setcancelstate(state_, nullptr); }

 private:
  int state_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace shunt
