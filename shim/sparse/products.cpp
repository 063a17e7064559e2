#include "shim/sparse/products.hpp"

#include <algorithm>

#include "backends/machine/cpu.hpp"
#include "backends/routine/scalars.hpp"
#include "backends/system/clock.hpp"
#include "policy/sparse/options.hpp"
#include "shim/dispatch/books.hpp"
#include "shim/engine/runtime.hpp"
#include "shim/sparse/audit.hpp"

namespace shunt {
namespace {

using sparse::Csr;
using sparse::Form;
using sparse::HostKind;
using sparse::Product;
using sparse::Structure;

uint32_t flags_of(const Form& form, bool by_rows) {
  uint32_t flags = static_cast<uint8_t>(form.transposed ? (form.conjugated ? 'C' : 'T') : 'N');
  int shift = 0;
  const auto add = [&](char letter) { flags |= static_cast<uint32_t>(letter) << (shift += 8); };
  if (form.structure != Structure::general) add("GSHATD"[static_cast<size_t>(form.structure)]);
  if (form.structure != Structure::general && form.structure != Structure::diagonal)
    add(form.upper ? 'U' : 'L');
  if (by_rows) add('R');
  return flags;
}

int64_t entries_of(const sparse::Source& source) {
  const auto* rows = std::get_if<Csr>(&source);
  return rows != nullptr ? rows->entries() : std::get<sparse::Coo>(source).entries;
}

// A call on its way into the report, if there is one.
class Booking {
 public:
  Booking(const SparseCall& call, const SparseOperand* matrix, uint32_t flags, int64_t k) {
    if (!switches.reporting || call.is_hosts_own) return;
    key_ = {call.routine.name.data(), flags, call.is_nested, false, {}, &host_plan, 0, call.site};
    if (matrix != nullptr) {
      key_->shape = matrix->shape();
      key_->shape.k = k;
      key_->nonzeros = entries_of(matrix->source);
    }
    // The planner tells its own reasons.
    const SparseRuling* ruling = runtime->sparse_ruling(call.routine);
    tally_.account.reason =
        ruling != nullptr && ruling->mode == Mode::host ? Reason::setting : Reason::only_host;
    start_ns_ = now_ns();
  }

  // Null without a report.
  Account* account() { return key_ ? &tally_.account : nullptr; }

  // The matrix's values and indices, and both sets of vectors.
  void describe(const SparseOperand& matrix, const Product& product) {
    if (!key_) return;
    unnoticed([&] {
      const auto entries = static_cast<double>(key_->nonzeros),
                 vectors = static_cast<double>(product.vectors);
      const auto value_bytes = static_cast<double>(element_bytes(matrix.precision()));
      const int index_bytes = std::visit([](const auto& each) { return each.wide ? 8 : 4; }, matrix.source);
      tally_.flops = entries * vectors * (is_complex(matrix.precision()) ? 8 : 2);
      tally_.bytes = entries * (value_bytes + index_bytes) +
                     static_cast<double>(key_->shape.m + key_->shape.n) * vectors * value_bytes;
    });
  }

  void add(const Plan* plan, uint64_t calls = 1) {
    if (!key_) return;
    const int64_t ns = now_ns() - start_ns_;
    key_->plan = plan;
    if (plan != &host_plan && tally_.account.reason == Reason::only_host) tally_.account = {};
    unnoticed([&] {
      tally_.calls = calls;
      tally_.ns = static_cast<double>(ns);
      book_calls(*key_, tally_);
    });
    start_ns_ = now_ns();
  }

