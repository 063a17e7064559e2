// The host of each call site, and what Shunt has found out about it.
#pragma once

#include "backends/library/vendor.hpp"
#include "shim/symbols/symbol.hpp"

namespace shunt {

struct Precautions;

struct Host {
  Vendor vendor = Vendor::other;
  uint32_t build = 0;
  int (*get_threads)() = nullptr;  // where the program can change the count as it runs
  int asked_threads = 0;           // otherwise what its environment asks for, or 0
  bool is_serial = false;
  bool is_wide = false;  // its integers have 64 bits
  Precautions* precautions = nullptr;
};

// As of now, or 0 if the program has asked for no count.
int threads_asked_of(const Host& host);

struct Binding {
  void* function;
  const Host* host;  // null if its integers are not known to be the symbol's: its calls are only forwarded
};

// Cached for each calling object and symbol. May use the dynamic loader, and call the host.
Binding bind(const void* site, const Symbol& symbol) noexcept;

// How a site makes its calls, which is how its host takes them.
struct Convention {
  bool is_wide;
  bool hides_result;  // a complex value returns through a first argument, as Intel's compilers have it
  bool is_narrowed;   // no library has the 64-bit name, and a 32-bit one stands in
};

// As `bind`, but a few nanoseconds for a site that has asked lately.
Convention convention_at(const void* site, const Symbol& symbol) noexcept;

}  // namespace shunt
