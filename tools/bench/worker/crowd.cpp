#include "tools/bench/worker/crowd.hpp"

#include <cstring>

#include "backends/routine/fields.hpp"
#include "backends/system/clock.hpp"
#include "tools/bench/protocol.hpp"
#include "tools/bench/random.hpp"

namespace shunt::tools {
namespace {

// An even crowd has this many calls, or as many as fit.
constexpr double most_calls = 1000, least_calls = 16, most_bytes = 4 << 20;
constexpr int uneven_groups = 100, most_in_a_group = 16;

constexpr std::array leading_dimensions{Arg::lda, Arg::ldb, Arg::ldc};

}  // namespace

Crowd::Crowd(const Call& shape, const Variation& variation, std::string_view way, const Lookup& find)
    : variation_(variation),
      is_batch_(protocol::has(way, protocol::batch)),
      is_shifted_(protocol::has(way, protocol::shifted)),
      function_(find(std::string(shape.routine->name) + (is_batch_ ? "_batch" : ""))) {
  if (protocol::has(way, protocol::region)) {
    begin_ = reinterpret_cast<void (*)()>(find("shunt_defer_begin"));
    end_ = reinterpret_cast<void (*)()>(find("shunt_defer_end"));
    if (begin_ == nullptr || end_ == nullptr) function_ = nullptr;
  }
  Random random(1);
  for (int i = 0; i < uneven_groups && protocol::has(way, protocol::uneven); ++i) {
    Call smaller = shape;
    for (int64_t* size : {&smaller.m, &smaller.n, &smaller.k}) *size = 1 + random.below(*size);
    add_group(smaller, 1 + random.below(most_in_a_group));
  }
  if (groups_.empty())
    add_group(shape, static_cast<size_t>(std::clamp(most_bytes / bytes_of(shape), least_calls, most_calls)));

  if (is_batch_) add_batch_arguments();
  for (const Group& group : groups_) {
    for (size_t i = 0; i < group.size && !is_batch_; ++i) add_arguments(group, group.first + i);
  }
  loop_ = call_loop_for(*shape.routine, arguments_.size() / (is_batch_ ? 1 : operands_[0].size()));
}

// The members of an operand lie side by side, as in an array of matrices.
void Crowd::add_group(const Call& shape, size_t size) {
  Group& group = groups_.emplace_back(Group{shape, {}, operands_[0].size(), size});
  Call& call = group.call;
  const auto [a, b, c] = call.operation().extents(call);
  const std::array extents{a, b, c};
  for (size_t i = 0; i < extents.size(); ++i) {
    const Array& original = group.originals[i] = arena_.allocate(call.precision(), extents[i]);
    const bool is_matrix = call.operation().args.has(leading_dimensions[i]);
    integer_field(call, leading_dimensions[i]) = is_matrix ? extents[i].rows : 1;
    std::byte* members = arena_.allocate(size * original.bytes());
    for (size_t member = 0; member < size; ++member)
      operands_[i].push_back(members + member * original.bytes());
  }
  fill_inputs(call, {group.originals[0], group.originals[1], group.originals[2]}, {});
  const Array scalars = arena_.allocate(call.precision(), {2});
  const auto [alpha, beta] = scalars_for(call, variation_);
  scalars.set(0, alpha);
  scalars.set(1, beta);
  call.alpha = scalars.data;
  call.beta = scalars.data + scalars.bytes() / 2;
}

// Calls of a group share their flags, integers and scalars, as those of a program's loop do.
void Crowd::add_arguments(const Group& group, size_t member) {
  const Call& call = group.call;
  const Signature& args = call.operation().args;
  const size_t words = args.size() + args.flags();
  for (const Arg arg : args) {
    const void* address = nullptr;
    if (arg >= Arg::a && arg <= Arg::y) {
      address = operands_[operand_index(arg)][member];
    } else if (member > group.first) {
      address = reinterpret_cast<void*>(arguments_[arguments_.size() - words]);
    } else if (is_integer(arg)) {
      address = &integers_.emplace_back(static_cast<int32_t>(integer_field(call, arg)));
    } else {
      address = is_flag(arg) ? &flag_field(call, arg) : scalar_field(call, arg);
    }
    arguments_.push_back(reinterpret_cast<Word>(address));
  }
  arguments_.insert(arguments_.end(), args.flags(), 1);
}

// Each argument of gemm becomes an array.
void Crowd::add_batch_arguments() {
  const auto add = [&](const void* address) { arguments_.push_back(reinterpret_cast<Word>(address)); };
  const auto add_for_each_group = [&](size_t bytes, const auto& address_in) {
    std::byte* array = arena_.allocate(groups_.size() * bytes);
    for (size_t i = 0; i < groups_.size(); ++i) std::memcpy(array + i * bytes, address_in(groups_[i]), bytes);
    add(array);
  };
  const auto integer = [&](int64_t value) { return &integers_.emplace_back(static_cast<int32_t>(value)); };
  for (const Arg arg : op::gemm.args) {
    if (is_flag(arg)) {
      add_for_each_group(1, [&](const Group& each) { return &flag_field(each.call, arg); });
    } else if (is_integer(arg)) {
      add_for_each_group(sizeof(int32_t),
                         [&](const Group& each) { return integer(integer_field(each.call, arg)); });
    } else if (is_scalar(arg)) {
      add_for_each_group(element_bytes(groups_[0].call.precision()),
                         [&](const Group& each) { return scalar_field(each.call, arg); });
    } else {
      add(operands_[operand_index(arg)].data());
    }
  }
  add(integer(std::ssize(groups_)));
  add_for_each_group(sizeof(int32_t),
                     [&](const Group& each) { return integer(static_cast<int64_t>(each.size)); });
  arguments_.insert(arguments_.end(), op::gemm.args.flags(), 1);
}

void Crowd::restore(bool all) {
  for (const Group& group : groups_) {
    const std::array uses = operand_uses(group.call);
    for (size_t i = 0; i < uses.size(); ++i) {
      for (size_t member = 0; member < group.size && (all || uses[i] == Use::consumed); ++member)
        std::memcpy(operands_[i][group.first + member], group.originals[i].data, group.originals[i].bytes());
    }
  }
}

void Crowd::call_all() {
  if (is_batch_) return loop_(function_, arguments_.data(), 0, 1, nullptr);
  const size_t calls = operands_[0].size(), words = arguments_.size() / calls;
  const size_t first = is_shifted_ ? passes_++ % 2 : 0;
  if (begin_ != nullptr) begin_();
  loop_(function_, &arguments_[first * words], words, calls - first, nullptr);
  loop_(function_, arguments_.data(), words, first, nullptr);
  if (end_ != nullptr) end_();
}

void Crowd::call_and_check() {
  restore(true);
  call_all();
  for (const Group& group : groups_) {
    for (size_t member = group.first; member < group.first + group.size; ++member) {
      const auto& [a, b, c] = group.originals;
      Outcome outcome;
      outcome.before = outcome.after = {a, b, c};
      outcome.after.a.data = operands_[0][member];
      outcome.after.b.data = operands_[1][member];
      outcome.after.c.data = operands_[2][member];
      outcome.alpha = variation_.alpha;
      outcome.beta = variation_.beta;
      verify(group.call, outcome);
    }
  }
}

double Crowd::take_turn(int turn_ms) {
  restore(true);
  const int64_t turn_ns = turn_ms * int64_t{1'000'000}, warm_ns = now_ns() + turn_ns / 4;
  int64_t timed_ns = 0, passes = 0;
  while (passes == 0 || now_ns() < warm_ns + turn_ns) {
    restore(false);
    const int64_t start_ns = now_ns();
    call_all();
    if (start_ns < warm_ns) continue;
    timed_ns += now_ns() - start_ns;
    ++passes;
  }
  return static_cast<double>(timed_ns) / product(passes, std::ssize(operands_[0]));
}

}  // namespace shunt::tools
