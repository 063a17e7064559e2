// CXSparse's gaxpy and multiply. Its structs are read anew in each call.
#include "backends/routine/scalars.hpp"
#include "shim/sparse/products.hpp"

namespace shunt {
namespace {

template <class Index>
struct Cs {
  Index room, rows, columns;
  void *starts, *indices, *values;
  Index triplets;  // -1 for compressed columns
};

// Integers go in whole registers, which serves both widths.
struct Cxsparse : SparseLibrary {
  void* (*allocate)(int64_t rows, int64_t columns, int64_t room, int64_t with_values, int64_t as_triplets);
  int32_t (*reallocate)(void* matrix, int64_t room);
  void* (*release)(void* matrix);
};

template <class Index>
bool has_known_layout(const Cxsparse& library) {
  auto* made = static_cast<Cs<Index>*>(library.allocate(3, 5, 7, 0, 0));
  const bool known = made != nullptr && made->room == 7 && made->rows == 3 && made->columns == 5 &&
                     made->starts != nullptr && made->indices != nullptr && made->values == nullptr &&
                     made->triplets == -1;
  library.release(made);
  return known;
}

template <class Index>
std::optional<sparse::Csr> read_as(const void* address, Precision precision) {
  const auto& matrix = *static_cast<const Cs<Index>*>(address);
  if (matrix.triplets != -1 || matrix.rows < 0 || matrix.columns < 0 || matrix.starts == nullptr)
    return std::nullopt;
  return packed_csr(precision, sizeof(Index) == 8, 0, matrix.columns, matrix.rows, matrix.starts,
                    matrix.indices, matrix.values);
}

// The rows of the transpose. Empty unless the matrix is compressed.
std::optional<sparse::Csr> read(const SparseRoutine& routine, const void* matrix) {
  if (matrix == nullptr) return std::nullopt;
  return (routine.wide ? read_as<int64_t> : read_as<int32_t>)(matrix, routine.precision);
}

Returned refuse(const SparseCall& call) { return call.has_host() ? record_and_forward(call) : 0; }

Returned gaxpy(const SparseCall& call) {
  const std::optional<sparse::Csr> a = read(call.routine, call.pointer(0));
  if (!a || a->values == nullptr || call.pointer(1) == nullptr || call.pointer(2) == nullptr)
    return refuse(call);
  const void* one = one_of(call.routine.precision);
  return multiply_vectors(call, {*a, true},
                          {.alpha = one, .beta = one, .x = {call.pointer(1)}, .y = {call.pointer(2)}})
      .value_or(1);
}

class CsMaker final : public ResultMaker {
 public:
  CsMaker(const SparseCall& call, const sparse::MatrixProduct& product)
      : call_(call), library_(*static_cast<const Cxsparse*>(call.host.library)), product_(product) {}

  bool allocate(int64_t entries, sparse::ResultArrays& arrays) override {
    made_ = library_.allocate(product_.b.columns, product_.a.rows, entries, product_.with_values ? 1 : 0, 0);
    const std::optional<sparse::Csr> made = view(made_);
    if (made) arrays = arrays_of(*made);
    return made.has_value();
  }

  // Versions differ in the room that an empty product keeps.
  void* finish() override { return library_.reallocate(made_, 0), made_; }

  void* by_host() override { return reinterpret_cast<void*>(call_.forward()); }
  std::optional<sparse::Csr> view(void* result) override { return read(call_.routine, result); }
  void discard(void* result) override { library_.release(result); }

 private:
  const SparseCall& call_;
  const Cxsparse& library_;
  const sparse::MatrixProduct& product_;
  void* made_ = nullptr;
};

Returned multiply(const SparseCall& call) {
  if (!call.has_host()) return complain_of_no_host(call), 0;
  const std::optional<sparse::Csr> a = read(call.routine, call.pointer(0)),
                                   b = read(call.routine, call.pointer(1));
  if (!a || !b || a->rows != b->columns) return refuse(call);
  const sparse::MatrixProduct product{
      .a = *b, .b = *a, .with_values = a->values != nullptr && b->values != nullptr};
  CsMaker maker(call, product);
  return reinterpret_cast<Returned>(multiply_matrices(call, {*a, true}, {}, b->rows, product, maker));
}

}  // namespace

const SparseLibrary* describe_cxsparse(const SymbolLookup& find, const SparseSymbol& symbol) {
  const std::string_view prefix(symbol.routine().name.data(), sizeof "cs_di");
  Cxsparse library{};
  library.wide = symbol.is_wide();
  const bool known = look_up(library.allocate, find, prefix, "spalloc") &&
                     look_up(library.reallocate, find, prefix, "sprealloc") &&
                     look_up(library.release, find, prefix, "spfree") &&
                     (library.wide ? has_known_layout<int64_t> : has_known_layout<int32_t>)(library);
  return known ? new (std::nothrow) Cxsparse(library) : nullptr;
}

Returned serve_cxsparse(const SparseCall& call) {
  if (call.has_host() && call.host.library == nullptr) return record_and_forward(call);
  return call.routine.action == SparseAction::mv ? gaxpy(call) : multiply(call);
}

}  // namespace shunt
