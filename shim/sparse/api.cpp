#include "shim/sparse/api.hpp"

#include <cstring>

#include "backends/machine/quietly.hpp"
#include "backends/sparse/owned.hpp"
#include "shim/engine/runtime.hpp"
#include "shim/sparse/api_checks.hpp"

struct shunt_matrix {  // NOLINT(readability-identifier-naming)
  shunt::sparse::OwnedCsr arrays;
  shunt_structure structure = SHUNT_GENERAL;
  shunt::sparse::Form form{};
  std::unique_ptr<shunt::sparse::Handle> planned = shunt::runtime->new_sparse_handle(arrays.view);
  // Not before the next hint or product, so that a run of updates converts nothing.
  mutable std::atomic<bool> is_frozen{false};

  shunt::SparseOperand operand() const { return {arrays.view, false, planned.get()}; }
};

namespace shunt {
namespace {

using Site = SparseApi::Site;

constexpr const SparseRoutine &mv_routine = sparse_routine_named("shunt_matrix_mv"),
                              &mm_routine = sparse_routine_named("shunt_matrix_mm"),
                              &product_routine = sparse_routine_named("shunt_matrix_product"),
                              &csr_mv_routine = sparse_routine_named("shunt_csr_mv");

template <class Work>
shunt_status enter(const SparseRoutine& routine, Site site, Work work) {
  SparseCall call{routine};
  return static_cast<shunt_status>(
      enter_sparse(call, site, nullptr, [&](const SparseCall& entered) { return Returned{work(entered)}; }));
}

bool is_given(const char* function, const void* pointer, const char* name) {
  return pointer != nullptr || reject(function, "%s is NULL", name);
}

void freeze(const SparseCall& call, const shunt_matrix& matrix) {
  const std::optional<sparse::Terms> terms = terms_of(call.routine, call.host);
  if (terms && matrix.planned) with_enough_stack([&] { matrix.planned->freeze(*terms); });
}

shunt_status create(Site site, const shunt_csr* arrays, shunt_matrix** matrix) {
  return enter(mv_routine, site, [&](const SparseCall&) {
    const char* name = "shunt_matrix_create";
    sparse::Csr rows;
    sparse::Form form;
    if (!is_given(name, matrix, "matrix") || !read_arrays(name, arrays, rows, form))
      return SHUNT_BAD_ARGUMENT;
    const bool is_made = quietly([&] {
      *matrix = new shunt_matrix{sparse::expand(rows, {}), arrays->structure, form};
    });
    return is_made ? SHUNT_OK : SHUNT_UNAVAILABLE;
  });
}

shunt_status destroy(Site site, shunt_matrix* matrix) {
  return enter(mv_routine, site,
               [&](const SparseCall&) { return unnoticed([&] { delete matrix; }), SHUNT_OK; });
}

shunt_status view(Site /*site*/, const shunt_matrix* matrix, shunt_csr* arrays) {
  const char* name = "shunt_matrix_view";
  if (!is_given(name, matrix, "matrix") || !is_given(name, arrays, "arrays")) return SHUNT_BAD_ARGUMENT;
  const sparse::Csr& rows = matrix->arrays.view;
  *arrays = {.precision = static_cast<shunt_precision>(rows.precision),
             .structure = matrix->structure,
             .index_bits = rows.wide ? 64 : 32,
             .base = 0,
             .rows = rows.rows,
             .columns = rows.columns,
             .entries = rows.entries(),
             .row_starts = rows.starts,
             .column_indices = rows.indices,
             .values = rows.values};
  return SHUNT_OK;
}

shunt_status update(Site site, shunt_matrix* matrix, const void* values) {
  return enter(mv_routine, site, [&](const SparseCall&) {
    const char* name = "shunt_matrix_update";
    if (!is_given(name, matrix, "matrix")) return SHUNT_BAD_ARGUMENT;
    const sparse::Csr& rows = matrix->arrays.view;
    if (rows.entries() == 0) return SHUNT_OK;
    if (!is_given(name, values, "values")) return SHUNT_BAD_ARGUMENT;
    if (matrix->is_frozen.exchange(false) && matrix->planned) matrix->planned->thaw();
    std::memmove(matrix->arrays.values.data(), values, rows.entries() * element_bytes(rows.precision));
    return SHUNT_OK;
  });
}

shunt_status expect(Site site, shunt_matrix* matrix, shunt_operation operation, shunt_layout layout,
                    int64_t vectors, int64_t calls) {
  return enter(vectors > 1 ? mm_routine : mv_routine, site, [&](const SparseCall& call) {
    const char* name = "shunt_matrix_expect";
    if (!is_given(name, matrix, "matrix")) return SHUNT_BAD_ARGUMENT;
    sparse::Product product{matrix->form};
    DenseArguments options{};
    options.operation = operation, options.layout = layout, options.vectors = vectors;
    if (!read_options(name, options, matrix->arrays.view.precision, product)) return SHUNT_BAD_ARGUMENT;
    if (vectors < 1 || calls < 1)
      return reject(name, "vectors and calls have to be at least 1"), SHUNT_BAD_ARGUMENT;
    if (matrix->planned) matrix->planned->expect(product, calls);
    matrix->is_frozen = true;
    freeze(call, *matrix);
    return SHUNT_OK;
  });
}

template <bool is_mm>
shunt_status multiply(Site site, const shunt_matrix* matrix, DenseArguments arguments) {
  return enter(is_mm ? mm_routine : mv_routine, site, [&](const SparseCall& call) {
    if (!is_given(call.routine.name.data(), matrix, "matrix")) return SHUNT_BAD_ARGUMENT;
    const SparseOperand operand = matrix->operand();
    sparse::Product product{matrix->form};
    if (!read_product(call.routine.name.data(), arguments, operand, product)) return SHUNT_BAD_ARGUMENT;
    // Each thread that finds it thawed freezes it, so that none multiplies by another plan meanwhile.
    if (!matrix->is_frozen) {
      freeze(call, *matrix);
      matrix->is_frozen = true;
    }
    multiply_vectors(call, operand, product);
    return SHUNT_OK;
  });
}

shunt_status csr_mv(Site site, const shunt_csr* arrays, DenseArguments arguments) {
  return enter(csr_mv_routine, site, [&](const SparseCall& call) {
    const char* name = call.routine.name.data();
    sparse::Csr rows;
    sparse::Product product;
    if (!read_arrays(name, arrays, rows, product.form) || !read_product(name, arguments, {rows}, product))
      return SHUNT_BAD_ARGUMENT;
    multiply_vectors(call, {rows}, product);
    return SHUNT_OK;
  });
}

// There is no host, and so nothing to compare with.
class OwnMaker final : public ResultMaker {
 public:
  explicit OwnMaker(const sparse::MatrixProduct& product) : product_(product) {}

