#include "policy/sparse/planner.hpp"

#include <map>

#include "backends/machine/quietly.hpp"
#include "backends/plan_name.hpp"
#include "backends/routine/scalars.hpp"
#include "policy/choose/adviser.hpp"
#include "policy/choose/random_policy.hpp"
#include "policy/sparse/course.hpp"
#include "policy/sparse/handle.hpp"
#include "policy/sparse/kind.hpp"

namespace shunt::sparse {
namespace {

// Calls without a handle share a course by their sizes. Nothing else of a matrix is remembered.
struct Key {
  Precision precision;
  uint8_t rows, columns, work;
  ProductKind kind;  // without vectors, for the product of two matrices
  Terms terms;
  bool operator==(const Key&) const = default;
};

struct Entry {
  Key key;
  std::unique_ptr<Course> course;
};

// The least size of the class, so that a fixed policy's choice does not depend on which call came first.
int64_t typical(uint8_t size) { return size < 8 ? size : int64_t{4 + size % 4} << (size / 4 - 1); }

// Rows that are not packed are nearly always in order, and counting them would take a pass.
int64_t rough_entries(const Csr& matrix) {
  return matrix.rows > 0 ? std::max(matrix.end(matrix.rows - 1) - matrix.start(0), int64_t{0}) : 0;
}

}  // namespace

struct Planner::State {
  // A course takes about 1 KB. Later ones go to the host.
  static constexpr int most_courses = 4096;

  // Null without memory.
  template <class Options>
  Course* course_for(const Key& key, int64_t nominal, const Options& options) {
    GrowingList<Entry>& bucket = buckets[(key.rows * 31 + key.work) % buckets.size()];
    Entry* entry = bucket.find([&](const Entry& each) { return each.key == key; });
    if (entry == nullptr && course_count < most_courses) {
      ++course_count;
      quietly([&] {
        entry = bucket.add(key, std::make_unique<Course>(options(), *key.terms.rule, nominal, budget));
      });
    }
    return entry != nullptr ? entry->course.get() : nullptr;
  }

  Adviser& adviser;
  TrialBudget budget{};
  std::map<std::string, Rule> rules{};
  std::array<GrowingList<Entry>, 256> buckets{};
  std::atomic<int> course_count{0};
};

Planner::Planner(Adviser& adviser) : state_(new State{adviser}) { plain_plan(); }
Planner::~Planner() = default;

const Rule* Planner::rule_named(const std::string& policy) {
  if (const auto found = state_->rules.find(policy); found != state_->rules.end()) return &found->second;
  Adviser& adviser = state_->adviser;
  Rule rule{policy, make_policy(policy, adviser)->mode(), {}, nullptr, adviser.saves_cpu()};
  if (const std::optional<uint64_t> seed = seed_in(policy)) rule.dice = std::make_unique<Dice>(*seed);
  if (rule.mode == Mode::forced) {
    rule.backends = {adviser.roster().forced(std::string(backend_in(policy)))};
  } else if (rule.mode != Mode::host) {
    rule.backends.assign(adviser.roster().candidates().begin(), adviser.roster().candidates().end());
  }
  for (Backend* backend : rule.backends) {
    if (dynamic_cast<OwnFormats*>(backend) != nullptr) rule.native = backend;
  }
  return &state_->rules.emplace(policy, std::move(rule)).first->second;
}

std::unique_ptr<Handle> Planner::new_handle(const Source& source) noexcept {
  return make_handle(source, state_->budget);
}

const Plan* Planner::multiply(const Csr& matrix, const Product& product, const Terms& terms, HostCall host,
                              Account* account) {
  const int64_t entries = rough_entries(matrix), nominal = nominal_ns(matrix.rows, entries, product.vectors);
  const Key key{matrix.precision,    size_class(matrix.rows), size_class(matrix.columns),
                size_class(entries), ProductKind(product),    terms};
  Course* course = is_zero(product.alpha, matrix.precision) ? nullptr : state_->course_for(key, nominal, [&] {
    return product_options(
        {key.precision, typical(key.rows), typical(key.columns), typical(key.work)}, true,
        {.form = key.kind.form, .vectors = typical(key.kind.vectors), .by_rows = key.kind.by_rows}, terms);
  });
  const auto attempt = [&](const Plan* plan) {
    multiply_by(plan, &matrix, product, host, course != nullptr ? course->balance() : nullptr);
    return plan;
  };
  return course != nullptr ? course->run(nominal, attempt, account)
                           : attempt(terms.host != HostKind::none ? &host_plan : plain_plan());
}

const Plan* Planner::multiply(const MatrixProduct& product, const Terms& terms, HostCall host,
                              Account* account) {
  const bool has_host = terms.host != HostKind::none;
  const auto attempt = [&](const Plan* plan) -> const Plan* {
    if (plan != &host_plan && multiply_matrices(product, plan->threads)) return plan;
    return has_host ? (host(), &host_plan) : nullptr;
  };
  const Plan* const resort = has_host ? &host_plan : plain_plan();
  if (terms.rule->native == nullptr) return attempt(resort);
  const int64_t multiplications = estimate_multiplications(product.a, product.b);
  const int64_t nominal = nominal_ns(product.a.rows, multiplications, 3);
  const Key key{product.a.precision,
                size_class(product.a.rows),
                size_class(product.b.columns),
                size_class(multiplications),
                {},
                terms};
  Course* course = state_->course_for(
      key, nominal, [&] { return matrix_product_options(typical(key.rows), typical(key.work), terms); });
  return course != nullptr ? course->run(nominal, attempt, account) : attempt(resort);
}

}  // namespace shunt::sparse
