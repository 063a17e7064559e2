// Compares a run of someone else's tests under Shunt with a run without, test by test.
#pragma once

#include "tests/support/under_shunt.hpp"

namespace shunt::test {

// A way to put a suite under Shunt.
struct Setup {
  Way way;
  std::string policy;
};
std::ostream& operator<<(std::ostream& stream, const Setup& setup);

// "random:" and the value of SEED, or 1.
std::string random_policy();

// Two threads for Shunt, and one for the host, whose idle workers would spin. MKL is a backend if there is
// one.
Environment environment_of(const Setup& setup);

// Says how many calls had which plans. Fails the case if there were no calls, or if `random` did not vary
// the plans of `routines`.
void expect_plans_ran(const Setup& setup, const ParsedReport& report,
                      const std::vector<std::string>& routines);

// Printed even if the case passes.
void note(const std::string& line);

// A failure that a change of rounding brings about.
struct Excuse {
  std::string test;                  // an extended regular expression, found in its name or code
  std::string symptom;               // text in its complaint
  std::optional<double> most_error;  // of those that its complaint gives, of which there must then be one
  std::string reason;
  bool under_auto = false;  // as well as under `random`
};

// The command runs in an empty folder, exits with 0 if it gets to its end, and logs as Octave's `test` does.
// There a line that begins with ">>>>> " opens a file, "***** " a test, "!!!!! " its failure, and "----- "
// skips it.
struct Suite {
  std::vector<std::string> argv;
  std::vector<std::string> routines;  // some that it calls often
  std::vector<Excuse> excuses{};
};

// Under `auto` as a drop-in, and under `random` preloaded, which also takes the sparse products.
void expect_no_new_failure(const Suite& suite);

}  // namespace shunt::test
