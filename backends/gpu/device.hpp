// What the engine asks of the module that holds all of Shunt's CUDA calls. Each of the two has its own
// libstdc++, so only plain data crosses, and no exception. The module's objects last until the process ends.
#pragma once

#include <array>
#include <cstddef>

#include "backends/routine/call.hpp"

namespace shunt::gpu {

enum class Fault : uint8_t { none, no_memory, other };

struct Status {
  Fault fault = Fault::none;
  std::array<char, 400> cause{};
};

// Columns that lie tightly in pinned host memory, and `pitch_bytes` apart on the card.
struct Transfer {
  void* pinned;
  void* device;
  size_t column_bytes, pitch_bytes, columns;
};

// Y = alpha A X, with alpha on the host and every array on the card. A has at least two rows and two columns,
// is packed and counted from 0, and repeats no column within a row. X and Y have tight columns. Y holds
// zeros.
struct SparseProduct {
  Precision precision;
  bool wide;
  int64_t rows, columns, entries, vectors;
  const void *alpha, *starts, *indices, *values, *x;
  void* y;
  Workspace work{};  // in bytes
};

// One caller's streams: for uploads, for computing and for downloads. Nothing blocks but `wait` and `finish`.
// Computing comes after all earlier uploads, and a download after all earlier computing.
class Queue {
 public:
  static constexpr int slots = 6;  // transfers that can be waited for one by one

  // Creates what is still missing. The rest needs it to have succeeded.
  virtual Status prepare() noexcept = 0;

  virtual Status clear(void* device, size_t bytes) noexcept = 0;  // in order with the uploads
  virtual Status upload(const Transfer& transfer, int slot) noexcept = 0;
  virtual Status download(const Transfer& transfer, int slot) noexcept = 0;
  virtual Status wait(int slot) noexcept = 0;

  // In these calls, alpha and beta are on the host and every array is on the card. LAPACK's pivots have
  // 64 bits, and `work` is all of its workspace, counted in bytes.
  virtual Status level3(const Call& call) noexcept = 0;
  virtual Status size_workspace(const Call& call) noexcept = 0;  // sets the size of `work`
  virtual Status lapack(const Call& call) noexcept = 0;          // after size_workspace

  virtual Status start_sparse() noexcept = 0;                       // before the other two
  virtual Status size_sparse(SparseProduct& product) noexcept = 0;  // sets the size of `work`
  virtual Status multiply_sparse(const SparseProduct& product) noexcept = 0;

  virtual Status finish() noexcept = 0;

 protected:
  ~Queue() = default;
};

enum class Space : uint8_t { device, pinned };

class Device {
 public:
  // All else happens between these two, on one thread. `leave` restores the thread's own CUDA state from
  // `saved`. A failure to enter is for good, and needs no `leave`.
  virtual Status enter(int& saved) noexcept = 0;
  virtual void leave(int saved) noexcept = 0;

  virtual Status allocate(Space space, size_t bytes, void*& block) noexcept = 0;
  virtual void release(Space space, void* block) noexcept = 0;

  virtual Queue* new_queue() noexcept = 0;  // null without memory

 protected:
  ~Device() = default;
};

struct CardFacts {
  std::array<char, 100> name{};
  int ordinal = 0, cards = 0;
  size_t memory_bytes = 0;
  int major = 0, minor = 0;  // the compute capability
  int multiprocessors = 0, clock_khz = 0;
  int memory_clock_khz = 0, memory_bus_bits = 0;
  int single_to_double = 0;  // the ratio of their speeds
};

struct OpenRequest {
  const char* folder;  // of the CUDA libraries; empty for the usual places
  int local_rank;
  bool tf32;
};

struct OpenReply {
  Status status;
  Device* device = nullptr;
  CardFacts facts;
  const char* blas_path = nullptr;
  std::array<int, 3> blas_version{};
};

using OpenDevice = void(const OpenRequest*, OpenReply*) noexcept;

inline constexpr const char* module_file = "cublas.so";
// The number changes with this file, so that a module left from another build is refused.
inline constexpr const char* module_entry = "shunt_open_device_3";

}  // namespace shunt::gpu
