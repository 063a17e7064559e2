#include "backends/gpu/sparse/hybrid_copy.hpp"

#include "backends/gpu/trouble.hpp"
#include "backends/sparse/in_place.hpp"

namespace shunt::gpu {

HybridCopy::HybridCopy(Card& card, sparse::OwnedCsr matrix, std::vector<Part> parts,
                       const SparseEstimates& estimates, int threads)
    : card_(card),
      matrix_(std::move(matrix)),
      parts_(std::move(parts)),
      estimates_(estimates),
      on_card_(card, matrix_.view, parts_.back(), threads) {}

bool HybridCopy::multiply(const Plan& plan, const sparse::Product& product) noexcept {
  return card_.serve([&] {
    if (product.vectors > 0) share(product, plan.threads);
    return true;
  });
}

void HybridCopy::share(const sparse::Product& product, int threads) noexcept {
  SparseEstimates estimates = estimates_;
  estimates.vectors = product.vectors;
  const RowDivision division = estimates.divide(parts_, threads, cpu_lag_.value());
  const int64_t cut = division.card.rows;
  const int workers = threads - division.copiers;
  Status status;
  const auto card_share = [&](Copiers& copiers) {
    status = on_card_.multiply(division.card, product, copiers);
  };
  const auto cpu_share = [&](double worker) {
    on_cpu({row_at_share(matrix_.view, cut, worker / workers),
            row_at_share(matrix_.view, cut, (worker + 1) / workers)},
           product, 1);
  };
  const SideTimes times = run_side_by_side(threads, division, card_share, cpu_share);

  if (workers == 0) on_cpu({cut, matrix_.view.rows}, product, 1);
  if (failed(status)) {
    card_.report("sparse product", status);
    on_cpu({0, cut}, product, threads);
  } else if (workers > 0) {
    cpu_lag_.observe(division, times);
  }
}

void HybridCopy::on_cpu(Range rows, const sparse::Product& product, int threads) const noexcept {
  if (rows.size() == 0) return;
  sparse::Csr slice = matrix_.view;
  slice.rows = rows.size();
  slice.starts = static_cast<const char*>(slice.starts) + rows.begin * slice.index_bytes();
  slice.ends = static_cast<const char*>(slice.ends) + rows.begin * slice.index_bytes();
  sparse::Product part = product;
  part.form = {};
  part.y.data = element_at(product.y, rows.begin, 0, slice.precision);
  sparse::multiply_in_place(slice, part, threads);
}

}  // namespace shunt::gpu
