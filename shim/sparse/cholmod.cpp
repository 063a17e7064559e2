// CHOLMOD's sdmult and ssmult. Its structs are read anew in each call, and all errors are the host's to
// raise.
#include <algorithm>

#include "backends/routine/scalars.hpp"
#include "shim/sparse/products.hpp"

namespace shunt {
namespace {

// The structs are the same from CHOLMOD 3 (SuiteSparse 5) to 5 (SuiteSparse 7).
constexpr int oldest_version = 300, newest_version = 599;
// By 5.2 it had single precision and complex products, and no longer sorted a product by transposing it.
constexpr int rewritten_version = 502;

enum Kind : int32_t { pattern, real, complex, zomplex };
constexpr int32_t double_values = 0, single_values = 4;

struct Sparse {
  int64_t rows, columns, room;
  void *starts, *indices, *counts, *values, *imaginary;
  int32_t triangle, index_type, kind, value_type, is_sorted, is_packed;
};

struct Dense {
  int64_t rows, columns, room, ld;
  void *values, *imaginary;
  int32_t kind, value_type;
};

// The start of a cholmod_common.
struct alignas(8) Common {
  std::array<char, 144> settings;
  int32_t print_level, is_precise, hides_errors;
  std::array<char, 1804> methods_and_workspace;
  int32_t index_type;
  std::array<int32_t, 2> options;
  int32_t status;
};
static_assert(offsetof(Common, status) == 1972);

struct Cholmod : SparseLibrary {
  int32_t version;
  Sparse* (*allocate)(int64_t rows, int64_t columns, int64_t room, int32_t is_sorted, int32_t is_packed,
                      int32_t triangle, int32_t types, Common*);
  int32_t (*release)(Sparse**, Common*);
  Sparse* (*copy)(Sparse*, int32_t triangle, int32_t with_values, Common*);
  int32_t (*keep_band)(int64_t lowest, int64_t highest, int32_t with_values, Sparse*, Common*);
  int32_t (*allocate_work)(int64_t rows, int64_t integers, int64_t doubles, Common*);
  int32_t (*allocate_typed_work)(int64_t rows, int64_t integers, int64_t reals, int32_t value_type, Common*);

  int32_t index_type() const { return wide ? 2 : 0; }

