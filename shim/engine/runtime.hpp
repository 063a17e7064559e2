// The settings in force in this process, and its chooser.
#pragma once

#include <map>
#include <mutex>

#include "policy/choose/chooser.hpp"
#include "policy/sparse/planner.hpp"
#include "shim/engine/engine.hpp"
#include "shim/host/binding.hpp"
#include "shim/sparse/routines.hpp"

namespace shunt {

// What the settings ask of a sparse routine.
struct SparseRuling {
  const sparse::Rule* rule;
  Mode mode;
};

class Runtime {
 public:
  explicit Runtime(const Settings& settings);

  // The host takes the call if choosing fails.
  Choice choose(const Call& call, const Situation& situation) noexcept;

  Mode mode_of(const Routine& routine) const { return host_only_ ? Mode::host : chooser_.mode_of(routine); }

  // Calls that wait in a queue cannot be checked against the host.
  bool may_queue(const Routine& routine) const { return mode_of(routine) != Mode::host && !verifies(); }

  int cores() const { return cores_; }
  double verified_share() const { return settings_.verified_share; }
  bool verifies() const { return verifies_; }
  bool saves_cpu() const { return settings_.objective == Objective::cpu; }

  // For all calls from now on. False if that was so already.
  bool retire(const Routine& routine, const Backend& backend);

  // The host takes the routine's calls from now on. False if that was so already.
  bool retire(const SparseRoutine& routine);

  // Null if the planner cannot be used.
  const SparseRuling* sparse_ruling(const SparseRoutine& routine) noexcept {
    const SparseRuling* ruling = rulings_[&routine - sparse_routines.data()].load(std::memory_order_acquire);
    return ruling != nullptr ? ruling : make_ruling(routine);
  }

  // Once there has been a ruling.
  sparse::Planner& sparse_planner() { return *planner_; }

  // Null if the planner cannot be used.
  std::unique_ptr<sparse::Handle> new_sparse_handle(const sparse::Source& source) noexcept {
    return sparse_ruling(sparse_routines.front()) != nullptr ? planner_->new_handle(source) : nullptr;
  }

  // Stores what was learned.
  void finish() noexcept;

  // As of now, for the calling thread. Integer arithmetic only.
  Situation situation(const Host& host, const Routine& routine, bool settled) const;
  // `adapts` lets the threads follow the machine's load.
  Situation situation(const Host& host, bool adapts) const;

  shunt_status set_policy(const char* text) noexcept;
  shunt_status set_threads(int threads) noexcept;

  // `torn` means that another thread may have been inside a call at the fork.
  void continue_in_child(bool torn);

 private:
  const SparseRuling* make_ruling(const SparseRoutine& routine) noexcept;
  void forget_rulings();

  const Settings settings_;
  const bool verifies_ = settings_.verified_share > 0;
  const int cores_, affordable_threads_;
  Chooser chooser_;
  std::atomic<int> threads_;
  std::atomic<bool> host_only_{false};
  std::mutex changing_policy_;

  // These change under that mutex. The planner is made for the first sparse call.
  PolicyRules rules_ = settings_.policy;
  std::unique_ptr<sparse::Planner> planner_;
  std::map<std::string, SparseRuling> rulings_by_policy_;
  std::array<std::atomic<const SparseRuling*>, sparse_routines.size()> rulings_{};
  std::array<bool, sparse_routines.size()> retired_{};
};

// Made when the engine is loaded, and never destroyed.
inline constinit Runtime* runtime = nullptr;

}  // namespace shunt
