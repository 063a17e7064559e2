#include "backends/gpu/sparse/sparse_plans.hpp"

#include "backends/gpu/sparse/hybrid_copy.hpp"
#include "backends/gpu/trouble.hpp"

namespace shunt::gpu {
namespace {

constexpr const char* resident = "resident";
constexpr const char* hybrid = "hybrid";

// The rows are cut at one of this many places.
constexpr int most_cuts = 256;

class ResidentCopy final : public sparse::Copy {
 public:
  ResidentCopy(Card& card, const sparse::Csr& matrix, const Part& whole, int threads)
      : card_(card), whole_(whole), on_card_(card, matrix, whole, threads) {}

  bool multiply(const Plan& plan, const sparse::Product& product) noexcept override {
    return card_.serve([&] {
      if (product.vectors == 0) return true;
      Copiers copiers(plan.threads);
      const Status status = on_card_.multiply(whole_, product, copiers);
      if (failed(status)) card_.report("sparse product", status);
      return !failed(status);
    });
  }

  int64_t bytes() const override { return 0; }

 private:
  Card& card_;
  Part whole_;
  CardMatrix on_card_;
};

// Those that fit, and leave the CPU some rows, so that its rate stays known.
std::vector<Part> shareable(std::vector<Part> parts, const Part& whole, size_t room_bytes) {
  std::erase_if(parts, [&](const Part& part) {
    return !part.suits_card() || part.rows == whole.rows || CardMatrix::bytes_for(part) > room_bytes;
  });
  return parts;
}

// A profile does not tell which columns the first rows use, so all count.
std::vector<Part> even_parts(const Part& whole) {
  std::vector<Part> parts(most_cuts, whole);
  for (int step = 1; Part & part : parts) {
    part.rows = whole.rows * step / most_cuts;
    part.entries = whole.entries * step++ / most_cuts;
  }
  return parts;
}

std::unique_ptr<sparse::Copy> make_copy(Card& card, const Plan& plan, const sparse::Csr& source,
                                        const SparseEstimates& estimates) {
  sparse::OwnedCsr matrix = without_repeats(source);
  if (std::string_view(plan.algorithm) == resident) {
    return std::make_unique<ResidentCopy>(card, matrix.view, parts_of(matrix.view, 1).at(0), plan.threads);
  }
  std::vector<Part> parts =
      shareable(parts_of(matrix.view, most_cuts), estimates.whole, card.keepable_bytes());
  if (parts.empty()) throw Trouble{failure(Fault::other, "it cannot be divided", "no part suits the card")};
  return std::make_unique<HybridCopy>(card, std::move(matrix), std::move(parts), estimates, plan.threads);
}

}  // namespace

void SparsePlans::offer(const Request& request, const Rates& rates, size_t limit_bytes,
                        std::vector<sparse::CopyOffer>& offers) const {
  const auto& [profile, vectors, threads] = request;
  const Part whole = whole_part(profile.precision, profile.rows, profile.columns, profile.entries);
  if (owner_.left_out() || library_ == Library::missing || !whole.suits_card()) return;
  const SparseEstimates estimates{rates, whole, profile.far_share, vectors};
  const double opening_ns = library_ == Library::open ? 0 : sparse_start_up_ns;
  const size_t room_bytes = Card::most_kept_bytes(limit_bytes);

  if (CardMatrix::bytes_for(whole) <= room_bytes) {
    const int copiers = estimates.copiers(whole, threads);
    offers.push_back({{&owner_, resident, copiers},
                      estimates.card_ns(whole, copiers),
                      opening_ns + estimates.conversion_ns(whole),
                      0});
  }
  if (threads == 1) return;
  const std::vector<Part> parts = shareable(even_parts(whole), whole, room_bytes);
  if (parts.empty()) return;
  const RowDivision division = estimates.divide(parts, threads, 1);
  offers.push_back({.plan = {&owner_, hybrid, threads},
                    .product_ns = division.end_ns(1),
                    .conversion_ns = opening_ns + estimates.conversion_ns(parts.back()),
                    .bytes = static_cast<double>(whole.bytes()),
                    .repeats_bits = false});
}

std::unique_ptr<sparse::Copy> SparsePlans::convert(Card& card, const Rates& rates, const Plan& plan,
                                                   const sparse::Csr& matrix, const sparse::Profile& profile,
                                                   int64_t most_bytes) noexcept {
  const Part whole = whole_part(matrix.precision, matrix.rows, matrix.columns, matrix.entries());
  if (!whole.suits_card() || (std::string_view(plan.algorithm) == hybrid && whole.bytes() > most_bytes)) {
    return nullptr;
  }
  std::unique_ptr<sparse::Copy> copy;
  unnoticed([&] {
    if (!card.usable() || library_ == Library::missing) return;
    const Status status = attempt([&] {
      if (library_ != Library::open) open_library(card);
      copy = make_copy(card, plan, matrix, {rates, whole, profile.far_share});
    });
    if (failed(status)) card.report("sparse matrix", status);
  });
  return copy;
}

// Only a lack of memory, or of a turn on the card, is worth another try.
void SparsePlans::open_library(Card& card) {
  Copiers copiers(1);
  const auto start = [&](Queue& queue, DeviceCopies& /*copies*/) {
    const Status status = queue.start_sparse();
    if (status.fault == Fault::other) library_ = Library::missing;
    check(status);
    library_ = Library::open;
  };
  check(card.visit(0, copiers, start).status);
}

}  // namespace shunt::gpu
