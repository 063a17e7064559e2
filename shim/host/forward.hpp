// Calls into the host and its error handlers. Needs only libc.
#pragma once

#include <algorithm>

#include "backends/system/callback.hpp"
#include "shim/symbols/symbol.hpp"

namespace shunt {

// Calls the host's function with the program's own arguments.
using Forward = Callback<void(void* function)>;

// The name is in capitals, and padded to the reference's six letters.
inline void call_xerbla(void* handler, const Symbol& symbol, int64_t position) {
  std::array<char, 40> name{"      "};
  size_t length = 0;
  for (const char* letter = symbol.routine; *letter != '\0'; ++letter)
    name[length++] = static_cast<char>(*letter >= 'a' ? *letter - 'a' + 'A' : *letter);
  reinterpret_cast<void (*)(const char*, const void*, size_t)>(handler)(name.data(), &position,
                                                                        std::max<size_t>(length, 6));
}

}  // namespace shunt
