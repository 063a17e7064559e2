// What arguments.hpp does at compile time, as a table: from the arguments of any routine to its `Call`.
#pragma once

#include <span>

#include "shim/arch/registers.hpp"
#include "shim/entry/arguments.hpp"
#include "shim/entry/widths.hpp"

namespace shunt {

struct Decoded {
  Call call;
  LapackArguments lapack;
};

// An argument's place in a `Passed`, and the offset of its field in a `Decoded`.
struct Move {
  uint8_t place, offset;
};

// The parameters of one routine in one ABI.
struct alignas(64) Form {
  // By kind, in this order. CBLAS's layout is not among them.
  std::array<Move, 14> moves;
  uint8_t flags_end, integers_end, pointers_end, reals_end;
  uint8_t words;  // with the hidden string lengths
  bool has_layout;
  const Routine* routine;
  int (*first_bad_argument)(const Call&);

  std::span<const Move> flags() const { return {moves.data(), flags_end}; }
  std::span<const Move> integers() const { return {moves.data() + flags_end, moves.data() + integers_end}; }
  std::span<const Move> pointers() const {
    return {moves.data() + integers_end, moves.data() + pointers_end};
  }
  std::span<const Move> reals() const { return {moves.data() + pointers_end, moves.data() + reals_end}; }
};

[[gnu::always_inline]] inline int32_t layout_in(Passed& passed) {
  return static_cast<int32_t>(reinterpret_cast<intptr_t>(passed.registers[0]));
}

[[gnu::always_inline]] inline int32_t flag_in(Passed& passed, Move move, Abi abi) {
  void* word = passed.at(move.place);
  return abi == Abi::cblas ? static_cast<int32_t>(reinterpret_cast<intptr_t>(word))
                           : *static_cast<const uint8_t*>(word);
}

[[gnu::always_inline]] inline int64_t integer_in(Passed& passed, Move move, Abi abi, bool wide) {
  void* word = passed.at(move.place);
  if (abi == Abi::fortran) return integer_at(word, wide);
  const auto value = reinterpret_cast<intptr_t>(word);
  return wide ? value : static_cast<int32_t>(value);
}

// By a symbol's id.
extern const std::array<Form, first_forwarded_id> forms;

}  // namespace shunt
