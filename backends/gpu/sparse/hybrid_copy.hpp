// A sparse matrix whose first rows go to the card, while the pool takes the rest.
#pragma once

#include "backends/gpu/sparse/card_matrix.hpp"
#include "backends/gpu/sparse/estimates.hpp"
#include "backends/sparse/sparse_backend.hpp"

namespace shunt::gpu {

// The host has every row and the card as many as fit, so the cut can follow the timings of earlier products
// with nothing sent again. The last bits of the result follow it too.
class HybridCopy final : public sparse::Copy {
 public:
  // `parts` are those that the card may take. Throws `Trouble`.
  HybridCopy(Card& card, sparse::OwnedCsr matrix, std::vector<Part> parts, const SparseEstimates& estimates,
             int threads);

  bool multiply(const Plan& plan, const sparse::Product& product) noexcept override;
  int64_t bytes() const override { return estimates_.whole.bytes(); }

 private:
  void share(const sparse::Product& product, int threads) noexcept;
  void on_cpu(Range rows, const sparse::Product& product, int threads) const noexcept;

  Card& card_;
  sparse::OwnedCsr matrix_;
  std::vector<Part> parts_;
  SparseEstimates estimates_;
  CardMatrix on_card_;
  CpuLag cpu_lag_;
};

}  // namespace shunt::gpu
