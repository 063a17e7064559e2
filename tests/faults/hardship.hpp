// What the tests of faults share.
#pragma once

#include "tests/shim/black_box.hpp"

namespace shunt::test {

// Runs the fixture that makes every kind of call, with two threads. The reference is the host unless another
// is named: it allocates nothing, so whatever fails is Shunt's.
inline Outcome run_every_call(Way way, const std::string& words, const Environment& env = {},
                              const Host& host = reference_host()) {
  return run_under(
      way, {.argv = steps("every_call", words), .env = Environment{{"SHUNT_THREADS", "2"}} | env}, host);
}

inline testing::AssertionResult succeeded(const Outcome& outcome) {
  return outcome.status == 0 ? testing::AssertionSuccess() : testing::AssertionFailure() << outcome;
}

// A report and a cache, and a way to tell that neither is damaged.
class StoredFiles {
 public:
  Environment settings() const { return {{"SHUNT_REPORT", report}, {"SHUNT_CACHE", cache}}; }

  // With those, a call of that routine gives the cache something to store on any machine: it retires a
  // backend.
  Environment settings_to_store(const std::string& routine = "dgemm") const {
    return settings() |
           Environment{{"SHUNT_BACKENDS", "native,openblas=" + fixture("libfaulty_reference.so")},
                       {"FAULT", "late"},
                       {"SHUNT_POLICY", "auto," + routine + "=openblas/whole"},
                       {"SHUNT_VERIFY", "1"}};
  }

  // Leaves both files, as an earlier run would. A run that calls dgemm replaces them.
  void fill() const;

  // Each may be absent. Drafts have names of their own, and are never read.
  testing::AssertionResult are_whole() const;

  std::string learned() const;

  TempDir folder;
  std::string report = folder / "report.json", cache = folder / "cache";
};

}  // namespace shunt::test
