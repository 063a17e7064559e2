// One dlmopen namespace for all the libraries that Shunt loads for itself. They cannot call back into the
// shim, share state with the program's copy, or claim a library name, and their environment asks for one
// thread.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace shunt {

// Lets threads into one library of the namespace.
class Door {
 public:
  Door() = default;
  explicit Door(int number) : number_(number) {}

  // Needed on each thread before it runs the library's code. False if the memory that the library may want on
  // this thread cannot be had, and then it has to stay out.
  [[nodiscard]] bool admit() const noexcept { return (passed_ >> number_ & 1) != 0 || admit_anew(); }

  // For a thread that ends. What was set aside for it serves the next.
  static void leave_all() noexcept;

 private:
  bool admit_anew() const noexcept;

  // A bit for each door.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local uint64_t passed_ = 0;
  int number_ = 0;
};

struct Opened {
  void* handle = nullptr;
  std::string problem;  // when there is no handle
  Door door{};          // which has admitted the calling thread
};

// Opens the files as one group, for good. `thread_bytes` is the most that it allocates for one caller.
Opened open_private(const std::vector<std::string>& paths, size_t thread_bytes = 1 << 20);

// False if a library tried to end the process during `calls`, as MKL does without its kernels. They are cut
// short there, so they must own nothing.
bool survives(const std::function<void()>& calls);

}  // namespace shunt
