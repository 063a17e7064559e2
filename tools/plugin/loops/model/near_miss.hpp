// Thrown by any stage that cannot go on with a nest. It never leaves the plugin.
#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace shunt::plugin::loops {

struct NearMiss : std::runtime_error {
  template <class... Arguments>
  explicit NearMiss(fmt::format_string<Arguments...> reason, Arguments&&... arguments)
      : std::runtime_error(fmt::format(reason, std::forward<Arguments>(arguments)...)) {}
};

// A loop that only repeats what its inner loops do, which is no miss.
struct Batch : NearMiss {
  Batch() : NearMiss("it repeats its inner loops on other operands") {}
};

}  // namespace shunt::plugin::loops
