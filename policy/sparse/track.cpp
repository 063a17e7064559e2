#include "policy/sparse/track.hpp"

#include <algorithm>

namespace shunt::sparse {
namespace {

// Past this size of the matrix, a copy that is only on trial has to fit the limit beside the one in use.
constexpr int64_t small_matrix_bytes = 32 << 20;

int64_t most_copy_bytes(int64_t csr_bytes) { return csr_bytes + csr_bytes / 2; }

Profile sizes_of(const Csr& matrix) {
  return {matrix.precision, matrix.rows, matrix.columns, matrix.entries()};
}
Profile sizes_of(const Coo& matrix) {
  return {matrix.precision, matrix.rows, matrix.columns, matrix.entries};
}

int64_t bytes_as_csr(const Source& source, const Profile& sizes) {
  const int64_t index_bytes = std::visit([](const auto& matrix) { return matrix.wide ? 8 : 4; }, source);
  return sizes.entries * (element_bytes(sizes.precision) + index_bytes) + (sizes.rows + 1) * index_bytes;
}

}  // namespace

std::shared_ptr<Copy> Shelf::find(const Form& form, const Plan& plan) const {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(items_, [&](const Item& item) {
    return item.form == form && item.algorithm == plan.algorithm && !item.copy.expired();
  });
  return found != items_.end() ? found->copy.lock() : nullptr;
}

void Shelf::add(const Form& form, const Plan& plan, const std::shared_ptr<Copy>& copy) {
  const std::lock_guard lock(mutex_);
  std::erase_if(items_, [](const Item& item) { return item.copy.expired(); });
  items_.push_back({form, plan.algorithm, copy});
}

Track::Track(const Source& source, const Product& product, const Terms& terms, int64_t expected_calls,
             Shelf* shelf, TrialBudget& budget)
    : source_(source),
      product_{.form = ProductKind(product).form,
               .vectors = product.vectors,
               .by_rows = ProductKind(product).by_rows},
      terms_(terms),
      shelf_(product_.by_rows ? nullptr : shelf),
      sizes_(std::visit([](const auto& matrix) { return sizes_of(matrix); }, source)),
      csr_bytes_(bytes_as_csr(source, sizes_)),
      course_(first_options(), *terms.rule, nominal_ns(sizes_.rows, sizes_.entries, product.vectors), budget,
              this, expected_calls) {}

std::vector<Option> Track::first_options() {
  const bool converts_at_once = terms_.rule->mode == Mode::forced || terms_.rule->mode == Mode::random;
  return shelf_ != nullptr && converts_at_once ? revised_options() : options();
}

Profile Track::guessed_profile() const {
  Profile guess = sizes_;
  const Structure structure = product_.form.structure;
  if (product_.form.transposed) std::swap(guess.rows, guess.columns);
  if (structure == Structure::diagonal) guess.entries = guess.rows;
  return guess;
}

std::vector<Option> Track::options() const {
  std::vector<Option> copies;
  if (shelf_ != nullptr && sizes_.entries > 0)
    copies = options_of_copies(profile_.value_or(guessed_profile()), product_.vectors, terms_,
                               most_copy_bytes(csr_bytes_));
  const bool is_csr = std::holds_alternative<Csr>(source_);
  // Two passes on one thread, of which the second scatters.
  constexpr double expansion_ns = 12;
  for (Option& copy : copies)
    copy.conversion_ns +=
        is_csr && product_.form == Form{} ? 0 : expansion_ns * static_cast<double>(sizes_.entries);
  Profile stored = sizes_;
  stored.far_share = profile_ ? profile_->far_share : 0;
  return product_options(stored, is_csr, product_, terms_, std::move(copies));
}

const Csr& Track::general_matrix() {
  if (const Csr* matrix = std::get_if<Csr>(&source_); matrix != nullptr && product_.form == Form{})
    return *matrix;
  if (!expanded_) expanded_ = expand(source_, product_.form);
  return expanded_->view;
}

std::vector<Option> Track::revised_options() {
  try {
    profile_ = profile_of(general_matrix());
  } catch (const std::bad_alloc&) {
    shelf_ = nullptr;
  }
  return options();
}

std::shared_ptr<Copy> Track::copy_for(const Plan& plan) const {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(shares_, plan.algorithm, &Share::algorithm);
  return found != shares_.end() ? found->copy : nullptr;
}

bool Track::finds(const Plan& plan) {
  if (copy_for(plan) != nullptr) return true;
  std::shared_ptr<Copy> copy = shelf_->find(product_.form, plan);
  if (copy == nullptr) return false;
  const std::lock_guard lock(mutex_);
  shares_.push_back({plan.algorithm, std::move(copy)});
  return true;
}

bool Track::makes(const Option& option, bool for_trial) try {
  int64_t most_bytes = most_copy_bytes(csr_bytes_);
  for (const Share& share : shares_)
    most_bytes -= for_trial && csr_bytes_ > small_matrix_bytes ? share.copy->bytes() : 0;
  if (option.bytes > static_cast<double>(most_bytes)) return false;
  const std::shared_ptr<Copy> copy =
      option.converter->convert(*option.plan, general_matrix(), *profile_, most_bytes);
  if (for_trial) expanded_.reset();
  if (copy != nullptr) shelf_->add(product_.form, *option.plan, copy);
  return finds(*option.plan);
} catch (const std::bad_alloc&) {
  expanded_.reset();
  return false;
}

void Track::keep_only(const Plan& plan) {
  expanded_.reset();
  std::vector<Share> dropped;
  const std::lock_guard lock(mutex_);
  dropped = shares_;
  std::erase_if(shares_, [&](const Share& share) { return share.algorithm != plan.algorithm; });
}

const Plan* Track::multiply(const Product& product, HostCall host, Account* account) {
  const Csr* const matrix = std::get_if<Csr>(&source_);
  return course_.run(
      nominal_ns(sizes_.rows, sizes_.entries, product.vectors),
      [&](const Plan* plan) {
        if (!runs_in_place(plan)) {
          Product general = product;
          general.by_rows = false;
          if (const std::shared_ptr<Copy> copy = copy_for(*plan);
              copy != nullptr && copy->multiply(*plan, general))
            return plan;
          plan = terms_.host != HostKind::none ? &host_plan : plain_plan();
        }
        multiply_by(plan, matrix, product, host, course_.balance());
        return plan;
      },
      account);
}

}  // namespace shunt::sparse
