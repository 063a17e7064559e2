// Netlib's two routines on characters.
#include <algorithm>
#include <array>

#include "shim/spare/operand.hpp"

namespace shunt::spare {

#pragma GCC visibility push(default)
extern "C" {

int lsame_(Flag a, Flag b) { return capital(a) == capital(b) ? 1 : 0; }

// Calls `xerbla_` with the name cut or padded to 32 characters. The NUL after them is for handlers written in
// C.
void xerbla_array_(const char* routine, Int routine_length, Int argument) {
  constexpr int width = 32;
  std::array<char, width + 1> name{};
  std::fill_n(name.begin(), width, ' ');
  std::copy_n(routine, std::clamp(routine_length, 0, width), name.begin());
  xerbla_(name.data(), &argument, width);
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace shunt::spare