  bool allocate(int64_t entries, sparse::ResultArrays& arrays) override {
    return allocate_result(product_, entries, arrays_, arrays);
  }
  void* finish() override {
    shunt_matrix* matrix = nullptr;
    quietly([&] { matrix = new shunt_matrix{std::move(arrays_)}; });
    return matrix;
  }

 private:
  const sparse::MatrixProduct& product_;
  sparse::OwnedCsr arrays_;
};

shunt_status multiply_handles(Site site, const shunt_matrix* a, const shunt_matrix* b,
                              shunt_matrix** result) {
  return enter(product_routine, site, [&](const SparseCall& call) {
    const char* name = call.routine.name.data();
    if (!is_given(name, a, "a") || !is_given(name, b, "b") || !is_given(name, result, "product"))
      return SHUNT_BAD_ARGUMENT;
    sparse::MatrixProduct product{.a = a->arrays.view, .b = b->arrays.view, .sorted = true};
    if (product.a.columns != product.b.rows)
      return reject(name, "a has %ld columns, and b has %ld rows", product.a.columns, product.b.rows),
             SHUNT_BAD_ARGUMENT;
    if (product.a.precision != product.b.precision || product.a.wide != product.b.wide)
      return reject(name, "a and b differ in precision or index_bits"), SHUNT_BAD_ARGUMENT;
    std::array<sparse::OwnedCsr, 2> room;
    if (!expand_factor(product.a, a->form, room[0]) || !expand_factor(product.b, b->form, room[1]))
      return SHUNT_UNAVAILABLE;
    OwnMaker maker(product);
    void* made = multiply_matrices(call, a->operand(), a->form, product.b.columns, product, maker);
    if (made != nullptr) *result = static_cast<shunt_matrix*>(made);
    return made != nullptr ? SHUNT_OK : SHUNT_UNAVAILABLE;
  });
}

}  // namespace

constexpr SparseApi sparse_api{create,         destroy,          view,  update, expect, multiply<false>,
                               multiply<true>, multiply_handles, csr_mv};

}  // namespace shunt
