// What a run comes to: how much of it is linear algebra, what could be gained, and what Shunt gained.
#pragma once

#include "policy/record/report.hpp"

namespace shunt::display {

// The sums over one or more processes.
struct Totals {
  Totals() = default;
  explicit Totals(const Report& report) { add(report); }
  void add(const Report& report);

  // Of the run, from 0 to 1.
  double share() const;

  // Against the host, after Shunt's own cost. A loss is negative.
  double net_saved_seconds() const { return measured.value_or(0) + estimated.value_or(0) - own.value_or(0); }

  size_t processes = 0, ranks = 0, snapshots = 0;
  size_t only_recording = 0;  // processes under SHUNT_POLICY=host
  int calling_threads = 0;    // the most in any process, if its share is its busiest thread's
  bool is_capped = false;     // calls of several threads add up to more than the run
  uint64_t calls = 0;

  // These are seconds.
  double wall = 0, longest_wall = 0;
  double algebra = 0;                           // in the rows that are not nested
  double waited = 0;                            // the part of `wall` that went in linear algebra
  double busiest_waited = 0, busiest_wall = 0;  // of the process that waited longest
  std::optional<double> cpu, own;
  std::optional<double> measured, estimated;  // saved against the host
  std::optional<double> not_compared;         // in rows with a plan of Shunt's, and no time for the host
};

// "Shunt: PROGRAM made N calls in ..."
std::string headline(const Report& report, const Totals& totals);

// Sentences, the share first. `report` may be the merger of the processes in `totals`.
std::vector<std::string> verdict(const Report& report, const Totals& totals);

}  // namespace shunt::display
