#include "shim/sparse/mkl/matrix.hpp"

#include <algorithm>
#include <tuple>

#include "backends/machine/quietly.hpp"
#include "backends/routine/scalars.hpp"
#include "policy/sparse/options.hpp"
#include "shim/engine/runtime.hpp"

namespace shunt {
namespace {

using sparse::Coo;
using sparse::Csr;

bool is_same(const sparse::Source& one, const sparse::Source& other) {
  if (const auto* a = std::get_if<Csr>(&one), *b = std::get_if<Csr>(&other); a != nullptr && b != nullptr) {
    return std::tie(a->wide, a->base, a->rows, a->columns, a->starts, a->ends, a->indices, a->values) ==
           std::tie(b->wide, b->base, b->rows, b->columns, b->starts, b->ends, b->indices, b->values);
  }
  const Coo &a = std::get<Coo>(one), &b = std::get<Coo>(other);
  return std::tie(a.wide, a.base, a.rows, a.columns, a.entries, a.row_indices, a.indices, a.values) ==
         std::tie(b.wide, b.base, b.rows, b.columns, b.entries, b.row_indices, b.indices, b.values);
}

// A program may give MKL the other arrays later.
bool has_arrays(const sparse::Source& source) {
  return std::visit([](const auto& matrix) { return matrix.indices != nullptr && matrix.values != nullptr; },
                    source);
}

bool is_diagonal_real(const sparse::Source& source) {
  const sparse::OwnedCsr diagonal = sparse::expand(source, {sparse::Structure::diagonal});
  const Precision part = is_single(diagonal.view.precision) ? Precision::s : Precision::d;
  for (int64_t entry = 0; entry < diagonal.view.entries(); ++entry) {
    if (!is_zero(diagonal.values.data() + (2 * entry + 1) * element_bytes(part), part)) return false;
  }
  return true;
}

}  // namespace

MklMatrix::MklMatrix(const sparse::Source& source, MklFormat format, sparse::OwnedCsr arrays)
    : format_(format), arrays_(std::move(arrays)) {
  read_from(source);
}

void MklMatrix::read_from(const sparse::Source& source) {
  is_lost_ = !has_arrays(source);
  is_frozen_ = is_mkls_copy_ = false;
  diagonal_ = Diagonal::unknown;
  planned_ = is_lost_ ? nullptr : runtime->new_sparse_handle(source);
  operand_ = {source, format_ == MklFormat::csc, planned_.get()};
  for (size_t i = 0; planned_ && i < hints_.size(); ++i) planned_->expect(hints_[i].product, hints_[i].calls);
}

bool MklMatrix::stands_for(const Mkl& mkl, void* handle) const {
  if (is_lost_) return false;
  if (!mkl.can_export(format_)) return std::get<Coo>(operand_.source).wide == mkl.wide;
  const std::optional<sparse::Source> now = mkl.exported(handle, format_, operand_.precision());
  return now && is_same(*now, operand_.source);
}

void MklMatrix::expect(const sparse::Product& product, int64_t calls) noexcept {
  Hint hint{product, calls};
  hint.product.form = operand_.stored_form(product.form);
  if (planned_) planned_->expect(hint.product, calls);
  const auto kind = [](const Hint& each) {
    return std::tie(each.product.form, each.product.vectors, each.product.by_rows);
  };
  std::erase_if(hints_, [&](const Hint& each) { return kind(each) == kind(hint); });
  quietly([&] { hints_.push_back(hint); });
}

void MklMatrix::follow(const Mkl& mkl, void* handle) {
  if (!mkl.can_export(format_)) return;
  const std::optional<sparse::Source> now = mkl.exported(handle, format_, operand_.precision());
  is_lost_ = !now || !has_arrays(*now);
  if (!is_lost_ && !is_same(*now, operand_.source)) unnoticed([&] { read_from(*now); });
}

void MklMatrix::thaw() {
  if (!is_frozen_.load(std::memory_order_relaxed) || !is_frozen_.exchange(false)) return;
  diagonal_ = Diagonal::unknown;
  planned_->thaw();
}

void MklMatrix::optimize(const SparseCall& call, void* handle) {
  thaw();
  const sparse::Source before = operand_.source;
  if (call.has_host()) follow(*mkl_of(call), handle);
  is_mkls_copy_ |= !is_same(before, operand_.source);
  is_optimized_ = true;
  if (is_lost_ || !may_copy_ || !planned_) return;
  std::array<char, 16> name{"mkl_sparse_?_mv"};
  name[11] = "sdcz"[static_cast<size_t>(operand_.precision())];
  if (!hints_.empty() && hints_.back().product.vectors > 1) name[14] = 'm';
  std::optional<sparse::Terms> terms = terms_of(sparse_routine_named(name.data()), call.host);
  if (!terms) return;
  // Where MKL goes on reading the program's arrays, a program gets away with writing to them.
  const bool is_trusted = !hints_.empty() && (!call.has_host() || terms->rule->mode == Mode::forced);
  if (!is_mkls_copy_ && !is_trusted) return;
  if (is_stale_in_mkl()) terms->host = sparse::HostKind::none;
  with_enough_stack([&] { planned_->freeze(*terms); });
  is_frozen_ = true;
}

// MKL 2024.2 and 2026.1 keep the old value in the transpose that `optimize` made.
void MklMatrix::set_value() {
  thaw();
  if (is_optimized_ && format_ == MklFormat::csr) is_stale_in_mkl_.store(true, std::memory_order_relaxed);
}

void MklMatrix::change(const Mkl& mkl, void* handle) {
  thaw();
  follow(mkl, handle);
}

bool MklMatrix::has_real_diagonal() {
  if (is_frozen_ && diagonal_ == Diagonal::unknown)
    quietly([&] { diagonal_ = is_diagonal_real(operand_.source) ? Diagonal::real : Diagonal::complex; });
  return diagonal_ == Diagonal::real;
}

}  // namespace shunt
