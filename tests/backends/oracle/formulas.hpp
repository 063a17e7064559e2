// What each BLAS routine stores and computes, written from its documentation and not from the routine table.
#pragma once

#include <array>

#include "backends/routine/call.hpp"
#include "tests/backends/oracle/dense.hpp"

namespace shunt::test {

// Of a, b and c, where x is b and y is c. Leading dimensions are left to the caller.
std::array<Layout, 3> layouts_of(const Call& call);

struct Values {
  Dense a, b, c;  // a triangle has zeros in its other half, and its unit diagonal if it has one
  Number result = 0;
};

// Turns the values before the call into those after it, and says which of a, b and c it writes.
std::array<bool, 3> apply_formula(const Call& call, Number alpha, Number beta, Values& values);

}  // namespace shunt::test
