// How the views of a step become the arguments of a routine. It is all derived from the routine table.
#pragma once

#include <algorithm>

#include "backends/routine/table.hpp"

namespace shunt::loop {

// One of a formula's operands, with no side or transpose.
struct Place {
  Operand Call::*operand = nullptr;        // null if there is none, or it is a function's value
  std::array<int64_t Call::*, 2> sizes{};  // of its rows and columns; a vector has no second
  char Call::*transpose = nullptr;         // the flag by which it may lie the other way
  bool is_triangle = false;

  constexpr bool is_matrix() const { return sizes[1] != nullptr; }
};

struct Recipe {
  uint64_t name = 0;  // its letters, the first in the lowest byte
  const Operation* operation = nullptr;
  std::array<const Routine*, 4> routines{};  // by precision
  std::array<Place, 3> places{};             // C, A and B
  int leader = -1;                           // the matrix that decides between rows and columns
  bool has_alpha = false, has_beta = false;
};

// 0 if it is too long.
constexpr uint64_t packed_name(const char* name) {
  uint64_t packed = 0;
  for (int i = 0; name[i] != '\0'; ++i) {
    if (i == 8) return 0;
    packed |= uint64_t{static_cast<unsigned char>(name[i])} << (8 * i);
  }
  return packed;
}

// A real BLAS routine with one output, whose matrices are in full storage.
constexpr bool has_formula(const Operation* operation) {
  const Signature& args = operation->args;
  const bool is_packed_or_banded =
      args.has(Arg::a) != args.has(Arg::lda) || (operation->level == Level::blas2 && args.has(Arg::k));
  const bool has_one_output = args.has(Arg::alpha) || args.has(Arg::diag) ||
                              operation->returns != Returns::nothing ||
                              (args.has(Arg::real_alpha) && !args.has(Arg::real_beta));
  return operation->level != Level::lapack && operation->freedom == Freedom::any &&
         operation->names[1] != nullptr && !is_packed_or_banded && has_one_output;
}

constexpr Place place_of(const Operation& operation, const Routine& routine, Arg array) {
  const Signature& args = operation.args;
  // Sizes that differ show which of them each extent is.
  const Call probe{.routine = &routine, .side = 'L', .trans_a = 'N', .trans_b = 'N', .m = 2, .n = 3, .k = 4};
  const auto size = [](int64_t value) { return std::array{&Call::m, &Call::n, &Call::k}.at(value - 2); };
  const Extents extents = operation.extents(probe);
  const bool is_second = array == Arg::b || array == Arg::x;
  const Extent extent = array == Arg::a ? extents.a : is_second ? extents.b : extents.c;
  Place place{array == Arg::a ? &Call::a : is_second ? &Call::b : &Call::c, {size(extent.rows)}};
  if (array == Arg::x || array == Arg::y) return place;
  place.sizes[1] = size(extent.columns);
  place.is_triangle = args.has(Arg::uplo) && extent.rows == extent.columns;
  if (array == Arg::b && args.has(Arg::trans_b)) {
    place.transpose = &Call::trans_b;
  } else if (array != Arg::c && args.has(Arg::trans_a)) {
    place.transpose = &Call::trans_a;
  }
  return place;
}

// The output is the last array among the arguments, unless it is the function's value.
constexpr Recipe recipe_of(const Operation& operation) {
  const Signature& args = operation.args;
  Recipe recipe{.name = packed_name(operation.names[1] + 1),
                .operation = &operation,
                .has_alpha = args.has(Arg::alpha) || args.has(Arg::real_alpha),
                .has_beta = args.has(Arg::beta)};
  for (const Precision precision : {Precision::s, Precision::d, Precision::c, Precision::z})
    recipe.routines[static_cast<size_t>(precision)] = find_routine(operation, precision);
  auto inputs = std::ranges::count_if(args, [](Arg arg) { return arg >= Arg::a; }) -
                (operation.returns == Returns::nothing ? 1 : 0);
  size_t next = 1;
  for (const Arg arg : args) {
    if (arg >= Arg::a)
      recipe.places.at(inputs-- > 0 ? next++ : 0) = place_of(operation, *recipe.routines[1], arg);
  }
  if (operation.level != Level::blas1) recipe.leader = recipe.places[0].is_matrix() ? 0 : 1;
  return recipe;
}

inline constexpr auto recipes = [] {
  std::array<Recipe, std::ranges::count_if(operations, has_formula)> all{};
  size_t count = 0;
  for (const Operation* operation : operations) {
    if (has_formula(operation)) all[count++] = recipe_of(*operation);
  }
  return all;
}();

// By a name without its precision. Null for a routine that has no formula of that kind.
inline const Recipe* find_recipe(const char* name) {
  const auto* found = std::ranges::find(recipes, packed_name(name), &Recipe::name);
  return found != recipes.end() ? found : nullptr;
}

}  // namespace shunt::loop
