// Bookkeeping that needs memory, inside a program's call.
#pragma once

#include <exception>

#include "backends/machine/cpu.hpp"

namespace shunt {

// As `unnoticed`, for work that may throw. False if it did.
template <class Work>
bool quietly(Work work) noexcept {
  bool done = false;
  unnoticed([&] {
    try {
      work();
      done = true;
    } catch (const std::exception&) {
      done = false;
    }
  });
  return done;
}

}  // namespace shunt
