// The plans that a rule allows for a sparse product, and what the model expects of each.
#pragma once

#include <vector>

#include "backends/sparse/balance.hpp"
#include "backends/sparse/own_formats.hpp"
#include "policy/choose/dice.hpp"
#include "policy/choose/policy.hpp"
#include "policy/sparse/planner.hpp"

namespace shunt::sparse {

struct Rule {
  std::string name;
  Mode mode;
  std::vector<Backend*> backends;
  Backend* native;  // among them, or null
  bool saves_cpu;
  std::unique_ptr<Dice> dice{};  // if the mode is random
};

struct Option {
  const Plan* plan;
  double ns;
  double weight = 1;                   // what a nanosecond of it counts for
  SparseBackend* converter = nullptr;  // if it runs on a copy
  double conversion_ns = 0;
  double bytes = 0;  // of that copy

  bool needs_copy() const { return converter != nullptr; }
  double cost_ns() const { return ns * weight; }
};

// The last resort where there is no host: `multiply_plainly`, or `multiply_matrices` on one thread.
const Plan* plain_plan();

// Each of these gives the host or `plain_plan` if the rule leaves nothing else that needs no copy.

// Of a matrix with the profile's sizes. `copies` is what `options_of_copies` gave.
std::vector<Option> product_options(const Profile& sizes, bool is_csr, const Product& product,
                                    const Terms& terms, std::vector<Option> copies = {});
std::vector<Option> matrix_product_options(int64_t rows, int64_t multiplications, const Terms& terms);

// The profile is of the matrix that the product's form stands for.
std::vector<Option> options_of_copies(const Profile& profile, int64_t vectors, const Terms& terms,
                                      int64_t most_bytes);

// Whether it needs no copy.
bool runs_in_place(const Plan* plan);

// Runs such a plan.
void multiply_by(const Plan* plan, const Csr* matrix, const Product& product, HostCall host,
                 Balance* balance = nullptr);

}  // namespace shunt::sparse
