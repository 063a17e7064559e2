// The products of MKL's handles. What MKL refuses, or answers in a way of its own, is left to it.
#include "backends/machine/quietly.hpp"
#include "shim/sparse/mkl/table.hpp"

namespace shunt {
namespace {

using sparse::Csr;
using sparse::Form;
using sparse::Structure;

Returned refuse(const SparseCall& call, const MklMatrix* matrix) {
  if (call.has_host()) return record_and_forward(call, matrix != nullptr ? &matrix->operand() : nullptr);
  return matrix != nullptr ? mkl::invalid_value : mkl::not_initialized;
}

// As seen in MKL 2024.2 and 2026.1.
bool is_left_to_mkl(const SparseCall& call, MklMatrix& matrix, const sparse::Product& product) {
  const Form& form = product.form;
  // Its kernels differ on a missing entry of a diagonal matrix, and on the imaginary part of a Hermitian
  // one's.
  if (form.structure == Structure::diagonal) return true;
  if (form.structure == Structure::hermitian && !form.unit && !matrix.has_real_diagonal()) return true;
  if (matrix.format() == MklFormat::csr || call.routine.action == SparseAction::mv) return false;
  // It takes row-major vectors only with indices from 0, and column-major ones only with those from 1.
  return std::visit([](const auto& source) { return source.base == 0; }, matrix.operand().source) !=
         product.by_rows;
}

// The same versions give another product for the conjugate transpose of a triangle in columns.
bool is_wrong_in_mkl(const SparseCall& call, const MklMatrix& matrix, const Form& form) {
  return matrix.is_stale_in_mkl() ||
         (call.routine.action == SparseAction::mv && matrix.format() == MklFormat::csc &&
          form.structure == Structure::triangular && call.option(0) == mkl::conjugate_transposed);
}

Returned multiply_by_vectors(const SparseCall& call) {
  MklMatrix* matrix = matrix_at(call, 2);
  if (matrix == nullptr) return refuse(call, nullptr);
  const std::optional<Form> form =
      form_of(call.option(0), *call.pointer<MklDescription>(3), call.routine.precision);
  sparse::Product product{.form = form.value_or(Form{}), .alpha = call.pointer(1)};
  bool is_valid = form && matrix->operand().precision() == call.routine.precision;
  if (call.routine.action == SparseAction::mv) {
    product.x = {call.pointer(4)};
    product.beta = call.pointer(5);
    product.y = {call.pointer(6)};
  } else {
    product.by_rows = call.option(4) == mkl::row_major;
    product.x = {call.pointer(5), call.integer(7)};
    product.vectors = call.integer(6);
    product.beta = call.pointer(8);
    product.y = {call.pointer(9), call.integer(10)};
    is_valid = is_valid && product.vectors > 0 && (product.by_rows || call.option(4) == mkl::column_major);
  }
  if (!is_valid || product.x.data == nullptr || product.y.data == nullptr ||
      !has_valid_sizes(matrix->operand(), product) ||
      (call.has_host() && is_left_to_mkl(call, *matrix, product)))
    return refuse(call, matrix);
  return multiply_vectors(call, matrix->operand(), product, is_wrong_in_mkl(call, *matrix, *form))
      .value_or(mkl::success);
}

// The result is a real handle over arrays of Shunt's, which go when it is destroyed.
class MklMaker final : public ResultMaker {
 public:
  MklMaker(const SparseCall& call, const sparse::MatrixProduct& product, MklFormat format)
      : call_(call), product_(product), format_(format) {}

  int32_t hosts_status() const { return hosts_status_; }

  bool allocate(int64_t entries, sparse::ResultArrays& arrays) override {
    return allocate_result(product_, entries, arrays_, arrays);
  }

  void* finish() override {
    Csr rows = arrays_.view;
    rows.origin = rows.base = product_.base;
    void* handle = call_.has_host() ? mkl_of(call_)->create(rows, format_) : nullptr;
    if (call_.has_host() && handle == nullptr) return nullptr;
    bool is_kept = false;
    quietly([&] {
      auto matrix = std::make_unique<MklMatrix>(rows, format_, std::move(arrays_));
      if (!call_.has_host()) handle = matrix.get();
      is_kept = put_matrix(handle, matrix);
    });
    if (!is_kept && call_.has_host()) mkl_of(call_)->destroy(handle);
    return is_kept ? handle : nullptr;
  }

  void* by_host() override {
    hosts_status_ = static_cast<int32_t>(call_.forward());
    if (hosts_status_ != mkl::success) return nullptr;
    void* handle = *call_.pointer<void*>(3);
    adopt(*mkl_of(call_), handle, product_.a.precision);
    return handle;
  }

  std::optional<Csr> view(void* result) override {
    const std::optional<sparse::Source> source =
        mkl_of(call_)->exported(result, format_, product_.a.precision);
    return source ? std::optional(std::get<Csr>(*source)) : std::nullopt;
  }

  void discard(void* result) override {
    const std::unique_ptr<MklMatrix> matrix = take_matrix(result);
    mkl_of(call_)->destroy(result);
  }

 private:
  const SparseCall& call_;
  const sparse::MatrixProduct& product_;
  MklFormat format_;
  sparse::OwnedCsr arrays_;
  int32_t hosts_status_ = mkl::no_memory;
};

// MKL's result has the format of A, and counts from 1 if both factors do.
Returned multiply_handles(const SparseCall& call) {
  const MklMatrix *a = matrix_at(call, 1), *b = matrix_at(call, 2);
  if (a == nullptr || b == nullptr) return refuse(call, call.has_host() ? a : nullptr);
  const SparseOperand &left = a->operand(), &right = b->operand();
  const std::optional<Form> form = form_of(call.option(0), {mkl::general, 0, 0}, left.precision());
  if (!form || a->format() == MklFormat::coo || b->format() == MklFormat::coo || call.pointer(3) == nullptr ||
      left.precision() != right.precision() ||
      (form->transposed ? left.shape().m : left.shape().n) != right.shape().m)
    return refuse(call, a);

  std::array<sparse::OwnedCsr, 2> room;
  sparse::MatrixProduct product{std::get<Csr>(left.source), std::get<Csr>(right.source)};
  product.base = product.a.base & product.b.base;
  if (!expand_factor(product.a, *form, room[0]) ||
      !expand_factor(product.b, {.transposed = left.by_columns != right.by_columns}, room[1]))
    return call.has_host() ? refuse(call, a) : Returned{mkl::no_memory};
  if (left.by_columns) std::swap(product.a, product.b);
  MklMaker maker(call, product, a->format());
  void* result = multiply_matrices(call, left, *form, right.shape().n, product, maker);
  if (result == nullptr) return maker.hosts_status();
  *call.pointer<void*>(3) = result;
  return mkl::success;
}

}  // namespace

Returned serve_mkl_product(const SparseCall& call) {
  return call.routine.action == SparseAction::product ? multiply_handles(call) : multiply_by_vectors(call);
}

}  // namespace shunt
