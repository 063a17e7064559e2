#include "policy/sparse/options.hpp"

#include <algorithm>
#include <cmath>

#include "backends/plan_name.hpp"
#include "backends/sparse/in_place.hpp"
#include "backends/system/hash.hpp"
#include "policy/choose/costs.hpp"
#include "policy/choose/offered_names.hpp"

namespace shunt::sparse {
namespace {

class PlainLoops final : public Backend {
 public:
  PlainLoops() : Backend("native", false) {}
  void offer(const Call& /*call*/, int /*threads*/, std::vector<Offer>& /*offers*/) override {}
  double load_cost_ns() const override { return 0; }

 private:
  std::string open() override { return {}; }
};

Option option_of(const Plan& plan, double ns, const Terms& terms) {
  return {intern(plan), ns, plan_weight(plan.threads, terms.rule->saves_cpu)};
}

Option last_resort(double serial_ns, const Terms& terms) {
  if (terms.host == HostKind::none) return {plain_plan(), serial_ns};
  const int threads = terms.host == HostKind::mkl ? terms.host_threads : 1;
  if (threads == 1) return {&host_plan, serial_ns};
  const double weight = host_weight(threads, terms.threads, terms.rule->saves_cpu);
  return {&host_plan, 1500 + serial_ns / std::pow(std::min(threads, terms.threads), 0.9), weight};
}

const OwnFormats* own_formats(const Rule& rule) {
  return rule.native != nullptr && !rule.native->left_out() ? dynamic_cast<OwnFormats*>(rule.native)
                                                            : nullptr;
}

// A fixed policy has no host beside other plans: its bits need not repeat, and a forced plan has no rival.
std::vector<Option> under_rule(std::vector<Option> options, Option resort, const Terms& terms) {
  const Rule& rule = *terms.rule;
  if (rule.mode == Mode::forced && backend_in(rule.name) != rule.name) {
    std::erase_if(options, [&](const Option& option) { return name_of(*option.plan) != rule.name; });
    if (const uint32_t name = stable_hash(rule.name); !options.empty() && !was_offered_sparse(name))
      sparse_plans_offered.add(name);
  }
  if (rule.mode == Mode::random || (rule.mode == Mode::learn && terms.host != HostKind::none) ||
      std::ranges::all_of(options, &Option::needs_copy))
    options.push_back(resort);
  if (rule.mode == Mode::forced && options.back().plan == resort.plan) options.back().weight = HUGE_VAL;
  return options;
}

}  // namespace

const Plan* plain_plan() {
  static const Plan plan = [] {
    alignas(PlainLoops) static std::byte room[sizeof(PlainLoops)];
    Backend* backend = new (room) PlainLoops;
    backend->load();
    return Plan{backend, "plain"};
  }();
  return &plan;
}

std::vector<Option> product_options(const Profile& sizes, bool is_csr, const Product& product,
                                    const Terms& terms, std::vector<Option> copies) {
  if (const OwnFormats* own = own_formats(*terms.rule); own != nullptr && is_csr) {
    for (const auto& [plan, ns] : own->offer_in_place(sizes, product, terms.threads))
      copies.push_back(option_of(plan, ns, terms));
  }
  const bool gathers = is_csr && product.form.structure == Structure::general && !product.form.transposed;
  const double entry_ns =
      (0.6 + static_cast<double>(element_bytes(sizes.precision)) / 16) * (gathers ? 1 : 1.6) +
      4 * sizes.far_share;
  const double serial_ns =
      60 + static_cast<double>(product.vectors) *
               (entry_ns * static_cast<double>(sizes.entries) + 3 * static_cast<double>(sizes.rows));
  return under_rule(std::move(copies), last_resort(serial_ns, terms), terms);
}

std::vector<Option> matrix_product_options(int64_t rows, int64_t multiplications, const Terms& terms) {
  std::vector<Option> options;
  if (const OwnFormats* own = own_formats(*terms.rule)) {
    for (const auto& [plan, ns] : own->offer_matrix_products(rows, multiplications, terms.threads))
      options.push_back(option_of(plan, ns, terms));
  }
  // SuiteSparse is level with one thread up to about 25,000 multiplications. MKL takes about twice as long.
  const double work_ns = 3.6 * static_cast<double>(multiplications) + 20 * static_cast<double>(rows);
  const double serial_ns = terms.host == HostKind::mkl ? 2 * (2500 + work_ns) : 300 + work_ns;
  return under_rule(std::move(options), last_resort(serial_ns, terms), terms);
}

std::vector<Option> options_of_copies(const Profile& profile, int64_t vectors, const Terms& terms,
                                      int64_t most_bytes) {
  std::vector<Option> options;
  for (Backend* backend : terms.rule->backends) {
    auto* converter = backend->left_out() ? nullptr : dynamic_cast<SparseBackend*>(backend);
    std::vector<CopyOffer> offers;
    if (converter != nullptr) converter->offer_copies(profile, vectors, terms.threads, offers);
    for (const CopyOffer& offer : offers) {
      if (offer.bytes > static_cast<double>(most_bytes) ||
          (terms.rule->mode == Mode::fixed && !offer.repeats_bits))
        continue;
      Option& option = options.emplace_back(option_of(offer.plan, offer.product_ns, terms));
      option.converter = converter;
      option.conversion_ns = offer.conversion_ns;
      option.bytes = offer.bytes;
    }
  }
  return options;
}

bool runs_in_place(const Plan* plan) {
  return plan == &host_plan || plan == plain_plan() || plan->algorithm == in_place_algorithm;
}

void multiply_by(const Plan* plan, const Csr* matrix, const Product& product, HostCall host,
                 Balance* balance) {
  if (plan == &host_plan) return host();
  if (plan == plain_plan()) return multiply_plainly(*matrix, product);
  multiply_in_place(*matrix, product, plan->threads, vector_unit(), balance);
}

}  // namespace shunt::sparse
