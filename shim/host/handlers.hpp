// The program's own xerbla_ and cblas_xerbla.
#pragma once

#include "shim/symbols/symbol.hpp"

namespace shunt {

struct BadArgument {
  static constexpr int layout = -1;

  int position = 0;  // in the column-major Fortran call, from 1; 0 if there is none
  bool row_major = false;
};

// Calls the program's handler once, as the reference would. False if it has none, and then the host should
// get the call and react in its own way. `origin` is the site of the outermost call. The handler may never
// return.
bool tell_handler(const Symbol& symbol, BadArgument bad, const void* origin);

}  // namespace shunt
