// The data that a shape is run on, and what a call does to it.
#pragma once

#include <span>

#include "tools/bench/variation.hpp"
#include "tools/bench/worker/matrix.hpp"

namespace shunt::tools {

struct Operands {
  Array a, b, c;  // x is b and y is c
};

// scal and rot have scalars of their own, which keep the size of a vector over repeated calls.
inline constexpr double scal_factor = -1;
inline constexpr double rot_cosine = 0.6;
inline constexpr double rot_sine = 0.8;

// Alpha and beta as the routine gets them.
std::array<double, 2> scalars_for(const Call& call, const Variation& variation);

// Its place among a, b and c.
constexpr size_t operand_index(Arg arg) { return arg == Arg::a ? 0 : arg == Arg::b || arg == Arg::x ? 1 : 2; }

enum class Use : uint8_t {
  read,
  updated,   // written, and as good an input afterwards
  consumed,  // has to be restored before the next call
};

// Of a, b and c.
std::array<Use, 3> operand_uses(const Call& call);

// A as it is stored: full, banded or packed.
Matrix stored_a(const Call& call, const Array& a);

// Random and well conditioned. `pivots` is filled for getrs.
void fill_inputs(const Call& call, const Operands& operands, std::span<int32_t> pivots);

}  // namespace shunt::tools
