// Work that is done if a longjmp leaves a function, as a signal handler's or an error handler's may.
#pragma once

#include <pthread.h>

// glibc's longjmp runs the handlers of this list that it passes. It has no header for them.
extern "C" {
// NOLINTBEGIN(bugprone-reserved-identifier)
void _pthread_cleanup_push(_pthread_cleanup_buffer* buffer, void (*handler)(void*), void* argument) noexcept;
void _pthread_cleanup_pop(_pthread_cleanup_buffer* buffer, int execute) noexcept;
// NOLINTEND(bugprone-reserved-identifier)
}

namespace shunt {

// Only for the stack. The handler runs before the jump, while all that lies there is still whole.
class OnJump {
 public:
  OnJump(void (*handler)(void*), void* argument) { _pthread_cleanup_push(&buffer_, handler, argument); }
  OnJump(const OnJump&) = delete;
  ~OnJump() { withdraw(); }

  // For one whose destructor will not run. Only the thread's newest may do this.
  void withdraw() { _pthread_cleanup_pop(&buffer_, 0); }

 private:
  _pthread_cleanup_buffer buffer_;
};

}  // namespace shunt
