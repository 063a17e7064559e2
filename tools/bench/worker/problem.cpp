#include "tools/bench/worker/problem.hpp"

#include <chrono>
#include <cstring>

#include "backends/routine/check.hpp"
#include "tools/bench/shape.hpp"

namespace shunt::tools {
namespace {

// Reading the clock takes about 25 ns, which a batch has to dwarf.
constexpr double least_batch_ns = 50'000;

// The copies of consumed operands stay in the first-level cache, as a program's one copy would.
constexpr size_t copies_bytes = 16'384;

constexpr double warm_up_share = 0.25;

double now_ns() {
  static const auto start = std::chrono::steady_clock::now();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

Precision result_precision(const Call& call) {
  if (call.operation().returns == Returns::wide_real) return Precision::d;
  return call.operation().returns == Returns::real ? real_precision(call.precision()) : call.precision();
}

// gesdd has no query for these. The sizes are from its documentation, and suit every job.
int64_t gesdd_real_workspace(int64_t small, int64_t large, char job) {
  return job == 'N' ? 7 * small
                    : std::max(5 * small * small + 5 * small, (2 * large + 2 * small + 1) * small);
}

// As far as both have rows.
void copy_columns(const Array& from, const Array& to) {
  if (from.extent.rows == to.extent.rows)
    return static_cast<void>(std::memcpy(to.data, from.data, to.bytes()));
  const size_t from_step = from.extent.rows * element_bytes(from.precision);
  const size_t to_step = to.extent.rows * element_bytes(to.precision);
  for (int64_t j = 0; j < to.extent.columns; ++j)
    std::memcpy(to.data + j * to_step, from.data + j * from_step, std::min(from_step, to_step));
}

}  // namespace

Problem::Problem(const Call& shape, const Variation& variation, void* function)
    : call_(shape), function_(function) {
  call_.lapack = &lapack_;
  allocate_operands(variation.pad);
  outcome_.alpha = variation.alpha;
  outcome_.beta = variation.beta;
  const auto scalar = [&](double value) {
    const Array array = arena_.allocate(call_.precision(), {1});
    array.set(0, value);
    return array.data;
  };
  const bool scales = call_.is(op::scal) || call_.is(op::real_scal);
  call_.alpha = scalar(call_.is(op::rot) ? rot_cosine : scales ? scal_factor : variation.alpha);
  call_.beta = scalar(call_.is(op::rot) ? rot_sine : variation.beta);
  outcome_.result = arena_.allocate(result_precision(call_), {1});

  if (call_.operation().level == Level::lapack) {
    const int64_t rank = std::min(op::rows_of_a(call_), call_.n);
    outcome_.pivots.resize(rank);
    outcome_.values =
        arena_.allocate(call_.is(op::geqrf) ? call_.precision() : real_precision(call_.precision()), {rank});
    lapack_.pivots = outcome_.pivots.data();
    lapack_.values = outcome_.values.data;
    lapack_.info = &outcome_.info;
  }
  fill_inputs(call_, outcome_.before, outcome_.pivots);
  if (call_.operation().args.has(Arg::values)) allocate_workspaces();
  build_arguments();
}

void Problem::allocate_operands(int pad) {
  const auto [a, b, c] = call_.operation().extents(call_);
  constexpr Extent rotm_parameters{5};
  const std::array extents{call_.is(op::rotm) ? rotm_parameters : a, b, c};
  const std::array uses = operand_uses(call_);
  constexpr std::array leading_dimensions{Arg::lda, Arg::ldb, Arg::ldc};
  size_t consumed_bytes = 0;
  for (size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[i];
    slot.original = slot.live = slot.returned = arena_.allocate(call_.precision(), extents[i]);
    const bool is_matrix = call_.operation().args.has(leading_dimensions[i]);
    if (is_matrix) slot.live.extent.rows += pad;
    integer_field(call_, leading_dimensions[i]) = is_matrix ? std::max<int64_t>(slot.live.extent.rows, 1) : 1;
    slot.use = uses[i];
    if (slot.use != Use::consumed) continue;
    slot.stride_bytes = (slot.live.bytes() + cache_line_bytes - 1) / cache_line_bytes * cache_line_bytes;
    consumed_bytes += slot.stride_bytes;
  }
  consumes_ = consumed_bytes > 0;
  if (consumes_) batch_calls_ = copies_ = std::max<size_t>(copies_bytes / consumed_bytes, 1);
  for (Slot& slot : slots_) {
    slot.live.data = arena_.allocate(slot.live.bytes() + (copies_ - 1) * slot.stride_bytes);
    slot.returned.data = pad == 0 ? slot.live.data : arena_.allocate(slot.returned.bytes());
  }
  outcome_.before = {slots_[0].original, slots_[1].original, slots_[2].original};
  outcome_.after = {slots_[0].returned, slots_[1].returned, slots_[2].returned};
}

// Each library gets the workspace that it asks for.
void Problem::allocate_workspaces() {
  const Array work = arena_.allocate(call_.precision(), {1});
  const Array rwork = arena_.allocate(real_precision(call_.precision()), {1});
  auto* iwork = reinterpret_cast<int32_t*>(arena_.allocate(sizeof(int32_t)));
  lapack_.work = {work.data, -1};
  lapack_.rwork = {rwork.data, -1};
  lapack_.iwork = {iwork, -1};
  build_arguments();
  loop_(function_, arguments_.data(), 0, 1, nullptr);

  // A size that came back as a float may have been rounded down.
  const auto size_in = [](const Array& answer) {
    const double size = answer[0].real() * (1 + 0x1p-23);
    if (!(size >= 0 && size < INT32_MAX)) throw WrongResult("the workspace query gave {}", answer[0].real());
    return static_cast<int64_t>(size);
  };
  lapack_.work.size = size_in(work);
  lapack_.rwork.size = size_in(rwork);
  lapack_.iwork.size = *iwork;
  if (call_.is(gesdd)) {
    const auto [small, large] = std::minmax(call_.m, call_.n);
    lapack_.rwork.size = is_complex(call_.precision()) ? gesdd_real_workspace(small, large, call_.job) : 0;
    lapack_.iwork.size = 8 * small;
  }
  lapack_.work.data = arena_.allocate(work.precision, {lapack_.work.size}).data;
  lapack_.rwork.data = arena_.allocate(rwork.precision, {lapack_.rwork.size}).data;
  lapack_.iwork.data = arena_.allocate(lapack_.iwork.size * sizeof(int32_t));
}

const void* Problem::address_of(Arg arg, size_t copy) {
  if (is_flag(arg)) return &flag_field(call_, arg);
  if (is_integer(arg)) return &integers_.emplace_back(static_cast<int32_t>(integer_field(call_, arg)));
  if (is_scalar(arg)) return scalar_field(call_, arg);
  if (arg > Arg::y) return array_field(call_, arg);
  const Slot& slot = slots_[arg == Arg::a ? 0 : arg == Arg::b || arg == Arg::x ? 1 : 2];
  return slot.live.data + copy * slot.stride_bytes;
}

void Problem::build_arguments() {
  const Signature& signature = call_.operation().args;
  std::vector<Arg> args(signature.begin(), signature.end());
  if (call_.is(gesdd)) {
    args.insert(args.end(), {Arg::work, Arg::lwork, Arg::rwork, Arg::iwork, Arg::info});
    if (!is_complex(call_.precision())) std::erase(args, Arg::rwork);
  }
  arguments_.clear();
  for (size_t copy = 0; copy < copies_; ++copy) {
    for (const Arg arg : args) arguments_.push_back(reinterpret_cast<Word>(address_of(arg, copy)));
    arguments_.insert(arguments_.end(), signature.flags(), 1);
  }
  loop_ = call_loop_for(*call_.routine, args.size() + signature.flags());
}

void Problem::restore(Use use) {
  for (const Slot& slot : slots_) {
    if (slot.use != use) continue;
    for (size_t copy = 0; copy < (use == Use::consumed ? copies_ : 1); ++copy) {
      Array target = slot.live;
      target.data += copy * slot.stride_bytes;
      copy_columns(slot.original, target);
    }
  }
}

void Problem::call_and_check() {
  for (const Use use : {Use::read, Use::updated, Use::consumed}) restore(use);
  // What an earlier call left in the outputs must not pass for this one's answer.
  outcome_.result.set(0, NAN);
  for (int64_t i = 0; i < outcome_.values.size(); ++i) outcome_.values.set(i, NAN);
  if (!call_.is(op::getrs)) std::ranges::fill(outcome_.pivots, 0);
  outcome_.info = INT32_MIN;
  loop_(function_, arguments_.data(), 0, 1, outcome_.result.data);

  for (const Slot& slot : slots_) {
    if (slot.returned.data != slot.live.data) copy_columns(slot.live, slot.returned);
    if (slot.use == Use::read &&
        std::memcmp(slot.returned.data, slot.original.data, slot.original.bytes()) != 0) {
      throw WrongResult("an input was changed");
    }
  }
  verify(call_, outcome_);
}

// The mean, not the least: the calls that Shunt spends on trials are part of its time.
double Problem::mean_call_ns(double duration_ns) {
  const size_t stride = consumes_ ? arguments_.size() / copies_ : 0;
  const double deadline_ns = now_ns() + duration_ns;
  double timed_ns = 0;
  size_t calls = 0;
  for (double end_ns = 0; end_ns < deadline_ns;) {
    restore(Use::consumed);
    const double start_ns = now_ns();
    loop_(function_, arguments_.data(), stride, batch_calls_, outcome_.result.data);
    end_ns = now_ns();
    timed_ns += end_ns - start_ns;
    calls += batch_calls_;
    if (!consumes_ && end_ns - start_ns < least_batch_ns) batch_calls_ *= 2;
  }
  return timed_ns / static_cast<double>(calls);
}

double Problem::take_turn(int turn_ms) {
  const double turn_ns = turn_ms * 1e6;
  restore(Use::updated);
  mean_call_ns(warm_up_share * turn_ns);
  return mean_call_ns(turn_ns);
}

}  // namespace shunt::tools
