#include "shim/entry/wide_stages.hpp"

#include <algorithm>
#include <string_view>

#include "backends/routine/stages.hpp"
#include "shim/entry/widths.hpp"

namespace shunt {
namespace {

// One letter is one argument:
//   i  an integer that is read, or an array of which plans read only the first
//   c  the same, and it counts what is to be found
//   r  the same, but only for a range of indices
//   o  an integer that is written, or an array of which plans write only the first
//   f  the same, and it counts what was found
//   1  an array with one integer for each of those
//   2  an array with two
//   x  an array that is read whole, so that the host has to take the call
struct StageIntegers {
  const Operation* operation;
  std::string_view real;
  std::string_view complex = real;
};

constexpr std::string_view applies_reflectors = "..iii.i..i.io", forms_reflectors = "iii.i..io";

constexpr std::array<StageIntegers, stage_operations.size()> stage_integers{{
    {&op::sytrd, ".i.i....io"},
    {&op::gebrd, "ii.i.....io"},
    {&op::gehrd, "iii.i..io"},
    {&op::sygst, "i.i.i.io"},
    {&op::ormqr, applies_reflectors},
    {&op::ormql, applies_reflectors},
    {&op::ormlq, applies_reflectors},
    {&op::orgqr, forms_reflectors},
    {&op::orgql, forms_reflectors},
    {&op::orglq, forms_reflectors},
    {&op::steqr, ".i...i.o"},
    {&op::sterf, "i..o"},
    {&op::stedc, ".i...i.ioio"},
    {&op::stemr, "..i......f..ii2..ioio"},
    {&op::stebz, "..i..rr...fo.1o..o"},
    {&op::bdsqr, ".iiii...i.i.i.o"},
    {&op::bdsdc, "..i...i.i....o"},
    {&op::hseqr, "..iii.i...i.io", "..iii.i..i.io"},
    {&op::stein, "i..c.ii.i..1o"},
    {&op::gghrd, "..iii.i.i.i.io"},
    {&op::hgeqz, "...iii.i.i....i.i.io"},
    {&op::trsyl, "..iii.i.i.i.o"},
    {&op::sytrf, ".c.i1.io"},
    {&op::hetrf, ".c.i1.io"},
    {&op::sytrs, ".ii.ix.io"},
    {&op::hetrs, ".ii.ix.io"},
    {&op::pstrf, ".c.i1o..o"},
    {&op::lauum, ".i.io"},
    {&op::gecon, ".i.i....o"},
    {&op::pocon, ".i.i....o"},
    {&op::trcon, "...i.i...o"},
}};
static_assert(std::ranges::equal(stage_integers, stage_operations, {}, &StageIntegers::operation));

std::string_view integers_of(const Routine& stage) {
  const auto* entry = std::ranges::find(stage_integers, stage.operation, &StageIntegers::operation);
  return is_complex(stage.precision) ? entry->complex : entry->real;
}

}  // namespace

bool stage_fits(const Routine& stage, Passed& passed) {
  const std::string_view letters = integers_of(stage);
  if (letters.find('x') != std::string_view::npos) return false;
  const auto has_indices = [&] { return (*static_cast<const char*>(passed.word(0)) & ~0x20) == 'I'; };
  for (size_t i = 0; i < letters.size(); ++i) {
    const bool is_read = letters[i] == 'i' || letters[i] == 'c' || (letters[i] == 'r' && has_indices());
    if (is_read && !fits_32_bits(integer_at(passed.word(i), true))) return false;
    // The arrays after it may then be empty.
    if (letters[i] == 'c' && integer_at(passed.word(i), true) < 1) return false;
  }
  return true;
}

void widen_stage_results(const Routine& stage, Passed& passed) {
  const std::string_view letters = integers_of(stage);
  int64_t found = 0;
  for (size_t i = 0; i < letters.size(); ++i) {
    const char letter = letters[i];
    if (letter == 'f' || letter == 'c') found = integer_at(passed.word(i), false);
    if (letter == 'f' || letter == 'o') widen(passed.word(i));
    if (letter == '1' || letter == '2') widen(passed.word(i), found * (letter - '0'));
  }
}

}  // namespace shunt
