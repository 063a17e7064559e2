// Built without exceptions, as entry.hpp is.
#include "shim/entry/described_call.hpp"

#include <unistd.h>

#include <cstdlib>

#include "backends/system/kept_errno.hpp"
#include "backends/system/log.hpp"
#include "shim/defer/region.hpp"
#include "shim/entry/entry.hpp"
#include "shim/entry/form.hpp"

namespace shunt {
namespace {

constexpr size_t pivots_of_getrs = std::ranges::find(op::getrs.args, Arg::pivots) - op::getrs.args.begin();

// Null without memory.
void* narrowed_copy(const void* integers, int64_t count) {
  const KeptErrno kept;
  auto* copy = static_cast<int32_t*>(std::malloc((count + 1) * sizeof(int32_t)));
  for (int64_t i = 0; copy != nullptr && i < count; ++i)
    copy[i] = static_cast<const int32_t*>(integers)[2 * i];
  return copy;
}

class DescribedCall {
 public:
  DescribedCall(Passed& passed, const Symbol& symbol, const void* site)
      : passed_(passed), symbol_(symbol), form_(forms[symbol.id]), site_(site) {
    call_.routine = form_.routine;
  }

  [[gnu::noinline]] void complete() {
    const Convention convention = convention_at(site_, symbol_);
    if (convention.hides_result) {
      call_.n = integer_at(passed_.word(1), wide_);
      return static_cast<void>(dispatch(false, form_.words + 1));
    }
    const bool fits = decode();
    if (!fits && convention.is_narrowed) give_up("its integers do not fit 32 bits");
    const bool valid = from_layout() && fits && form_.first_bad_argument(call_) == 0;
    bool plannable = valid && !call_.conjugated && call_.n >= 0 && is_ordinary(call_);

    void* narrow_pivots = nullptr;
    if (wide_ && valid && call_.is(op::getrs)) {
      // The program's own may be shared between threads.
      narrow_pivots = decoded_.lapack.pivots = narrowed_copy(decoded_.lapack.pivots, call_.n);
      plannable = narrow_pivots != nullptr;
      if (convention.is_narrowed && !plannable) give_up("memory has run out");
      if (convention.is_narrowed) passed_.word(pivots_of_getrs) = narrow_pivots;
    }
    expect_value();
    const bool planned = dispatch(plannable, form_.words);
    if (narrow_pivots != nullptr) std::free(narrow_pivots);
    if (planned) return_planned_value();
    if (wide_ && (planned || convention.is_narrowed)) widen_results();
  }

 private:
  // Says whether all integers fit 32 bits.
  bool decode() {
    const auto put = [&](Move move, auto value) {
      std::memcpy(reinterpret_cast<char*>(&decoded_) + move.offset, &value, sizeof value);
    };
    if (call_.operation().level == Level::lapack) call_.lapack = &decoded_.lapack;
    const Arg* arg = call_.operation().args.begin();
    for (const Move move : form_.flags()) {
      const int32_t option = flag_in(passed_, move, symbol_.abi);
      put(move,
          symbol_.abi == Abi::cblas ? cblas_letter(*arg++, option) : upper_case(static_cast<char>(option)));
    }
    bool fits = true;
    for (const Move move : form_.integers()) {
      const int64_t value = integer_in(passed_, move, symbol_.abi, wide_);
      put(move, value);
      fits &= fits_32_bits(value);
    }
    for (const Move move : form_.pointers()) put(move, passed_.at(move.place));
    for (const Move move : form_.reals()) put(move, &passed_.at(move.place));
    return fits;
  }

  // Makes the call column-major, unless its layout or a flag is bad. Flags are checked where the caller put
  // them.
  bool from_layout() {
    if (!form_.has_layout) return true;
    const Signature& args = call_.operation().args;
    const auto is_good = [&](Arg arg) { return is_valid_flag(*call_.routine, arg, flag_field(call_, arg)); };
    if (!std::all_of(args.begin(), args.begin() + args.flags(), is_good)) return false;
    if (layout_in(passed_) != cblas_row_major) return layout_in(passed_) == cblas_column_major;
    call_.operation().from_row_major(call_);
    return true;
  }

  // Says whether a plan has completed the call.
  bool dispatch(bool plannable, size_t words) {
    const Shape shape = shape_of(call_);
    const SlotKey key = key_for_family(key_of(call_, plannable, symbol_, site_), symbol_.naming, shape);
    const auto to_host = [&](void* function) { call_with(function, passed_, words); };
    Slot* slot = nullptr;
    if (ThreadState* thread = this_thread; thread != nullptr) {
      const Frame frame(*thread, site_, symbol_.inside, symbol_.routine);
      slot = thread->find(frame.in_context(key));
      if (slot != nullptr && !slot->is_quick()) slot = nullptr;
      if (slot != nullptr) slot->count();
      if (slot != nullptr && slot->plan == &host_plan) return to_host(slot->host_function), false;
    }
    return (slot != nullptr && run_counted(*this_thread, *slot, call_)) ||
           serve({symbol_, key, shape, plannable ? &call_ : nullptr}, to_host);
  }

  // Lets a plan's value land where the caller takes it from.
  void expect_value() {
    const Returns returns = call_.operation().returns;
    if (returns == Returns::nothing || symbol_.sub) return;
    call_.result =
        returns == Returns::index ? static_cast<void*>(&passed_.integer_value) : &passed_.real_values;
  }

  void return_planned_value() {
    if (symbol_.abi == Abi::cblas && call_.operation().returns == Returns::index)
      passed_.integer_value = std::max<int64_t>(passed_.integer_value - 1, 0);
    if (!packs_complex_float && call_.precision() == Precision::c) {
      std::memcpy(&passed_.real_values[1], reinterpret_cast<char*>(&passed_.real_values) + sizeof(float),
                  sizeof(float));
    }
  }

  void widen_results() {
    const Operation& operation = call_.operation();
    if (operation.returns == Returns::index) widen(&passed_.integer_value);
    if (call_.lapack == nullptr) return;
    widen(call_.lapack->info);
    if (integer_at(call_.lapack->info, true) < 0) return;
    if (call_.is(op::getrf) || call_.is(op::gesv))
      widen(call_.lapack->pivots, std::min(op::rows_of_a(call_), call_.n));
    if (operation.args.has(Arg::iwork)) widen(call_.lapack->iwork.data);
  }

  [[noreturn]] void give_up(const char* reason) const {
    log(LogLevel::error, "no library has %s, and none can stand in for it: %s", symbol_.name().data(),
        reason);
    _exit(127);
  }

  Passed& passed_;
  const Symbol& symbol_;
  const Form& form_;
  const void* site_;
  const bool wide_ = is_wide(symbol_.naming);
  Decoded decoded_;
  Call& call_ = decoded_.call;
};

}  // namespace

void complete_described(Passed& passed, const Symbol& symbol, const void* site) {
  const auto work = [&] { return DescribedCall(passed, symbol, site).complete(), true; };
  // A region's queue holds only calls of the plain 32-bit names.
  this_thread != nullptr ? outside_regions(*this_thread, work) : work();
}

}  // namespace shunt
