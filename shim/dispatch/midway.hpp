// Tells the code that runs at the exit whether a signal handler has cut Shunt's own work short.
#pragma once

namespace shunt {

// While one lives, its thread may hold Shunt's locks or the allocator's, and tables may be half changed.
class Midway {
 public:
  Midway() { count = count + 1; }
  Midway(const Midway&) = delete;
  ~Midway() { count = count - 1; }

  static bool is_this_thread() { return count > 0; }

 private:
  static inline constinit thread_local volatile int count = 0;
};

}  // namespace shunt