  bool knows(const Sparse* matrix) const {
    return matrix != nullptr && matrix->index_type == index_type() && matrix->is_packed != 0 &&
           matrix->kind >= pattern && matrix->kind <= zomplex && matrix->starts != nullptr &&
           (matrix->kind == pattern || matrix->values != nullptr) &&
           (matrix->kind != zomplex || matrix->imaginary != nullptr) &&
           (matrix->triangle == 0 || matrix->rows == matrix->columns) &&
           (matrix->value_type == double_values ||
            (matrix->value_type == single_values && version >= rewritten_version));
  }
};

// Has the library start a Common, and multiply [2 3] by a vector in structs of ours.
bool has_known_layout(const Cholmod& library, const SymbolLookup& find, std::string_view prefix) {
  int32_t (*start)(Common*) = nullptr;
  int32_t (*sdmult)(Sparse*, int32_t, const double*, const double*, Dense*, Dense*, Common*) = nullptr;
  if (!look_up(start, find, prefix, "start") || !look_up(sdmult, find, prefix, "sdmult")) return false;
  std::array<Common, 4> room{};
  Common& common = room[0];
  common.index_type = common.status = -1;
  start(&common);
  if (common.print_level != 3 || common.hides_errors != 0 || common.index_type != library.index_type() ||
      common.status != 0)
    return false;
  int32_t narrow_starts[] = {0, 1, 2};
  int64_t wide_starts[] = {0, 1, 2}, zeros[] = {0, 0};
  double values[] = {2, 3}, x[] = {5, 7}, y[] = {1}, one[] = {1, 0};
  void* starts = library.wide ? static_cast<void*>(wide_starts) : narrow_starts;
  Sparse a{1, 2, 2, starts, zeros, nullptr, values, nullptr, 0, library.index_type(), real, double_values,
           1, 1};
  Dense from{2, 1, 2, 2, x, nullptr, real, double_values}, to{1, 1, 1, 1, y, nullptr, real, double_values};
  common.hides_errors = common.status = 1;
  return sdmult(&a, 0, one, one, &from, &to, &common) != 0 && common.status == 0 && y[0] == 32;
}

// The rows of the transpose.
sparse::Csr rows_of(const Sparse& matrix) {
  const bool is_single = matrix.value_type == single_values;
  const Precision precision = matrix.kind == complex ? (is_single ? Precision::c : Precision::z)
                                                     : (is_single ? Precision::s : Precision::d);
  return packed_csr(precision, matrix.index_type != 0, 0, matrix.columns, matrix.rows, matrix.starts,
                    matrix.indices, matrix.values);
}

sparse::Form form_of(const Sparse& matrix, bool transposed) {
  const bool is_complex = matrix.kind == complex;
  if (matrix.triangle == 0) return {.transposed = transposed, .conjugated = transposed && is_complex};
  return {is_complex ? sparse::Structure::hermitian : sparse::Structure::symmetric, matrix.triangle > 0};
}

Returned sdmult(const SparseCall& call, const Sparse& a, Common& common) {
  const SparseOperand matrix{rows_of(a), true};
  const bool transposed = call.option(1) != 0;
  const auto *alpha = call.pointer<double>(2), *beta = call.pointer<double>(3);
  const auto *x = call.pointer<Dense>(4), *y = call.pointer<Dense>(5);
  const auto fits = [&](const Dense* dense, int64_t rows) {
    return dense != nullptr && dense->kind == a.kind && dense->value_type == a.value_type &&
           dense->values != nullptr && dense->rows == rows && dense->ld >= rows;
  };
  if ((a.kind != real && a.kind != complex) || alpha == nullptr || beta == nullptr ||
      !fits(x, transposed ? a.rows : a.columns) || !fits(y, transposed ? a.columns : a.rows) ||
      x->columns != y->columns)
    return record_and_forward(call, &matrix);
  sparse::Product product{form_of(a, transposed), alpha,     beta, {x->values, x->ld},
                          {y->values, y->ld},     x->columns};
  std::array<float, 2> single_alpha{}, single_beta{};
  if (a.value_type == single_values) {
    std::copy_n(alpha, a.kind == complex ? 2 : 1, single_alpha.begin());
    std::copy_n(beta, a.kind == complex ? 2 : 1, single_beta.begin());
    product.alpha = single_alpha.data();
    product.beta = single_beta.data();
  }
  common.status = 0;
  // CHOLMOD scales Y in place, and takes the new real part for the old one.
  const bool is_wrong_in_host = a.kind == complex && !is_zero(beta + 1, Precision::d);
  return multiply_vectors(call, matrix, product, is_wrong_in_host).value_or(1);
}

// Makes the same calls as ssmult would, and so leaves the same workspace and counts in the Common.
class CholmodMaker final : public ResultMaker {
 public:
  CholmodMaker(const SparseCall& call, const Cholmod& library, Common& common, bool with_values)
      : call_(call), library_(library), common_(common), with_values_(with_values) {}

  // Gives both factors both of their triangles. False without memory.
  bool expand_factors() {
    for (size_t i = 0; i < factors_.size(); ++i) {
      if (factors_[i]->triangle == 0) continue;
      silently([&] { copies_[i] = library_.copy(factors_[i], 0, with_values_ ? 1 : 0, &common_); });
      if (copies_[i] == nullptr) return false;
      factors_[i] = copies_[i];
    }
    return true;
  }

  void release_copies() {
    for (Sparse*& copy : copies_) {
      if (copy != nullptr) library_.release(&copy, &common_);
    }
  }

  sparse::MatrixProduct product() const {
    sparse::MatrixProduct product{.a = rows_of(*factors_[1]),
                                  .b = rows_of(*factors_[0]),
                                  .sorted = is_sorted(),
                                  .with_values = with_values_};
    product.a.precision = product.b.precision;
    return product;
  }

  bool allocate(int64_t entries, sparse::ResultArrays& arrays) override {
    const Sparse &a = *factors_[0], &b = *factors_[1];
    const int64_t flags = is_sorted() ? std::max(a.rows, b.columns) : a.rows;
    const int64_t integers = std::max({a.rows, a.columns, b.columns});
    const int64_t reals = with_values_ ? flags * (a.kind == complex ? 2 : 1) : 0;
    silently([&] {
      library_.version >= rewritten_version
          ? library_.allocate_typed_work(flags, integers, reals, a.value_type, &common_)
          : library_.allocate_work(flags, integers, reals, &common_);
      if (common_.status < 0) return;
      made_ = library_.allocate(a.rows, b.columns, entries, is_sorted() ? 1 : 0, 1, 0,
                                (with_values_ ? a.kind : pattern) + a.value_type, &common_);
    });
    if (made_ != nullptr) arrays = arrays_of(rows_of(*made_));
    return made_ != nullptr;
  }

  void* finish() override {
    const int32_t triangle = std::clamp(call_.option(2), -1, 1);
    if (triangle == 0) return made_;
    library_.keep_band(triangle > 0 ? 0 : -made_->rows, triangle > 0 ? made_->columns : 0,
                       with_values_ ? 1 : 0, made_, &common_);
    made_->triangle = triangle;
    return made_;
  }