 private:
  std::optional<LedgerKey> key_;
  CallTally tally_;
  int64_t start_ns_ = 0;
};

HostKind kind_of(const SparseRoutine& routine, const SparseHost& host) {
  if (host.function == nullptr) return HostKind::none;
  return routine.family == SparseFamily::mkl || routine.family == SparseFamily::old_mkl ? HostKind::mkl
                                                                                        : HostKind::loops;
}

// Libraries disagree on what an alpha of zero reads, and on vectors that overlap.
bool is_ordinary(const SparseOperand& matrix, const Product& product, bool has_host) {
  const Shape shape = matrix.shape();
  return shape.m > 0 && shape.n > 0 && product.vectors > 0 && !vectors_overlap(matrix, product) &&
         !(has_host && is_zero(product.alpha, matrix.precision()));
}

// The planner takes about 200 ns, which is more than a kernel saves on so few multiplications.
constexpr int64_t least_planned_work = 256;

bool is_too_small_to_learn(const SparseCall& call, const SparseOperand& matrix, int64_t vectors) {
  const Shape shape = matrix.shape();
  if (std::max({shape.m, shape.n, vectors}) >= least_planned_work ||
      entries_of(matrix.source) * vectors >= least_planned_work)
    return false;
  const SparseRuling* ruling = runtime->sparse_ruling(call.routine);
  return ruling != nullptr && ruling->mode == Mode::learn;
}

}  // namespace

Csr packed_csr(Precision precision, bool wide, int base, int64_t rows, int64_t columns, const void* starts,
               const void* indices, const void* values) {
  Csr matrix{precision, wide, base, base, rows, columns, starts, nullptr, indices, values};
  matrix.ends = static_cast<const char*>(starts) + matrix.index_bytes();
  return matrix;
}

bool has_valid_sizes(const SparseOperand& matrix, const Product& product) {
  const auto [x_length, y_length] = matrix.lengths(product.form);
  if (product.form.structure != Structure::general && x_length != y_length) return false;
  if (product.by_rows) return product.vectors >= 0 && std::min(product.x.ld, product.y.ld) >= product.vectors;
  return product.vectors == 1 ||
         (product.vectors >= 0 && product.x.ld >= x_length && product.y.ld >= y_length);
}

bool vectors_overlap(const SparseOperand& matrix, const Product& product) {
  // Runs of bytes, `pitch` apart.
  struct Runs {
    uintptr_t first, count, length, pitch;
    uintptr_t end() const { return first + (count - 1) * pitch + length; }
  };
  const auto runs_of = [&](const Operand& operand, int64_t length) {
    const uintptr_t bytes = element_bytes(matrix.precision());
    return Runs{reinterpret_cast<uintptr_t>(operand.data),
                static_cast<uintptr_t>(product.by_rows ? length : product.vectors),
                (product.by_rows ? product.vectors : length) * bytes, operand.ld * bytes};
  };
  const auto [x_length, y_length] = matrix.lengths(product.form);
  if (x_length == 0 || y_length == 0 || product.vectors == 0) return false;
  Runs low = runs_of(product.x, x_length), high = runs_of(product.y, y_length);
  if (low.first > high.first) std::swap(low, high);
  if (low.end() <= high.first) return false;
  // They may be different rows or columns of one array.
  if (low.pitch != high.pitch || low.pitch == 0) return true;
  const uintptr_t offset = (high.first - low.first) % low.pitch;
  return offset < low.length || offset + high.length > low.pitch;
}

std::optional<sparse::Terms> terms_of(const SparseRoutine& routine, const SparseHost& host) {
  const SparseRuling* ruling = runtime->sparse_ruling(routine);
  const HostKind kind = kind_of(routine, host);
  if (ruling == nullptr || (ruling->mode == Mode::host && kind != HostKind::none)) return std::nullopt;
  const Situation situation = runtime->situation(host.threading, ruling->mode == Mode::learn);
  return sparse::Terms{ruling->rule, situation.threads, kind,
                       kind == HostKind::mkl ? situation.host_threads : 1};
}

Returned record_and_forward(const SparseCall& call, const SparseOperand* matrix) {
  Booking booking(call, matrix, 0, 0);
  // An error handler may never return.
  booking.add(&host_plan);
  const Returned result = call.forward();
  booking.add(&host_plan, 0);
  return result;
}

std::optional<Returned> multiply_vectors(const SparseCall& call, const SparseOperand& matrix,
                                         const Product& product, bool shuns_host) {
  const bool stays =
      call.has_host() &&
      (call.is_hosts_own || (!shuns_host && is_too_small_to_learn(call, matrix, product.vectors)));
  if (stays && !switches.reporting) return call.forward();
  Product stored = product;
  stored.form = matrix.stored_form(product.form);
  const auto* rows = std::get_if<Csr>(&matrix.source);
  std::optional<sparse::Terms> terms;
  if (!stays && is_ordinary(matrix, product, call.has_host()) &&
      (rows != nullptr || matrix.handle != nullptr))
    terms = terms_of(call.routine, call.host);
  if (terms && shuns_host) terms->host = HostKind::none;

  VectorAudit* audit = nullptr;
  if (terms && terms->host != HostKind::none && runtime->verifies()) audit = begin_audit(matrix, stored);
  Booking booking(call, &matrix, flags_of(product.form, product.by_rows),
                  call.routine.action == SparseAction::mm ? product.vectors : 0);
  if (product.form.structure == Structure::general) booking.describe(matrix, product);
  std::optional<Returned> returned;
  const auto by_host = [&] { returned = call.forward(); };
  const Plan* plan = &host_plan;
  if (!terms) {
    plan = call.has_host() ? &host_plan : sparse::plain_plan();
    sparse::multiply_by(plan, rows, stored, by_host);
  } else {
    with_enough_stack([&] {
      plan = matrix.handle != nullptr
                 ? matrix.handle->multiply(stored, *terms, by_host, booking.account())
                 : runtime->sparse_planner().multiply(*rows, stored, *terms, by_host, booking.account());
    });
  }
  booking.add(plan);
  if (audit != nullptr) end_audit(audit, call, matrix, *plan);
  return returned;
}

void* multiply_matrices(const SparseCall& call, const SparseOperand& left, const Form& form, int64_t columns,
                        sparse::MatrixProduct product, ResultMaker& maker) {
  const auto allocate = [&](int64_t entries, sparse::ResultArrays& arrays) {
    return maker.allocate(entries, arrays);
  };
  product.allocate = allocate;
  const bool is_empty = product.a.rows == 0 || product.a.columns == 0 || product.b.columns == 0;
  const std::optional<sparse::Terms> terms =
      is_empty || (call.is_hosts_own && call.has_host()) ? std::nullopt : terms_of(call.routine, call.host);

  Booking booking(call, &left, flags_of(form, false), columns);
  void* result = nullptr;
  const auto by_host = [&] { result = maker.by_host(); };
  const Plan* plan = &host_plan;
  if (terms) {
    with_enough_stack(
        [&] { plan = runtime->sparse_planner().multiply(product, *terms, by_host, booking.account()); });
  } else if (call.has_host()) {
    by_host();
  } else {
    plan = sparse::multiply_matrices(product, 1) ? sparse::plain_plan() : nullptr;
  }
  if (plan != nullptr && plan != &host_plan) {
    result = maker.finish();
    if (result == nullptr && call.has_host()) by_host(), plan = &host_plan;
  }
  if (plan == nullptr) return nullptr;
  booking.add(plan);
  const bool is_checked = plan != &host_plan && result != nullptr && call.has_host() && runtime->verifies();
  return is_checked ? audit_product(call, left, product, maker, *plan, result) : result;
}

}  // namespace shunt
