// Working memory for one kernel call. It never fails: at worst it is small.
#pragma once

#include <cstddef>
#include <cstdint>

namespace shunt::native {

// Room for `count` elements that are not initialised, as those of an array of std::complex would be.
template <class T, size_t count>
class Room {
 public:
  T* data() { return reinterpret_cast<T*>(bytes_); }

 private:
  alignas(64) std::byte bytes_[count * sizeof(T)];
};

class Scratch {
 public:
  static constexpr int64_t least_bytes = 16 << 10;  // on the stack
  static constexpr int64_t most_bytes = 2 << 20;    // a block that is kept, and touched only as it is used

  // It has `most_bytes` if more than `least_bytes` are wanted and memory has not run out.
  explicit Scratch(int64_t wanted_bytes) : block_(wanted_bytes > least_bytes ? take_block() : nullptr) {}
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    if (block_ != nullptr) give_back();
  }

  template <class T>
  T* data() {
    return reinterpret_cast<T*>(block_ != nullptr ? block_memory() : nearby_.data());
  }
  template <class T>
  int64_t size() const {
    return (block_ != nullptr ? most_bytes : least_bytes) / static_cast<int64_t>(sizeof(T));
  }

  // For a thread that ends. If a crowd of threads has left more blocks than the cores need, the pages of its
  // own go back to the system.
  static void shed(int cores);

  struct Block;

 private:
  static Block* take_block();
  std::byte* block_memory() const;
  void give_back();

  Block* block_;
  Room<std::byte, least_bytes> nearby_;
};

}  // namespace shunt::native