  void* by_host() override {
    const auto ssmult = reinterpret_cast<void* (*)(Sparse*, Sparse*, int32_t, int32_t, int32_t, Common*)>(
        call_.host.function);
    return ssmult(factors_[0], factors_[1], call_.option(2), call_.option(3), call_.option(4), &common_);
  }

  std::optional<sparse::Csr> view(void* result) override { return rows_of(*static_cast<Sparse*>(result)); }

  void discard(void* result) override {
    auto* matrix = static_cast<Sparse*>(result);
    library_.release(&matrix, &common_);
  }

 private:
  bool is_sorted() const { return call_.option(4) != 0 && factors_[0]->rows > 1; }

  // After a failure the host has the call, and tells the program's handler if it fails too.
  template <class Work>
  void silently(Work work) {
    const int32_t hid_errors = std::exchange(common_.hides_errors, 1);
    work();
    common_.hides_errors = hid_errors;
  }

  const SparseCall& call_;
  const Cholmod& library_;
  Common& common_;
  bool with_values_;
  std::array<Sparse*, 2> factors_{call_.pointer<Sparse>(0), call_.pointer<Sparse>(1)}, copies_{};
  Sparse* made_ = nullptr;
};

Returned ssmult(const SparseCall& call, const Cholmod& library, const Sparse& a, Common& common) {
  const SparseOperand left{rows_of(a), true};
  const auto* b = call.pointer<Sparse>(1);
  if (!library.knows(b) || a.columns != b->rows || call.option(3) < 0) return record_and_forward(call, &left);
  const bool with_values = call.option(3) != 0 && a.kind != pattern && b->kind != pattern;
  const bool is_rewritten = library.version >= rewritten_version;
  const bool has_triangles = a.triangle != 0 || b->triangle != 0;
  // Versions differ in whether a complex triangle is conjugated, and in which triangle of a sorted product
  // they return.
  const bool knows_values = a.kind == b->kind && a.value_type == b->value_type &&
                            (a.kind == real || (a.kind == complex && is_rewritten && !has_triangles));
  const bool knows_result =
      call.option(2) == 0 || (a.rows == b->columns && (call.option(4) == 0 || is_rewritten));
  if ((with_values && !knows_values) || !knows_result) return record_and_forward(call, &left);

  CholmodMaker maker(call, library, common, with_values);
  common.status = 0;
  const bool is_expanded = maker.expand_factors();
  void* result = is_expanded
                     ? multiply_matrices(call, left, form_of(a, false), b->columns, maker.product(), maker)
                     : nullptr;
  maker.release_copies();
  return is_expanded ? reinterpret_cast<Returned>(result) : record_and_forward(call, &left);
}

}  // namespace

const SparseLibrary* describe_cholmod(const SymbolLookup& find, const SparseSymbol& symbol) {
  const std::string_view prefix = symbol.is_wide() ? "cholmod_l_" : "cholmod_";
  int32_t (*get_version)(int32_t*) = nullptr;
  std::array<int32_t, 3> version{};
  if (look_up(get_version, find, prefix, "version")) get_version(version.data());
  Cholmod library{};
  library.wide = symbol.is_wide();
  library.version = 100 * version[0] + version[1];
  const bool known = library.version >= oldest_version && library.version <= newest_version &&
                     look_up(library.allocate, find, prefix, "allocate_sparse") &&
                     look_up(library.release, find, prefix, "free_sparse") &&
                     look_up(library.copy, find, prefix, "copy") &&
                     look_up(library.keep_band, find, prefix, "band_inplace") &&
                     (library.version >= rewritten_version
                          ? look_up(library.allocate_typed_work, find, prefix, "alloc_work")
                          : look_up(library.allocate_work, find, prefix, "allocate_work")) &&
                     has_known_layout(library, find, prefix);
  return known ? new (std::nothrow) Cholmod(library) : nullptr;
}

Returned serve_cholmod(const SparseCall& call) {
  if (!call.has_host()) return complain_of_no_host(call), 0;
  const auto* library = static_cast<const Cholmod*>(call.host.library);
  const auto* a = call.pointer<Sparse>(0);
  auto* common = call.pointer<Common>(call.routine.parameters.size() - 1);
  if (library == nullptr || common == nullptr || common->index_type != library->index_type() ||
      !library->knows(a))
    return record_and_forward(call);
  return call.routine.action == SparseAction::mm ? sdmult(call, *a, *common)
                                                 : ssmult(call, *library, *a, *common);
}

}  // namespace shunt
