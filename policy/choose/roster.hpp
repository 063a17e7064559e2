// The process's backends, and what waiting to load each of them has cost so far.
#pragma once

#include <atomic>
#include <forward_list>
#include <memory>
#include <span>
#include <vector>

#include "backends/backend.hpp"
#include "policy/settings/settings.hpp"

namespace shunt {

class Roster {
 public:
  explicit Roster(const Settings& settings);
  Roster(const Roster&) = delete;

  // Those that `auto` and `static` choose from.
  std::span<Backend* const> candidates() const { return candidates_; }

  // The one that a policy names, added if it is no candidate. Null if this build has none.
  // Not for several threads at once.
  Backend* forced(const std::string& name);

  // Notes that the backend would have saved `gain_ns`, and loads it once such gains would have paid for that.
  // That never costs more than twice what knowing the future would. Says whether it is ready.
  bool load_if_earned(Backend& backend, double gain_ns);

 private:
  struct Entry {
    std::string name;
    std::unique_ptr<Backend> backend;
    std::atomic<int64_t> forgone_ns{0};
  };

  GpuOptions gpu_;
  std::forward_list<Entry> candidate_entries_;  // never changed after construction
  std::forward_list<Entry> forced_entries_;
  std::vector<Backend*> candidates_;
};

}  // namespace shunt
