#include "tools/bench/worker/problem.hpp"

#include <cstring>
#include <map>

#include "backends/routine/check.hpp"
#include "backends/system/clock.hpp"
#include "backends/system/text.hpp"
#include "tools/bench/shape.hpp"

namespace shunt::tools {
namespace {

// Reading the clock takes about 25 ns, which a batch has to dwarf.
constexpr int64_t least_batch_ns = 50'000;

// The copies of consumed operands stay in the first-level cache, as a program's one copy would.
constexpr size_t copies_bytes = 16'384;

constexpr double warm_up_share = 0.25;
// A plan's first calls find its code out of the cache and the workers asleep. A long call hides that.
constexpr double waking_ns = 220'000;
constexpr double long_call_ns = 3e6;

Precision result_precision(const Call& call) {
  if (call.operation().returns == Returns::wide_real) return Precision::d;
  return call.operation().returns == Returns::real ? real_precision(call.precision()) : call.precision();
}

// For the drivers that have no query for rwork, by their documentation. gesdd takes the most.
int64_t real_workspace(const Call& call) {
  const auto [small, large] = std::minmax({op::rows_of_a(call), call.n});
  if (!is_complex(call.precision())) return 0;
  if (!call.routine->name.ends_with("gesdd") || call.job == 'N') return 7 * small;
  return std::max(5 * small * small + 5 * small, (2 * large + 2 * small + 1) * small);
}

// As far as both have rows. A vector with an increment is the first row of a matrix.
void copy_columns(Array from, Array to) {
  if (from.extent.columns != to.extent.columns) {
    Extent& tight = (from.extent.columns == 1 ? from : to).extent;
    tight = {1, tight.rows};
  }
  if (from.extent.rows == to.extent.rows)
    return static_cast<void>(std::memcpy(to.data, from.data, to.bytes()));
  const size_t from_step = from.extent.rows * element_bytes(from.precision);
  const size_t to_step = to.extent.rows * element_bytes(to.precision);
  for (int64_t j = 0; j < to.extent.columns; ++j)
    std::memcpy(to.data + j * to_step, from.data + j * from_step, std::min(from_step, to_step));
}

}  // namespace

Problem::Problem(const Call& shape, const Variation& variation, void* function)
    : call_(varied(shape, variation)), function_(function) {
  call_.lapack = &lapack_;
  allocate_operands();
  outcome_.alpha = variation.alpha;
  outcome_.beta = variation.beta;
  const auto scalar = [&](double value) {
    const Array array = arena_.allocate(call_.precision(), {1});
    array.set(0, value);
    return array.data;
  };
  const auto [alpha, beta] = scalars_for(call_, variation);
  call_.alpha = scalar(alpha);
  call_.beta = scalar(beta);
  outcome_.result = arena_.allocate(result_precision(call_), {1});

  if (call_.operation().level == Level::lapack) allocate_results();
  fill_inputs(call_, outcome_.before, outcome_.pivots);
  if (call_.operation().args.has(Arg::values) || driver_of(call_) != nullptr) allocate_workspaces();
  build_arguments();
}

void Problem::allocate_results() {
  const int64_t rank = std::min(op::rows_of_a(call_), call_.n);
  const bool is_schur = solves(call_, Solves::schur);
  const Precision precision = call_.precision();
  outcome_.pivots.resize(rank);
  outcome_.values = arena_.allocate(call_.is(op::geqrf) || is_schur ? precision : real_precision(precision),
                                    {is_schur && !is_complex(precision) ? 2 * rank : rank});
  spare_ = arena_.allocate(2 * rank * sizeof(int32_t));
  lapack_.pivots = outcome_.pivots.data();
  lapack_.values = outcome_.values.data;
  lapack_.info = &outcome_.info;
}

// The same library solves the same problem in full, which its equations can check.
void Problem::find_whole_spectrum() {
  const Call whole{.routine = call_.routine,
                   .side = call_.side != 0 ? 'A' : '\0',
                   .uplo = call_.uplo,
                   .job = 'V',
                   .n = call_.n};
  Problem problem(whole, {}, function_);
  problem.check_one_call();
  outcome_.whole_spectrum = arena_.allocate(outcome_.values.precision, outcome_.values.extent);
  copy_columns(problem.outcome_.values, outcome_.whole_spectrum);
}

void Problem::allocate_operands() {
  const auto [a, b, c] = call_.operation().extents(call_);
  constexpr Extent rotm_parameters{5};
  const std::array extents{call_.is(op::rotm) ? rotm_parameters : a, b, c};
  const std::array uses = operand_uses(call_);
  constexpr std::array leading_dimensions{Arg::lda, Arg::ldb, Arg::ldc};
  size_t consumed_bytes = 0;
  for (size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[i];
    slot.original = slot.live = slot.returned = arena_.allocate(call_.precision(), extents[i]);
    const int64_t step = integer_field(call_, leading_dimensions[i]);
    if (call_.operation().args.has(leading_dimensions[i])) {
      slot.live.extent.rows = step;
    } else if (step > 1) {
      slot.live.extent = {step, extents[i].rows};
    }
    slot.use = uses[i];
    if (slot.use != Use::consumed) continue;
    slot.stride_bytes = (slot.live.bytes() + cache_line_bytes - 1) / cache_line_bytes * cache_line_bytes;
    consumed_bytes += slot.stride_bytes;
  }
  consumes_ = consumed_bytes > 0;
  if (consumes_) batch_calls_ = copies_ = std::max<size_t>(copies_bytes / consumed_bytes, 1);
  for (Slot& slot : slots_) {
    slot.live.data = arena_.allocate(slot.live.bytes() + (copies_ - 1) * slot.stride_bytes);
    slot.returned.data =
        slot.live.size() == slot.returned.size() ? slot.live.data : arena_.allocate(slot.returned.bytes());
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
  loop_(function_, arguments_.data(), 0, 1, outcome_.result.data);

  // A size that came back as a float may have been rounded down.
  const auto size_in = [](const Array& answer) {
    const double size = answer[0].real() * (1 + 0x1p-23);
    if (!(size >= 0 && size < INT32_MAX)) throw WrongResult("the workspace query gave {}", answer[0].real());
    return static_cast<int64_t>(size);
  };
  lapack_.work.size = size_in(work);
  lapack_.rwork.size = size_in(rwork);
  lapack_.iwork.size = *iwork;
  if (driver_of(call_) != nullptr) {
    lapack_.rwork.size = std::max(lapack_.rwork.size, real_workspace(call_));
    lapack_.iwork.size = std::max(lapack_.iwork.size, 8 * std::ssize(outcome_.pivots));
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
  const Slot& slot = slots_[operand_index(arg)];
  return slot.live.data + copy * slot.stride_bytes;
}

const void* Problem::address_of(std::string_view driver_argument, size_t copy) {
  using enum Arg;
  static const std::map<std::string_view, Arg> roles{
      {"job", job},     {"side", side},     {"uplo", uplo},     {"m", m},           {"n", n},
      {"k", k},         {"a", a},           {"lda", lda},       {"b", b},           {"ldb", ldb},
      {"c", c},         {"ldc", ldc},       {"values", values}, {"work", work},     {"lwork", lwork},
      {"rwork", rwork}, {"lrwork", lrwork}, {"iwork", iwork},   {"liwork", liwork}, {"info", info}};
  static constexpr double zero = 0;  // in either precision
  if (driver_argument == "0") return &zero;
  if (driver_argument == "1") return &integers_.emplace_back(1);
  if (driver_argument == "found") return &outcome_.found;
  if (driver_argument == "spare") return spare_;
  if (driver_argument == "wi") return outcome_.values.data + outcome_.values.bytes() / 2;
  return address_of(roles.at(driver_argument), copy);
}

void Problem::build_arguments() {
  const Signature& signature = call_.operation().args;
  arguments_.clear();
  const auto add = [&](const void* address) { arguments_.push_back(reinterpret_cast<Word>(address)); };
  size_t in_a_call = 0;
  for (size_t copy = 0; copy < copies_; ++copy) {
    if (const Driver* driver = driver_of(call_)) {
      for (const std::string_view name : split_items(driver->arguments, ' ')) {
        if (!name.ends_with(is_complex(call_.precision()) ? "wi" : "rwork")) add(address_of(name, copy));
      }
    } else {
      for (const Arg arg : signature) add(address_of(arg, copy));
    }
    arguments_.insert(arguments_.end(), signature.flags(), 1);
    if (copy == 0) in_a_call = arguments_.size();
  }
  loop_ = call_loop_for(*call_.routine, in_a_call);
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

void Problem::load_inputs() {
  for (const Use use : {Use::read, Use::updated, Use::consumed}) restore(use);
}

void Problem::call_and_check() {
  if (needs_whole_spectrum(call_) && outcome_.whole_spectrum.size() == 0) find_whole_spectrum();
  check_one_call();
}

void Problem::check_one_call() {
  load_inputs();
  // What an earlier call left in the outputs must not pass for this one's answer.
  outcome_.result.set(0, NAN);
  for (int64_t i = 0; i < outcome_.values.size(); ++i) outcome_.values.set(i, NAN);
  if (!call_.is(op::getrs)) std::ranges::fill(outcome_.pivots, 0);
  outcome_.info = outcome_.found = INT32_MIN;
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
  const int64_t deadline_ns = now_ns() + static_cast<int64_t>(duration_ns);
  int64_t timed_ns = 0;
  size_t calls = 0;
  for (int64_t end_ns = 0; calls == 0 || end_ns < deadline_ns;) {
    restore(Use::consumed);
    const int64_t start_ns = now_ns();
    loop_(function_, arguments_.data(), stride, batch_calls_, outcome_.result.data);
    end_ns = now_ns();
    timed_ns += end_ns - start_ns;
    calls += batch_calls_;
    if (!consumes_ && end_ns - start_ns < least_batch_ns) batch_calls_ *= 2;
  }
  return static_cast<double>(timed_ns) / static_cast<double>(calls);
}

double Problem::take_turn(int turn_ms) {
  const double turn_ns = turn_ms * 1e6;
  restore(Use::updated);
  mean_call_ns(warm_up_share * turn_ns);
  return mean_call_ns(turn_ns);
}

double Problem::take_short_turn(double turn_ns) {
  if (!consumes_) batch_calls_ = 1;
  const double first_ns = mean_call_ns(0);
  if (first_ns >= long_call_ns) return first_ns;
  if (first_ns < waking_ns) mean_call_ns(waking_ns);
  return mean_call_ns(turn_ns);
}

}  // namespace shunt::tools
