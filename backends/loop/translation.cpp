#include "backends/loop/translation.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "backends/loop/elementwise.hpp"
#include "backends/loop/scalar.hpp"

namespace shunt::loop {
namespace {

constexpr int64_t line_bytes = 64;
// No machine has the memory for a larger copy, and sums of such sizes do not overflow.
constexpr int64_t most_copied_elements = int64_t{1} << 48;

// A stride that is a multiple of the element's size, in elements. Dividing takes several times as long.
int64_t in_elements(int64_t stride, int64_t bytes) {
  return stride >> std::countr_zero(static_cast<uint64_t>(bytes));
}

// The leading dimension with which the BLAS would find a matrix by rows or by columns, or 0.
int64_t leading_dimension(const View& view, bool by_rows, int64_t bytes) {
  const int inner = by_rows ? 1 : 0, outer = 1 - inner;
  if (view.table != nullptr || (view.extent[inner] > 1 && view.stride[inner] != bytes)) return 0;
  const int64_t ld = view.extent[outer] > 1 ? in_elements(view.stride[outer], bytes) : view.extent[inner];
  return ld >= view.extent[inner] && ld <= INT32_MAX ? ld : 0;
}

// Where it could be passed either way, or is copied either way as quickly, `otherwise` decides.
bool lies_by_rows(const View& view, int64_t bytes, bool otherwise) {
  if (leading_dimension(view, otherwise, bytes) != 0) return otherwise;
  if (leading_dimension(view, !otherwise, bytes) != 0) return !otherwise;
  if (view.table != nullptr) return table_axis(view) == 0;
  return std::abs(view.stride[1] / 2) < std::abs(view.stride[0] / 2);
}

// Copying it is quicker than the string instruction with which GCC would clear one.
constinit Call blank_call;

}  // namespace

// It is compiled for each recipe, which makes it several times as quick.
template <const Recipe* known>
[[gnu::flatten]] void Translation::lay_out(const std::array<const View*, 3>& views) {
  constexpr const Recipe& recipe = *known;
  constexpr const Signature& args = recipe.operation->args;
  if (args.has(Arg::side)) call_.side = 'L';
  if (args.has(Arg::uplo)) call_.uplo = (flags_ & flag::upper) != 0 ? 'U' : 'L';
  if (args.has(Arg::diag)) call_.diag = (flags_ & flag::unit_diagonal) != 0 ? 'U' : 'N';
  if (is_out_of_place() && !args.has(Arg::diag)) return;
#pragma GCC unroll 3
  for (int place = 0; place < 3; ++place) {
    const bool is_used =
        place == 0 || recipe.places[place].operand != nullptr || (place == 2 && is_out_of_place());
    arguments_[place].scratch_offset = -1;
    if (is_used && !take(recipe, place, views[place])) return;
  }
  if constexpr (recipe.leader >= 0) by_rows_ = lies_by_rows(*arguments_[recipe.leader].view, bytes_, false);
#pragma GCC unroll 3
  for (int place = 0; place < 3; ++place) {
    if (recipe.places[place].operand == nullptr) continue;
    recipe.places[place].is_matrix() ? lay_out_matrix(recipe, place) : lay_out_vector(recipe, place);
  }
  is_possible_ = true;
}

Translation::Translation(const Recipe& recipe, Precision precision, uint8_t flags,
                         const std::array<const View*, 3>& views)
    : recipe_(recipe),
      flags_(flags),
      precision_(precision),
      bytes_(element_bytes(precision)),
      call_(blank_call) {
  static constexpr auto by_recipe = []<size_t... R>(std::index_sequence<R...>) {
    return std::array{&Translation::lay_out<&recipes[R]>...};
  }
  (std::make_index_sequence<recipes.size()>{});
  call_.routine = recipe.routines[static_cast<size_t>(precision)];
  (this->*by_recipe[&recipe - recipes.data()])(views);
}

bool Translation::take(const Recipe& recipe, int place, const View* given) {
  if (given == nullptr) return false;
  // Out of place, B has the sizes of C.
  const Place& form = recipe.places[recipe.places[place].operand != nullptr ? place : 0];
  const auto conforms = [&](int axis) {
    const int64_t extent = given->extent[axis];
    if (form.sizes[axis] == nullptr) return extent == 1;
    const int64_t known = std::exchange(call_.*form.sizes[axis], extent);
    return extent >= 1 && extent <= INT32_MAX && (known == 0 || known == extent);
  };
  if (!conforms(0) || !conforms(1)) return false;
  if (given->table != nullptr) [[unlikely]] {
    extra_elements_ += static_cast<double>(given->extent[table_axis(*given)]);
    given = &(arguments_[place].evened = without_table(*given, part_of(recipe, place, flags_)));
  }
  const View& view = *(arguments_[place].view = given);
  const int64_t strides =
      (view.extent[0] > 1 ? view.stride[0] : 0) | (view.extent[1] > 1 ? view.stride[1] : 0);
  const int64_t real_bytes = is_single(precision_) ? 4 : 8;
  return (strides & (bytes_ - 1)) == 0 && (view.table != nullptr || (view.base & (real_bytes - 1)) == 0);
}

void Translation::reserve(int place, int64_t elements) {
  arguments_[place].scratch_offset = static_cast<int64_t>(scratch_bytes_);
  scratch_bytes_ += (std::min(elements, most_copied_elements) * bytes_ + line_bytes - 1) & -line_bytes;
  // Out of place, the copy is the price of the formula, and is made however the views lie.
  if (place != 0 || !is_out_of_place())
    extra_elements_ += static_cast<double>(elements) * (place == 0 ? 2 : 1);
}

void Translation::lay_out_vector(const Recipe& recipe, int place) {
  const bool needs_copy = place == 0 && is_out_of_place();
  Argument& argument = arguments_[place];
  const View& view = *argument.view;
  Operand& operand = call_.*recipe.places[place].operand;
  const int64_t step = view.extent[0] > 1 ? in_elements(view.stride[0], bytes_) : 1;
  argument.by_rows = false;
  if (needs_copy || view.table != nullptr || step == 0 || std::abs(step) > INT32_MAX) {
    operand.ld = 1;
    return reserve(place, view.extent[0]);
  }
  operand = {reinterpret_cast<void*>(line_at(view, 0, step < 0 ? view.extent[0] - 1 : 0)), step};
}

void Translation::lay_out_matrix(const Recipe& recipe, int place) {
  const bool needs_copy = place == 0 && is_out_of_place();
  const Place& form = recipe.places[place];
  Argument& argument = arguments_[place];
  const View& view = *argument.view;
  argument.by_rows = by_rows_;
  if (place != recipe.leader && form.transpose != nullptr && call_.*form.transpose != 0) {
    // It shares its flag with an earlier operand.
    argument.by_rows = by_rows_ != (call_.*form.transpose == 'T');
  } else if (place != recipe.leader && (form.transpose != nullptr || form.is_triangle)) {
    argument.by_rows = lies_by_rows(view, bytes_, by_rows_);
  }
  const bool is_turned = argument.by_rows != by_rows_;
  if (form.transpose != nullptr && place != 0) call_.*form.transpose = is_turned ? 'T' : 'N';
  if (form.is_triangle && is_turned) flip_uplo(call_);

  Operand& operand = call_.*form.operand;
  operand = {reinterpret_cast<void*>(view.base),
             needs_copy ? 0 : leading_dimension(view, argument.by_rows, bytes_)};
  if (operand.ld != 0) return;
  operand.ld = view.extent[argument.by_rows ? 1 : 0];
  reserve(place, view.extent[0] * view.extent[1]);
}

View Translation::copy_of(int place, char* scratch) const {
  const Argument& argument = arguments_[place];
  const View& view = *argument.view;
  const auto stride = argument.by_rows ? std::array{view.extent[1] * bytes_, bytes_}
                                       : std::array{bytes_, view.extent[0] * bytes_};
  return {reinterpret_cast<intptr_t>(scratch + argument.scratch_offset), view.extent, stride, nullptr, {}};
}

void Translation::run(double alpha, double beta, char* scratch, Callback<void(const Call&)> complete) {
  const Precision precision = precision_;
  const bool overwrites = (flags_ & flag::overwrites) != 0;
  const bool has_value = recipe_.places[0].operand == nullptr;
  // The result is made apart from C, and then added to it.
  const bool adds = has_value || is_out_of_place();
  // The BLAS takes a beta of 0 to mean that C is not read.
  const bool passes_beta = recipe_.has_beta && (overwrites || beta != 0);
  const View& c = *arguments_[0].view;
  const Part c_part = part_of(recipe_, 0, flags_);
  if (!passes_beta && overwrites && !adds) clear_elements(precision, c, c_part);
  if (!passes_beta && !overwrites && beta != 1) scale_elements(precision, c, beta, c_part);

  for (int place = 0; place < 3 && scratch_bytes_ != 0; ++place) {
    if (arguments_[place].scratch_offset < 0) continue;
    (call_.*recipe_.places[place].operand).data = scratch + arguments_[place].scratch_offset;
    if (place == 0 && passes_beta && overwrites) continue;
    copy_elements(precision, copy_of(place, scratch), *arguments_[place == 0 && adds ? 2 : place].view,
                  part_of(recipe_, place, flags_));
  }
  const Scalar passed_alpha(alpha, precision), passed_beta(!passes_beta ? 1
                                                           : overwrites ? 0
                                                                        : beta,
                                                           precision);
  Scalar value(0, precision);
  if (recipe_.has_alpha) call_.alpha = &passed_alpha;
  if (recipe_.has_beta) call_.beta = &passed_beta;
  if (has_value) call_.result = &value;
  // Level 1 pairs the same elements with all its vectors turned round, and kernels take no negative step.
  if (recipe_.leader < 0 && call_.x().ld < 0 && call_.y().ld <= 0)
    call_.x().ld = -call_.x().ld, call_.y().ld = -call_.y().ld;
  if (by_rows_) recipe_.operation->from_row_major(call_);
  complete(call_);

  const bool is_apart = has_value || arguments_[0].scratch_offset >= 0;
  const bool lacks_alpha = !recipe_.has_alpha && alpha != 1;
  if (!is_apart && !lacks_alpha) return;
  const View result = has_value  ? View{reinterpret_cast<intptr_t>(&value), {1, 1}, {}, nullptr, {}}
                      : is_apart ? copy_of(0, scratch)
                                 : c;
  if (lacks_alpha) scale_elements(precision, result, alpha, c_part);
  if (is_apart) (adds && !overwrites ? add_elements : copy_elements)(precision, c, result, c_part);
}

}  // namespace shunt::loop
