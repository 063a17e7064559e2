// The front of `policy`: from a call to the decision for its shape class. Any thread may use it.
#pragma once

#include <array>
#include <atomic>
#include <map>

#include "backends/routine/stages.hpp"
#include "policy/choose/fixed_policy.hpp"

namespace shunt {

// Without a decision, `plan` holds for as long as the settings do.
struct Choice {
  Decision* decision = nullptr;
  const Plan* plan = &host_plan;
  std::optional<Reason> reason{};
};

class Chooser {
 public:
  explicit Chooser(const Settings& settings);
  Chooser(const Chooser&) = delete;
  ~Chooser();

  // Not for several threads at once.
  void set_policy(const PolicyRules& rules);

  Mode mode_of(const Routine& routine) const { return policy_for(routine)->mode(); }

  Choice choose(const Call& call, const Situation& situation);

  // As the process ends, and not during `set_policy`.
  void finish();

  Adviser& adviser() { return adviser_; }

 private:
  struct Key {
    ShapeClass shape;
    Situation situation;
    Policy* policy;
    size_t retirements;  // each makes the decisions so far void
    bool operator==(const Key&) const = default;
  };
  struct Entry {
    Key key;
    std::unique_ptr<Decision> decision;
  };

  // An entry takes 200 bytes. Later classes go to the host under `auto`, and are not cached otherwise.
  static constexpr size_t places = 32768;
  static constexpr size_t most_entries = places / 2;

  Policy* policy_named(const std::string& name);
  Policy* policy_for(const Routine& routine) const {
    return by_routine_[routine.index].load(std::memory_order_acquire);
  }

  Adviser adviser_;
  std::map<std::string, std::unique_ptr<Policy>> policies_;
  StaticPolicy settled_policy_{adviser_, StaticPolicy::calls_of_any_run};
  std::array<std::atomic<Policy*>, plannable_count> by_routine_{};
  std::atomic<size_t> entry_count_{0};
  // From calloc, so that pages are touched only as they are used. Entries last as long as the process.
  std::unique_ptr<std::atomic<Entry*>[], decltype(&free)> entries_;
};

}  // namespace shunt
