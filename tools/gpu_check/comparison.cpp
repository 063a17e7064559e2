#include "tools/gpu_check/comparison.hpp"

#include <fmt/format.h>

#include "backends/gpu/tiling.hpp"
#include "backends/gpu/view.hpp"
#include "backends/routine/check.hpp"
#include "tools/bench/random.hpp"

namespace shunt::tools {
namespace {

constexpr int64_t padding = 3;
// In units of epsilon * sqrt(size) * the largest entry. TF32 in place of FP32 is well above it.
constexpr double most_error_units = 16;
// Outside an output, where a NaN would hide a write.
constexpr double marker = 7;

constexpr std::array roles{Arg::a, Arg::b, Arg::c};

bool is_lapack(const Call& call) { return call.operation().level == Level::lapack; }
size_t output_index(const Call& call) { return is_lapack(call) ? 0 : gpu::output_of(call) == Arg::b ? 1 : 2; }

Array array_of(std::vector<std::byte>& bytes, Precision precision) {
  return {bytes.data(), precision, {std::ssize(bytes) / element_bytes(precision)}};
}

Precision precision_of_values(const Call& call) {
  return call.is(op::geqrf) ? call.precision() : real_precision(call.precision());
}

// A square A is close to diagonal. So triangles are well conditioned, and each pivot, each reflector's sign
// and each eigenvector is beyond doubt.
Number entry_of_a(const Call& call, int64_t i, int64_t j, Number random) {
  if (!is_lapack(call) && call.diag == 0) return random;
  const int64_t rank = is_lapack(call) ? std::min(op::rows_of_a(call), call.n) : op::side_order(call);
  const Number small = random / (4 * std::sqrt(static_cast<double>(rank)));
  if (i != (call.is(op::getrf) ? (j + 5) % rank : j) || j >= rank) return small;
  return small + (call.job != 0 ? static_cast<double>(i) : 3);
}

}  // namespace

Comparison::Comparison(const Call& shape, Data data, SerialBackend& cpu) : call_(shape) {
  const Signature& args = call_.operation().args;
  const auto set_scalar = [&](std::array<std::byte, 16>& bytes, Arg real_role, Number value) {
    Array{bytes.data(), args.has(real_role) ? real_precision(call_.precision()) : call_.precision()}.set(
        0, value);
  };
  set_scalar(alpha_, Arg::real_alpha, {0.7, -0.4});
  set_scalar(beta_, Arg::real_beta, data == Data::zero_beta ? 0 : Number{1.3, 0.6});
  for (size_t index = 0; index < roles.size(); ++index) fill(index, data);

  if (is_lapack(call_)) {
    const int64_t rank = std::min(op::rows_of_a(call_), call_.n);
    const auto size = [&](Arg arg) { return args.has(arg) ? least_workspace(call_, arg) + 64 * call_.n : 0; };
    before_.pivots.resize(args.has(Arg::pivots) ? rank : 0);
    before_.values.resize(args.has(Arg::values) ? rank * element_bytes(precision_of_values(call_)) : 0);
    before_.work.resize(size(Arg::lwork) * element_bytes(call_.precision()));
    before_.rwork.resize(size(Arg::lrwork) * element_bytes(real_precision(call_.precision())));
    before_.iwork.resize(size(Arg::liwork));
  }
  expected_ = before_;
  if (!run_on(expected_, [&](const Call& call) { return cpu.run_alone(call); })) {
    throw std::runtime_error(fmt::format("the CPU library has no {}", call_.routine->name));
  }
}

Array Comparison::matrix_in(Memory& memory, size_t index) const {
  return array_of(memory.matrices[index], call_.precision());
}

void Comparison::fill(size_t index, Data data) {
  const gpu::View view = gpu::view_of(call_, roles[index]);
  const int64_t ld = (index == 0 ? call_.a : index == 1 ? call_.b : call_.c).ld = view.rows + padding;
  before_.matrices[index].resize(ld * view.columns * view.element_bytes);
  const Array matrix = matrix_in(before_, index);
  const bool is_output = index == output_index(call_);
  Random random(index + 1);
  for (int64_t j = 0; j < view.columns; ++j) {
    const Range used = view.rows_in({j, j + 1});
    for (int64_t i = 0; i < ld; ++i) {
      Number value{random.next(), random.next()};
      if (index == 0) value = entry_of_a(call_, i, j, value);
      if (i == j && view.real_diagonal) value = value.real();
      if (data == Data::singular && j == view.columns / 2) value = 0;
      if ((index == 0 && i == j && call_.diag == 'U') || (index == 2 && data == Data::zero_beta)) value = NAN;
      if (i < used.begin || i >= used.end) value = is_output ? marker : NAN;
      matrix.set(i + j * ld, value);
    }
  }
}

bool Comparison::run_on(Memory& memory, const std::function<bool(const Call&)>& run) const {
  const auto workspace = [](std::vector<std::byte>& bytes, Precision precision) {
    return Workspace{bytes.data(), array_of(bytes, precision).size()};
  };
  LapackArguments lapack{.pivots = memory.pivots.data(),
                         .values = memory.values.data(),
                         .work = workspace(memory.work, call_.precision()),
                         .rwork = workspace(memory.rwork, real_precision(call_.precision())),
                         .iwork = {memory.iwork.data(), std::ssize(memory.iwork)},
                         .info = &memory.info};
  Call call = call_;
  call.alpha = alpha_.data();
  call.beta = beta_.data();
  call.a.data = memory.matrices[0].data();
  call.b.data = memory.matrices[1].data();
  call.c.data = memory.matrices[2].data();
  call.lapack = &lapack;
  const bool done = run(call);
  if (done && call.job == 'V') align_eigenvectors(memory);
  return done;
}

// Each is fixed only up to a factor of size 1. This makes its largest entry positive.
void Comparison::align_eigenvectors(Memory& memory) const {
  const Array a = matrix_in(memory, 0);
  for (int64_t j = 0; j < call_.n; ++j) {
    const int64_t top = j * call_.a.ld;
    const Number turn = conj(a[top + j]) / abs(a[top + j]);
    for (int64_t i = top; i < top + call_.n; ++i) a.set(i, a[i] * turn);
  }
}

void Comparison::compare(const Array& found, const Array& expected, const char* name,
                         Verdict& verdict) const {
  double largest = 0;
  for (int64_t i = 0; i < expected.size(); ++i) {
    if (expected[i] != marker) largest = std::max(largest, norm(expected[i]));
  }
  // An eigenvector's error is that of the matrix, whose norm is its order, over a gap of 1.
  const auto size = static_cast<double>(std::max({call_.m, call_.n, call_.k}));
  const double growth = call_.job == 'V' && found.size() > call_.n ? size : std::sqrt(size);
  const double epsilon = is_single(call_.precision()) ? 0x1p-23 : 0x1p-52;
  const double allowed = most_error_units * epsilon * growth * std::sqrt(largest);
  for (int64_t i = 0; i < expected.size() && verdict.fault.empty(); ++i) {
    if (found[i] == expected[i]) continue;
    const double error = std::sqrt(norm(found[i] - expected[i])) / allowed;
    if (error <= 1) {
      verdict.error = std::max(verdict.error, error);
      continue;
    }
    verdict.fault = fmt::format("element {} of {} is ({}, {}), and ({}, {}) on the CPU", i, name,
                                found[i].real(), found[i].imag(), expected[i].real(), expected[i].imag());
  }
}

Comparison::Verdict Comparison::judge(const std::function<bool(const Call&)>& run) const {
  Memory found = before_;
  Verdict verdict;
  verdict.done = run_on(found, run);
  if (!verdict.done) {
    if (found != before_) verdict.fault = "it declined, but changed an argument";
    return verdict;
  }
  Memory expected = expected_;
  const size_t output = output_index(call_);
  for (size_t index = 0; index < roles.size(); ++index) {
    if (index != output && found.matrices[index] != before_.matrices[index])
      verdict.fault = "an input was changed";
  }
  if (found.pivots != expected.pivots) verdict.fault = "the pivots differ from the CPU's";
  if (found.info != expected.info)
    verdict.fault = fmt::format("info is {}, and {} on the CPU", found.info, expected.info);
  const auto is_too_small = [&](std::vector<std::byte>& work, Arg arg, Precision precision) {
    return !work.empty() &&
           array_of(work, precision)[0].real() < static_cast<double>(least_workspace(call_, arg));
  };
  if (is_too_small(found.work, Arg::lwork, call_.precision()) ||
      is_too_small(found.rwork, Arg::lrwork, real_precision(call_.precision())) ||
      (!found.iwork.empty() && found.iwork[0] < least_workspace(call_, Arg::liwork))) {
    verdict.fault = "a workspace does not start with a size that would do";
  }
  const Precision values = precision_of_values(call_);
  compare(array_of(found.values, values), array_of(expected.values, values), "the values", verdict);
  // Without eigenvectors, LAPACK leaves only scraps in A.
  if (call_.job != 'N') compare(matrix_in(found, output), matrix_in(expected, output), "the output", verdict);
  return verdict;
}

}  // namespace shunt::tools
