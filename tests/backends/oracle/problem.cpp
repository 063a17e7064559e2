#include "tests/backends/oracle/problem.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <random>
#include <sstream>
#include <utility>

#include "backends/routine/check.hpp"
#include "tests/backends/oracle/formulas.hpp"

namespace shunt::test {
namespace {

const std::string* running = nullptr;

void name_the_fault(int signal) {
  if (running != nullptr) {
    const std::string line = "memory fault in " + *running + "\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
  }
  std::signal(signal, SIG_DFL);
}

Number random_number() {
  static std::minstd_rand engine;
  const auto next = [] { return static_cast<double>(engine()) / (1 << 30) - 1; };
  return {next(), next()};
}

std::string describe(const Call& call, const Arrangement& how) {
  std::ostringstream text;
  text << call.routine->name << ' ';
  for (size_t i = 0; i < call.operation().args.flags(); ++i)
    text << flag_field(call, call.operation().args[i]);
  text << " m=" << call.m << " n=" << call.n << " k=" << call.k << " padding=" << how.padding
       << " incx=" << how.incx << " incy=" << how.incy << " alpha=" << how.alpha << " beta=" << how.beta
       << " place=" << static_cast<int>(how.place);
  return text.str();
}

// The entry of operand `index` before the call.
Number first_value(const Call& call, size_t index, int64_t i, int64_t j, int64_t order) {
  const Signature& args = call.operation().args;
  const Number value = random_number();
  if (index == 0 && call.is(op::rotm) && i == 0) return -1;  // the flag for a full matrix
  // Well conditioned, with a unit diagonal too.
  if (index == 0 && args.has(Arg::diag))
    return i == j ? 3.0 + value : value / std::sqrt(4.0 * static_cast<double>(order));
  const bool hermitian =
      index == 0 ? call.is(op::hemm) || (call.operation().level == Level::blas2 && args.has(Arg::uplo))
                 : index == 2 && (call.is(op::herk) || call.is(op::her2k));
  return hermitian && i == j ? value.real() : value;
}

}  // namespace

const std::array<Arrangement, 6> arrangements{{
    {},
    {.padding = 3, .incx = 2, .incy = 3, .alpha = {0.7, -0.4}, .beta = 0},
    {.padding = 1, .incx = -2, .incy = -1, .alpha = -1, .beta = {1.3, 0.6}, .place = Place::after_guard},
    {.alpha = {0.7, -0.4}, .beta = {1.3, 0.6}, .place = Place::aligned_to_4_bytes},
    {.incx = -1, .incy = 2, .beta = 0},
    {.alpha = -1, .beta = 0, .place = Place::aligned_to_8_bytes},
}};

Number load_number(const char* array, int64_t position, Precision precision) {
  return with_element_type(precision, [&](auto value) {
    std::memcpy(&value, array + position * sizeof value, sizeof value);
    return Number(value);
  });
}

Number store_number(char* array, int64_t position, Precision precision, Number number) {
  return with_element_type(precision, [&]<class T>(T value) {
    if constexpr (std::is_floating_point_v<T>) {
      value = static_cast<T>(number.real());
    } else {
      value = T(number);
    }
    std::memcpy(array + position * sizeof value, &value, sizeof value);
    return Number(value);
  });
}

char* place_operand(size_t index, size_t bytes, Place place) {
  constexpr size_t room_bytes = 64 << 20;
  static char* const start = [] {
    auto* all =
        static_cast<char*>(mmap(nullptr, 9 * room_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    for (size_t i = 1; i < 9; i += 2) mprotect(all + i * room_bytes, room_bytes, PROT_READ | PROT_WRITE);
    std::signal(SIGSEGV, name_the_fault);
    return all;
  }();
  char* room = start + (2 * index + 1) * room_bytes;
  const size_t spare_bytes = place == Place::aligned_to_4_bytes   ? 4
                             : place == Place::aligned_to_8_bytes ? 8
                                                                  : 0;
  return place == Place::after_guard ? room : room + room_bytes - bytes - spare_bytes;
}

std::vector<Call> flag_combinations(const Routine& routine) {
  std::vector<Call> calls{{.routine = &routine}};
  const Signature& args = routine.operation->args;
  for (size_t i = 0; i < args.flags(); ++i) {
    std::vector<Call> longer;
    for (Call call : calls) {
      for (const char letter : std::string_view("NTCLRUV")) {
        flag_field(call, args[i]) = letter;
        if (is_valid_flag(routine, args[i], letter)) longer.push_back(call);
      }
    }
    calls = longer;
  }
  return calls;
}

Call sized(Call call, int64_t m, int64_t n, int64_t k) {
  const Signature& args = call.operation().args;
  call.m = args.has(Arg::m) ? m : 0;
  call.n = args.has(Arg::m) ? n : m;
  call.k = args.has(Arg::k) ? k : 0;
  call.ku = args.has(Arg::ku) ? k / 2 : 0;
  return call;
}

Problem::Problem(const Call& shape, const Arrangement& how)
    : call_(shape),
      description_(describe(shape, how)),
      scalar_offset_(how.place == Place::aligned_to_4_bytes ? 4 : 0) {
  const Signature& args = call_.operation().args;
  const Precision precision = call_.precision();
  const auto scalar = [&](std::array<char, 20>& memory, Arg real_role, Number value) {
    // A real scalar is followed by something that would spoil it as a complex one.
    memory.fill(0x55);
    return store_number(memory.data() + scalar_offset_, 0,
                        args.has(real_role) ? real_precision(precision) : precision, value);
  };
  const Number alpha = scalar(alpha_, Arg::real_alpha, how.alpha);
  const Number beta = scalar(beta_, Arg::real_beta, how.beta);
  const bool ignores_c = beta == 0.0 && call_.operation().level != Level::blas1 &&
                         (args.has(Arg::beta) || args.has(Arg::real_beta));
  // A lone vector of level 1 means nothing with a negative increment.
  const bool lone = call_.operation().level == Level::blas1 && !args.has(Arg::y);
  const std::array increments{int64_t{0}, lone ? std::abs(how.incx) : how.incx, how.incy};

  const std::array layouts = layouts_of(call_);
  std::vector<Dense> dense;
  for (size_t index = 0; index < 3; ++index) {
    Layout& layout = operands_[index].layout = layouts[index];
    layout.row_major = how.row_major;
    layout.ld = layout.storage == Layout::Storage::vector ? increments[index] : layout.height() + how.padding;
    Dense& matrix = dense.emplace_back(layout.rows, layout.columns);
    std::string& memory = operands_[index].before;
    memory.assign(layout.span() * element_bytes(precision), '\xff');
    layout.for_each([&](int64_t i, int64_t j, int64_t position) {
      if (index == 0 && i == j && call_.diag == 'U') {
        matrix(i, j) = 1;
      } else if (index != 2 || !ignores_c) {
        const bool is_zero = std::cmp_equal(index, how.sparse_operand) && random_number().real() < 0.98;
        matrix(i, j) = store_number(memory.data(), position, precision,
                                    is_zero ? 0 : first_value(call_, index, i, j, layout.rows));
      }
    });
    operands_[index].live = place_operand(index, memory.size(), how.place);
  }

  Values values{dense[0], dense[1], dense[2]};
  const std::array writes = apply_formula(call_, alpha, beta, values);
  expected_result_ = values.result;
  const std::array after{&values.a, &values.b, &values.c};
  for (size_t index = 0; index < 3; ++index) {
    if (!writes[index]) continue;
    Stored& operand = operands_[index];
    operand.expected.resize(operand.layout.span());
    operand.written.resize(operand.layout.span());
    operand.layout.for_each([&](int64_t i, int64_t j, int64_t position) {
      operand.expected[position] = (*after[index])(i, j);
      operand.written[position] = true;
    });
    // A NaN in an output's gaps would survive being scaled or added to.
    for (int64_t position = 0; position < operand.layout.span(); ++position) {
      if (!operand.written[position])
        operand.expected[position] = store_number(operand.before.data(), position, precision, 77);
    }
  }
}

testing::AssertionResult Problem::check(const std::function<bool(const Call&)>& run) {
  Call call = call_;
  const Signature& args = call.operation().args;
  const std::array fields{&call.a, &call.b, &call.c};
  for (size_t index = 0; index < 3; ++index) {
    const Stored& operand = operands_[index];
    std::ranges::copy(operand.before, operand.live);
    *fields[index] = {operand.live, operand.layout.ld};
  }
  if (args.has(Arg::alpha) || args.has(Arg::real_alpha)) call.alpha = alpha_.data() + scalar_offset_;
  if (args.has(Arg::beta) || args.has(Arg::real_beta)) call.beta = beta_.data() + scalar_offset_;
  result_.fill('\xff');
  if (call.operation().returns != Returns::nothing) call.result = result_.data();

  running = &description_;
  const bool done = run(call);
  running = nullptr;
  std::string fault = done ? fault_in_result() : "";
  for (const Stored& operand : operands_) {
    if (done && !operand.expected.empty()) {
      fault += fault_in(operand);
    } else if (std::string_view(operand.live, operand.before.size()) != operand.before) {
      fault += done ? "an input was changed" : "a refused call changed an operand";
    }
  }
  return fault.empty() ? testing::AssertionSuccess()
                       : testing::AssertionFailure() << description_ << ": " << fault;
}

std::string Problem::bits() const {
  std::string bits(result_.begin(), result_.end());
  for (const Stored& operand : operands_) {
    if (!operand.expected.empty()) bits.append(operand.live, operand.before.size());
  }
  return bits;
}

bool Problem::is_close(Number found, Number expected) const {
  const double epsilon = is_single(call_.precision()) ? 0x1p-23 : 0x1p-52;
  const auto terms = static_cast<double>(std::max({call_.m, call_.n, call_.k}) + 8);
  return norm(found - expected) <= 64 * epsilon * epsilon * terms * (terms + norm(expected));
}

std::string Problem::fault_in(const Stored& operand) const {
  for (int64_t position = 0; position < operand.layout.span(); ++position) {
    const Number found = load_number(operand.live, position, call_.precision());
    const Number expected = operand.expected[position];
    if (operand.written[position] ? is_close(found, expected) : found == expected) continue;
    std::ostringstream text;
    text << (operand.written[position] ? "element " : "unused element ") << position << " is " << found
         << ", not " << expected;
    return text.str();
  }
  return {};
}

std::string Problem::fault_in_result() const {
  const Returns returns = call_.operation().returns;
  if (returns == Returns::nothing) return {};
  const Precision precision = returns == Returns::element ? call_.precision()
                              : returns == Returns::real  ? real_precision(call_.precision())
                                                          : Precision::d;
  int64_t index = 0;
  std::memcpy(&index, result_.data(), sizeof index);
  const Number found =
      returns == Returns::index ? static_cast<double>(index) : load_number(result_.data(), 0, precision);
  if (returns == Returns::index ? found == expected_result_ : is_close(found, expected_result_)) return {};
  return "the value is " + testing::PrintToString(found) + ", not " +
         testing::PrintToString(expected_result_);
}

}  // namespace shunt::test
