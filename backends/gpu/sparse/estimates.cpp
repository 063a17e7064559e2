#include "backends/gpu/sparse/estimates.hpp"

#include <algorithm>

#include "backends/gpu/card.hpp"

namespace shunt::gpu {
namespace {

// Entering CUDA, two copies, a clearing, cuSPARSE's kernels and the waits between them.
constexpr double vector_launch_ns = 50e3;
constexpr double matrix_launch_ns = 100e3;
// Of the card's peaks.
constexpr double memory_efficiency = 0.6;
constexpr double flops_efficiency = 0.25;
// Vectors for which the matrix is read once.
constexpr double vectors_in_pass = 2;
// What a far entry of X costs: a sector on the card, and a line on the CPU.
constexpr double sector_bytes = 32;
constexpr double line_bytes = 64;

// Low, so that the hybrid plan wins by what the card adds, and not by a hope for the CPU.
constexpr double core_bytes_per_ns = 8;
constexpr double most_host_bytes_per_ns = 100;

constexpr double allocation_ns = 1e6;
constexpr double merging_ns_per_entry = 5;

double vector_bytes(const SparseEstimates& estimates, int64_t length) {
  return product(length, estimates.vectors, element_bytes(estimates.whole.precision));
}

double traffic_bytes(const SparseEstimates& estimates, const Part& part, double far_bytes) {
  const auto vectors = static_cast<double>(estimates.vectors);
  return static_cast<double>(part.bytes()) * std::max(vectors / vectors_in_pass, 1.0) +
         vector_bytes(estimates, 2 * part.rows + std::min(part.columns, part.entries)) +
         estimates.far_share * static_cast<double>(part.entries) * vectors * far_bytes;
}

RowDivision division_at(const SparseEstimates& estimates, const Part& card, int threads, int copiers) {
  Part rest = estimates.whole;
  rest.rows -= card.rows;
  rest.entries -= card.entries;
  rest.columns = std::min(rest.columns, rest.rows);
  const double rate = std::min(core_bytes_per_ns * std::max(threads - copiers, 1), most_host_bytes_per_ns);
  return {{copiers, traffic_bytes(estimates, rest, line_bytes) / rate, estimates.card_ns(card, copiers)},
          card};
}

RowDivision best_division(const SparseEstimates& estimates, std::span<const Part> parts, int threads,
                          int copiers, double cpu_lag) {
  const auto at = [&](const Part& part) { return division_at(estimates, part, threads, copiers); };
  const auto cpu_ends_last = [&](const Part& part) {
    const RowDivision division = at(part);
    return division.cpu_ns * cpu_lag > division.card_ns;
  };
  const auto next = std::partition_point(parts.begin(), parts.end() - 1, cpu_ends_last);
  const RowDivision more = at(*next), less = at(*(next == parts.begin() ? next : next - 1));
  return less.end_ns(cpu_lag) < more.end_ns(cpu_lag) ? less : more;
}

}  // namespace

int SparseEstimates::copiers(const Part& part, int threads) const {
  return useful_copiers(vector_bytes(*this, part.rows + part.columns), threads);
}

// The stages follow one another. Y counts as read, since an offer does not know beta.
double SparseEstimates::card_ns(const Part& part, int copiers) const {
  const double up_bytes = vector_bytes(*this, part.columns), down_bytes = vector_bytes(*this, part.rows);
  // A large result also passes through fresh pages.
  const double passes_over_y = down_bytes > Card::largest_tile_bytes ? 3.5 : 1.5;
  const double host_ns = (up_bytes + passes_over_y * down_bytes) / (Copiers::copied_bytes_per_ns * copiers);
  const double link_ns = (up_bytes + down_bytes) / (rates.link_bytes_per_ns * link_efficiency);
  const double peak = is_single(part.precision) ? rates.single_flops_per_ns : rates.double_flops_per_ns;
  const double kernel_ns = std::max(
      traffic_bytes(*this, part, sector_bytes) / (rates.memory_bytes_per_ns * memory_efficiency),
      product(part.entries, vectors, is_complex(part.precision) ? 8 : 2) / (peak * flops_efficiency));
  return (vectors == 1 ? vector_launch_ns : matrix_launch_ns) + host_ns + link_ns + kernel_ns;
}

double SparseEstimates::conversion_ns(const Part& part) const {
  const double ns_per_byte =
      1.0 / Copiers::copied_bytes_per_ns + 1 / (rates.link_bytes_per_ns * link_efficiency);
  return allocation_ns + merging_ns_per_entry * static_cast<double>(whole.entries + whole.rows) +
         ns_per_byte * static_cast<double>(part.bytes());
}

RowDivision SparseEstimates::divide(std::span<const Part> parts, int threads, double cpu_lag) const {
  return best_sides(copiers(parts.back(), std::max(threads - 1, 1)), cpu_lag,
                    [&](int count, double lag) { return best_division(*this, parts, threads, count, lag); });
}

}  // namespace shunt::gpu
