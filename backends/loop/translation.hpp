// One dense step as a call of the routine table, with copies of the operands that cannot be passed as they
// lie.
#pragma once

#include "backends/loop/recipe.hpp"
#include "backends/loop/view.hpp"
#include "backends/system/callback.hpp"

namespace shunt::loop {

// The part of operand `place` (0 for C, 1 for A, 2 for B) that the formula uses.
inline Part part_of(const Recipe& recipe, int place, uint8_t flags) {
  if (!recipe.places[place].is_triangle) return {};
  return {true, (flags & flag::upper) != 0,
          (flags & flag::unit_diagonal) != 0 && recipe.operation->args.has(Arg::diag)};
}

class Translation {
 public:
  // The views are C, A and B, or null. It reads their tables, but no element.
  Translation(const Recipe& recipe, Precision precision, uint8_t flags,
              const std::array<const View*, 3>& views);
  Translation(const Translation&) = delete;

  // False for views that do not conform, are misaligned, or have sizes past 32 bits.
  bool is_possible() const { return is_possible_; }

  const Routine& routine() const { return *call_.routine; }

  // The elements and pointers that have to be moved or read, besides the routine's own work.
  double extra_elements() const { return extra_elements_; }
  uint64_t scratch_bytes() const { return scratch_bytes_; }

  // `scratch` is aligned to a cache line. `complete` runs a valid call.
  void run(double alpha, double beta, char* scratch, Callback<void(const Call&)> complete);

 private:
  struct Argument {
    const View* view;
    View evened;             // stands for a view with a table
    int64_t scratch_offset;  // negative where it is passed as it lies
    bool by_rows;
  };

  template <const Recipe* recipe>
  void lay_out(const std::array<const View*, 3>& views);
  bool take(const Recipe& recipe, int place, const View* given);
  void lay_out_vector(const Recipe& recipe, int place);
  void lay_out_matrix(const Recipe& recipe, int place);
  void reserve(int place, int64_t elements);
  View copy_of(int place, char* scratch) const;
  bool is_out_of_place() const { return (flags_ & flag::out_of_place) != 0; }

  const Recipe& recipe_;
  uint8_t flags_;
  Precision precision_;
  int64_t bytes_;
  Call call_;
  std::array<Argument, 3> arguments_;
  bool by_rows_ = false, is_possible_ = false;
  double extra_elements_ = 0;
  uint64_t scratch_bytes_ = 0;
};

}  // namespace shunt::loop
