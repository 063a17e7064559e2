#include "shim/loop/csr_step.hpp"

#include "backends/loop/elementwise.hpp"
#include "backends/loop/scalar.hpp"
#include "backends/native/kernels.hpp"
#include "policy/sparse/options.hpp"
#include "shim/dispatch/fork_gate.hpp"
#include "shim/dispatch/sites.hpp"
#include "shim/engine/runtime.hpp"
#include "shim/sparse/products.hpp"

namespace shunt::loop {
namespace {

constexpr const SparseRoutine& routine = sparse_routine_named("shunt_csr_mv");

// Threads pay from about this many entries each. On one, the two passes beat the plain loop by 3% with rows
// of 56 entries, and lost 30% with rows of 5 to 27.
constexpr int64_t least_shared_entries = 20'000;
constexpr int64_t shortest_serial_row = 56;

bool is_contiguous(const View& view, int64_t bytes) {
  return view.table == nullptr && view.stride[0] == bytes && view.base % bytes == 0;
}

// Addresses wrap, and never overflow.
void* element_of(const View& view, int64_t index) {
  return reinterpret_cast<void*>(view.base + static_cast<uintptr_t>(index) * view.stride[0]);
}

// An extent of 0 is refused later.
View bytes_of(const View& view, int64_t first, int64_t last) {
  int64_t bytes = 0, offset = 0;
  const bool overflows = __builtin_mul_overflow(last, view.stride[0], &offset) ||
                         __builtin_mul_overflow(last - first + 1, view.stride[0], &bytes);
  return {
      reinterpret_cast<intptr_t>(element_of(view, first)), {overflows ? 0 : bytes, 1}, {1, 0}, nullptr, {}};
}

// The copy counts from 0.
template <class From, class To>
void convert_starts(const void* starts, int64_t count, void* copy) {
  const auto* from = static_cast<const From*>(starts);
  const From first = from[0];
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) static_cast<To*>(copy)[i] = static_cast<To>(from[i] - first);
}

}  // namespace

CsrStep::CsrStep(const Site& site, const Step& step, const View* views)
    : step_(step),
      c_(views[step.c]),
      a_(views[step.a]),
      b_(views[step.b]),
      starts_(views[step.starts]),
      columns_(views[step.columns]),
      bytes_(site.roles[step.c].element_bytes),
      start_bytes_(site.roles[step.starts].element_bytes),
      index_bytes_(site.roles[step.columns].element_bytes) {}

bool CsrStep::lies_plainly() const {
  const int64_t rows = c_.extent[0];
  const auto holds_integers = [](const View& view, int64_t bytes) {
    return (bytes == 4 || bytes == 8) && is_contiguous(view, bytes);
  };
  return rows >= 1 && rows < INT32_MAX && starts_.extent[0] == rows + 1 && is_contiguous(c_, bytes_) &&
         is_contiguous(a_, bytes_) && is_contiguous(b_, bytes_) && holds_integers(starts_, start_bytes_) &&
         holds_integers(columns_, index_bytes_);
}

uint64_t CsrStep::scratch_bytes() const {
  return start_bytes_ != index_bytes_ ? (starts_.extent[0] * index_bytes_ + 63) & -64 : 0;
}

sparse::Csr CsrStep::starts_alone() const {
  return packed_csr(Precision::d, start_bytes_ == 8, 0, c_.extent[0], 0, element_of(starts_, 0), nullptr,
                    nullptr);
}

sparse::Csr CsrStep::matrix(char* scratch) const {
  const int64_t first = starts_alone().start(0);
  const void* starts = element_of(starts_, 0);
  if (start_bytes_ != index_bytes_) {
    (start_bytes_ == 8 ? convert_starts<int64_t, int32_t>
                       : convert_starts<int32_t, int64_t>)(starts, starts_.extent[0], scratch);
    starts = scratch;
  }
  sparse::Csr rows = packed_csr(bytes_ == 4 ? Precision::s : Precision::d, index_bytes_ == 8, 0, c_.extent[0],
                                0, starts, element_of(columns_, first), element_of(a_, first));
  rows.origin = rows.integer(starts, 0);
  return rows;
}

std::optional<Columns> CsrStep::survey(char* scratch, View* read) const {
  const sparse::Csr starts = starts_alone();
  const int64_t first = starts.start(0), end = starts.end(starts.rows - 1);
  if (!native::has_kernels(vector_unit()) || first < 0 || end <= first ||
      (index_bytes_ == 4 && end - first > INT32_MAX))
    return std::nullopt;
  const int64_t entries = end - first;
  Columns columns{-1, -1};
  between_forks([&] {
    const SparseRuling* ruling = runtime->sparse_ruling(routine);
    if (ruling == nullptr || ruling->mode == Mode::host) return;
    const int threads =
        runtime->situation(no_sparse_host(&step_).threading, ruling->mode == Mode::learn).threads;
    const auto tiles = static_cast<int>(std::clamp<int64_t>(entries / least_shared_entries, 1, threads));
    const bool is_wanted = tiles > 1 || entries >= shortest_serial_row * starts.rows ||
                           ruling->rule->mode == Mode::forced || switches.reporting;
    if (is_wanted && has_valid_starts(starts)) columns = columns_of(matrix(scratch), tiles);
  });
  if (columns.least < 0 || columns.most >= INT32_MAX) return std::nullopt;
  read[0] = bytes_of(a_, first, end - 1);
  read[1] = bytes_of(columns_, first, end - 1);
  read[2] = bytes_of(b_, columns.least, columns.most);
  return columns;
}

void CsrStep::run(char* scratch, Columns columns, double alpha, double beta) const {
  sparse::Csr rows = matrix(scratch);
  rows.base = static_cast<int>(columns.least);
  rows.columns = columns.most + 1 - columns.least;
  const bool overwrites = (step_.flags & flag::overwrites) != 0;
  if (!overwrites && beta == 0) scale_elements(rows.precision, c_, 0, {});
  const Scalar passed_alpha(alpha, rows.precision), passed_beta(overwrites  ? 0
                                                                : beta == 0 ? 1
                                                                            : beta,
                                                                rows.precision);
  const sparse::Product product{.alpha = &passed_alpha,
                                .beta = &passed_beta,
                                .x = {element_of(b_, columns.least), 1},
                                .y = {element_of(c_, 0), 1}};
  SparseCall call{routine};
  if (switches.reporting) call.site = name_site(&step_, step_.source, step_.name);
  enter_sparse(call, &step_, nullptr, [&](const SparseCall& entered) {
    return multiply_vectors(entered, {rows}, product), Returned{};
  });
}

}  // namespace shunt::loop
