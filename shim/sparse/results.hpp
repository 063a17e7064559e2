// The factors and results of a product of two matrices.
#pragma once

#include <optional>

#include "backends/sparse/owned.hpp"
#include "backends/sparse/product/product.hpp"

namespace shunt {

// Makes one product's result, as an object of the host's kind.
class ResultMaker {
 public:
  // As `MatrixProduct::allocate`.
  virtual bool allocate(int64_t entries, sparse::ResultArrays& arrays) = 0;
  // Once the arrays are filled. Null, with nothing left over, if that fails.
  virtual void* finish() = 0;

  // The rest is asked only where there is a host.
  virtual void* by_host() { return nullptr; }
  // With the rows of the product that the planner was given.
  virtual std::optional<sparse::Csr> view(void* /*result*/) { return std::nullopt; }
  virtual void discard(void* /*result*/) {}

 protected:
  ~ResultMaker() = default;
};

// The arrays of a result that a host has just allocated.
sparse::ResultArrays arrays_of(const sparse::Csr& result);

// Allocates a result in `owned`. False without memory.
bool allocate_result(const sparse::MatrixProduct& product, int64_t entries, sparse::OwnedCsr& owned,
                     sparse::ResultArrays& arrays) noexcept;

// Makes `factor` stand for form(factor), in `room` if that differs. False if it has none, or its integers are
// too narrow.
bool expand_factor(sparse::Csr& factor, const sparse::Form& form, sparse::OwnedCsr& room) noexcept;

}  // namespace shunt
