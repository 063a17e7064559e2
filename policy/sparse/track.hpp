// One kind of product of one handle: its course, and the copies that it has a share in.
#pragma once

#include <optional>

#include "backends/sparse/owned.hpp"
#include "policy/sparse/course.hpp"
#include "policy/sparse/kind.hpp"

namespace shunt::sparse {

// A handle's copies, for as long as some track keeps them. Any thread may use it.
class Shelf {
 public:
  std::shared_ptr<Copy> find(const Form& form, const Plan& plan) const;
  void add(const Form& form, const Plan& plan, const std::shared_ptr<Copy>& copy);

 private:
  struct Item {
    Form form;
    const char* algorithm;
    std::weak_ptr<Copy> copy;
  };
  mutable std::mutex mutex_;
  std::vector<Item> items_;
};

class Track final : private Stock {
 public:
  // It converts only if it has a shelf. It does Shunt's own arithmetic, and throws std::bad_alloc.
  Track(const Source& source, const Product& product, const Terms& terms, int64_t expected_calls,
        Shelf* shelf, TrialBudget& budget);

  const Plan* multiply(const Product& product, HostCall host, Account* account);

  int64_t counted_calls() const { return course_.counted_calls(); }

 private:
  struct Share {
    const char* algorithm;
    std::shared_ptr<Copy> copy;
  };

  bool is_guessing() const override { return !profile_.has_value(); }
  std::vector<Option> revised_options() override;
  bool finds(const Plan& plan) override;
  bool makes(const Option& option, bool for_trial) override;
  void keep_only(const Plan& plan) override;

  std::vector<Option> options() const;
  std::vector<Option> first_options();
  Profile guessed_profile() const;
  const Csr& general_matrix();
  std::shared_ptr<Copy> copy_for(const Plan& plan) const;

  const Source& source_;
  Product product_;  // without operands
  Terms terms_;
  Shelf* shelf_;
  Profile sizes_;
  int64_t csr_bytes_;
  std::optional<Profile> profile_;
  std::optional<OwnedCsr> expanded_;  // from the sample until the conversion that follows it

  mutable std::mutex mutex_;  // guards `shares_`
  std::vector<Share> shares_;
  Course course_;
};

}  // namespace shunt::sparse
