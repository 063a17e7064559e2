// The calls that make, tune, change and destroy MKL's handles. Each goes to MKL, and Shunt takes note.
#include "backends/machine/quietly.hpp"
#include "shim/sparse/mkl/results.hpp"
#include "shim/sparse/mkl/table.hpp"

namespace shunt {
namespace {

int32_t forward(const SparseCall& call) {
  return call.has_host() ? static_cast<int32_t>(call.forward()) : mkl::success;
}

sparse::Source source_of(const SparseCall& call, MklFormat format) {
  const Precision precision = call.routine.precision;
  const int base = call.option(1);
  int64_t rows = call.integer(2), columns = call.integer(3);
  if (format == MklFormat::coo) {
    return sparse::Coo{precision,       call.host.wide,  base,           rows, columns, call.integer(4),
                       call.pointer(5), call.pointer(6), call.pointer(7)};
  }
  if (format == MklFormat::csc) std::swap(rows, columns);
  return sparse::Csr{precision,       call.host.wide,  base,           base, rows, columns, call.pointer(4),
                     call.pointer(5), call.pointer(6), call.pointer(7)};
}

// A program that looks for MKL with dlsym finds Shunt's names, and so they have to work without it.
int32_t create_alone(const SparseCall& call, MklFormat format) {
  for (const size_t place : {0, 4, 5, 6, 7}) {
    if (call.pointer(place) == nullptr) return mkl::not_initialized;
  }
  const bool is_list = format == MklFormat::coo;
  if (call.option(1) < 0 || call.option(1) > 1 || call.integer(2) <= 0 || call.integer(3) <= 0 ||
      (is_list && call.integer(4) < 0))
    return mkl::invalid_value;
  bool is_made = false;
  quietly([&] {
    sparse::OwnedCsr arrays = is_list ? sparse::expand(source_of(call, format), {}) : sparse::OwnedCsr{};
    const sparse::Source source = is_list ? arrays.view : source_of(call, format);
    auto matrix = std::make_unique<MklMatrix>(source, is_list ? MklFormat::csr : format, std::move(arrays));
    void* handle = matrix.get();
    is_made = put_matrix(handle, matrix);
    if (is_made) *call.pointer<void*>(0) = handle;
  });
  return is_made ? mkl::success : mkl::no_memory;
}

int32_t create(const SparseCall& call, MklFormat format) {
  if (!call.has_host()) return create_alone(call, format);
  const int32_t status = forward(call);
  if (status != mkl::success) return status;
  quietly([&] {
    void* handle = *call.pointer<void*>(0);
    take_matrix(handle);
    auto matrix = std::make_unique<MklMatrix>(source_of(call, format), format);
    put_matrix(handle, matrix);
  });
  return status;
}

int32_t derive(const SparseCall& call) {
  const std::string_view parameters = call.routine.parameters;
  const int32_t stage = call.routine.action == SparseAction::stage ? call.option(6) : mkl::whole_product;
  if ((stage == mkl::last_stage || stage == mkl::last_stage_of_pattern) && call.pointer(7) != nullptr) {
    MklMatrix* result = find_matrix(*call.pointer<void*>(7));
    if (result != nullptr && result->has_own_arrays() &&
        result->stands_for(*mkl_of(call), *call.pointer<void*>(7)))
      return finalize_product(call, *result);
  }
  const MklMatrix* source = matrix_at(call, parameters.find('h'));
  const int32_t status = forward(call);
  if (status != mkl::success) return status;
  void* handle = *call.pointer<void*>(parameters.size() - 1);
  if (MklMatrix* earlier = stage == mkl::last_stage ? find_matrix(handle) : nullptr) {
    earlier->change(*mkl_of(call), handle);
  } else if (source != nullptr && (stage == mkl::whole_product || stage == mkl::last_stage)) {
    adopt(*mkl_of(call), handle, source->operand().precision());
  }
  return status;
}

// Once MKL has freed the handle, another thread can get its address.
int32_t destroy(const SparseCall& call, void* handle) {
  std::unique_ptr<MklMatrix> matrix = take_matrix(handle);
  const int32_t status = forward(call);
  unnoticed([&] {
    if (status != mkl::success && matrix) put_matrix(handle, matrix);
    matrix.reset();
  });
  return status;
}

void note_hint(const SparseCall& call, MklMatrix& matrix) {
  const bool is_mm = call.routine.action == SparseAction::mm_hint;
  const std::optional<sparse::Form> form =
      form_of(call.option(1), *call.pointer<MklDescription>(2), matrix.operand().precision());
  const int64_t vectors = is_mm ? call.integer(4) : 1, calls = call.integer(is_mm ? 5 : 3);
  const Shape shape = matrix.operand().shape();
  if (!form || vectors <= 0 || calls <= 0 ||
      (form->structure != sparse::Structure::general && shape.m != shape.n))
    return;
  matrix.expect({.form = *form, .vectors = vectors, .by_rows = is_mm && call.option(3) == mkl::row_major},
                calls);
}

int32_t tune_or_change(const SparseCall& call, void* handle) {
  // Before the call, which may move the arrays. One that does not stand for the handle is left alone.
  MklMatrix* matrix = matrix_at(call, 0);
  const int32_t status = forward(call);
  if (matrix == nullptr) return status;
  switch (call.routine.action) {
    case SparseAction::set_value: matrix->set_value(); break;
    case SparseAction::change:
      if (status == mkl::success && matrix->has_own_arrays() &&
          std::string_view(call.routine.name.data()).ends_with("update_values"))
        copy_updated_values(call, *matrix);
      matrix->change(*mkl_of(call), handle);
      break;
    case SparseAction::memory_hint: matrix->allow_copies(call.option(1) != mkl::no_spare_memory); break;
    case SparseAction::optimize: matrix->optimize(call, handle); break;
    default: note_hint(call, *matrix);
  }
  return status;
}

}  // namespace

Returned serve_mkl(const SparseCall& call) {
  using enum SparseAction;
  const SparseAction action = call.routine.action;
  if (call.has_host() && call.host.library == nullptr)
    return call.routine.is_recorded() ? record_and_forward(call) : call.forward();
  if (call.routine.is_recorded()) return serve_mkl_product(call);
  if (action == create_csr) return create(call, MklFormat::csr);
  if (action == create_csc) return create(call, MklFormat::csc);
  if (action == create_coo) return create(call, MklFormat::coo);
  const bool derives = action == SparseAction::derive || action == stage;
  if (!call.has_host() && (derives || action == set_value || action == change))
    return complain_of_no_host(call), mkl::not_supported;
  if (derives) return shunt::derive(call);
  void* handle = *call.pointer<void*>(0);
  if (!call.has_host() && find_matrix(handle) == nullptr) return mkl::not_initialized;
  return action == SparseAction::destroy ? shunt::destroy(call, handle) : tune_or_change(call, handle);
}

}  // namespace shunt
