#include "shim/sparse/products.hpp"

#include <algorithm>

#include "backends/routine/scalars.hpp"
#include "policy/sparse/options.hpp"
#include "shim/engine/runtime.hpp"
#include "shim/sparse/audit.hpp"
#include "shim/sparse/booking.hpp"

namespace shunt {
namespace {

using sparse::Csr;
using sparse::Form;
using sparse::HostKind;
using sparse::Product;
using sparse::Structure;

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
      matrix.entries() * vectors >= least_planned_work)
    return false;
  const SparseRuling* ruling = runtime->sparse_ruling(call.routine);
  return ruling != nullptr && ruling->mode == Mode::learn;
}

}  // namespace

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
