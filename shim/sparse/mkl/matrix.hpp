// What Shunt keeps beside one of MKL's handles. In a process without MKL, it is the handle.
#pragma once

#include <atomic>
#include <vector>

#include "backends/sparse/owned.hpp"
#include "shim/sparse/mkl/library.hpp"

namespace shunt {

// MKL may take a copy of the arrays in `optimize`, and takes new values by their address in `update_values`.
// So the arrays are always those that it exports. Only `set_value` and the products may run on several
// threads.
class MklMatrix {
 public:
  // `arrays` are Shunt's own, which the handle refers to.
  MklMatrix(const sparse::Source& source, MklFormat format, sparse::OwnedCsr arrays = {});

  const SparseOperand& operand() const { return operand_; }
  MklFormat format() const { return format_; }
  const sparse::OwnedCsr& own_arrays() const { return arrays_; }
  bool has_own_arrays() const { return arrays_.starts.data() != nullptr; }

  // False if the handle has changed in a call that Shunt did not see, or is another at the same address.
  bool stands_for(const Mkl& mkl, void* handle) const;

  void expect(const sparse::Product& product, int64_t calls) noexcept;
  void allow_copies(bool allowed) { may_copy_ = allowed; }

  // After MKL's function of that name.
  void optimize(const SparseCall& call, void* handle);
  void set_value();
  void change(const Mkl& mkl, void* handle);

  // Whether MKL's own products may miss a value that was set.
  bool is_stale_in_mkl() const { return is_stale_in_mkl_.load(std::memory_order_relaxed); }

  // False too while the arrays may change.
  bool has_real_diagonal();

 private:
  struct Hint {
    sparse::Product product;
    int64_t calls;
  };
  enum class Diagonal : uint8_t { unknown, real, complex };

  void read_from(const sparse::Source& source);
  void follow(const Mkl& mkl, void* handle);
  void thaw();

  MklFormat format_;
  sparse::OwnedCsr arrays_;
  SparseOperand operand_;
  std::unique_ptr<sparse::Handle> planned_;
  std::vector<Hint> hints_;
  bool is_lost_ = false, may_copy_ = true, is_optimized_ = false;
  bool is_mkls_copy_ = false;  // `optimize` has moved the arrays out of the program's reach
  std::atomic<bool> is_frozen_{false}, is_stale_in_mkl_{false};
  std::atomic<Diagonal> diagonal_{Diagonal::unknown};
};

Returned serve_mkl_product(const SparseCall& call);

}  // namespace shunt
