#include "shim/sparse/results.hpp"

#include "backends/machine/quietly.hpp"

namespace shunt {

sparse::ResultArrays arrays_of(const sparse::Csr& result) {
  return {const_cast<void*>(result.starts), const_cast<void*>(result.indices),
          const_cast<void*>(result.values)};
}

bool allocate_result(const sparse::MatrixProduct& product, int64_t entries, sparse::OwnedCsr& owned,
                     sparse::ResultArrays& arrays) noexcept {
  return quietly([&] {
    owned =
        sparse::allocate_csr(product.a.precision, product.a.wide, product.a.rows, product.b.columns, entries);
    arrays = {owned.starts.data(), owned.indices.data(), owned.values.data()};
  });
}

bool expand_factor(sparse::Csr& factor, const sparse::Form& form, sparse::OwnedCsr& room) noexcept {
  if (form == sparse::Form{}) return true;
  if (!quietly([&] { room = sparse::expand(factor, form); }) || room.view.wide != factor.wide) return false;
  factor = room.view;
  return true;
}

}  // namespace shunt
