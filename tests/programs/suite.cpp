#include "tests/programs/suite.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <regex>

#include "tests/programs/team.hpp"
#include "tests/support/files.hpp"

namespace shunt::test {
namespace {

struct Verdict {
  std::string test;
  std::string complaint{};  // empty if it passed
};

struct SuiteRun {
  std::vector<Verdict> verdicts;
  ParsedReport report;
};

// A test's name or code goes on for as long as its lines are indented.
std::vector<Verdict> verdicts_in(const std::string& log) {
  std::vector<Verdict> verdicts;
  std::string file;
  bool is_in_code = false;
  for (const std::string& line : lines_of(log)) {
    if (line.starts_with(">>>>> ")) file = line.substr(line.rfind('/') + 1) + ": ";
    if (line.starts_with("***** ")) {
      verdicts.push_back({file + line.substr(6)});
      is_in_code = true;
    } else if (is_in_code && line.starts_with(' ')) {
      verdicts.back().test += "\n" + line;
    } else if (!verdicts.empty()) {
      is_in_code = false;
      std::string& complaint = verdicts.back().complaint;
      if (!complaint.empty() || line.starts_with("!!!!! ") || line.starts_with("----- "))
        complaint += line + "\n";
    }
  }
  return verdicts;
}

SuiteRun run_suite(const Suite& suite, const Setup& setup) {
  constexpr int timeout_s = 3600;
  const TempDir folder;
  const Environment env{{"HOME", folder.path()}, {"TMPDIR", folder.path()}, {"PYTHONHASHSEED", "0"}};
  const Team team = run_team(
      setup.way, {.argv = suite.argv, .env = environment_of(setup) | env, .directory = folder.path()},
      timeout_s);
  return {verdicts_in(team.outcome.out), team.joint_report()};
}

// As NumPy's and Octave's assertions word it. NaN if there is none, or if there is another kind of mismatch.
double largest_error(const std::string& complaint) {
  static const std::regex error("(Max absolute difference:|Abs err|Rel err) (\\S+)");
  double largest = NAN;
  for (const std::string& line : lines_of(complaint)) {
    std::smatch match;
    const double size = std::regex_search(line, match, error) ? std::stod(match[2]) : 0;
    if (std::isnan(size) || line.ends_with(" mismatch")) return NAN;
    if (!match.empty()) largest = std::fmax(largest, size);
  }
  return largest;
}

void judge_loss(const Suite& suite, const Setup& setup, const Verdict& lost) {
  const auto excuse = std::ranges::find_if(suite.excuses, [&](const Excuse& each) {
    return (each.under_auto || setup.policy != "auto") &&
           testing::Value(lost.test, testing::ContainsRegex(each.test)) &&
           lost.complaint.find(each.symptom) != std::string::npos &&
           (!each.most_error || largest_error(lost.complaint) <= each.most_error);
  });
  if (excuse != suite.excuses.end()) {
    note(fmt::format("{}: excused {}: {}", setup.policy, lost.test.substr(0, lost.test.find('\n')),
                     excuse->reason));
  } else {
    ADD_FAILURE() << "This passes without Shunt, but not " << setup << ":\n"
                  << lost.test << "\n"
                  << lost.complaint;
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Setup& setup) {
  return stream << setup.way << " under " << setup.policy;
}

std::string random_policy() {
  const char* seed = std::getenv("SEED");
  return std::string("random:") + (seed != nullptr && *seed != 0 ? seed : "1");
}

Environment environment_of(const Setup& setup) {
  return {{"SHUNT_POLICY", setup.policy},
          {"SHUNT_THREADS", "2"},
          {"OPENBLAS_NUM_THREADS", "1"},
          {"MKLROOT", mkl_root()}};
}

void expect_plans_ran(const Setup& setup, const ParsedReport& report,
                      const std::vector<std::string>& routines) {
  std::set<std::tuple<std::string, std::string, int>> plans;
  for (const ParsedReport::Row& row : report.rows) {
    for (const ParsedReport::Plan& plan : row.plans)
      plans.emplace(plan.backend, plan.algorithm, plan.threads);
  }
  const uint64_t calls = report.calls();
  note(fmt::format("{}: {} calls by {} plans, {} not by the host", setup.policy, calls, plans.size(),
                   calls - report.calls({.backend = "host"})));
  const bool draws = setup.policy == random_policy();
  EXPECT_GT(report.calls({.backend = draws || setup.policy == "auto" ? "" : setup.policy}), 0)
      << setup << report;
  for (const std::string& routine : routines) {
    EXPECT_GE(report.backends({.routine = routine}).size(), draws ? 3 : 1) << routine << ", " << setup;
  }
}

void note(const std::string& line) { std::cout << "note: " << line << '\n' << std::flush; }

void expect_no_new_failure(const Suite& suite) {
  const std::vector<Verdict> expected = run_suite(suite, {Way::without_shunt, ""}).verdicts;
  const auto passes = std::ranges::count(expected, "", &Verdict::complaint);
  note(fmt::format("{} of {} tests pass without Shunt", passes, expected.size()));
  // Debian's examples for CalculiX are older than its program, which refuses many.
  ASSERT_GT(4 * passes, std::ssize(expected));
  for (const Setup& setup : {Setup{Way::drop_in, "auto"}, Setup{Way::preloaded, random_policy()}}) {
    const auto [found, report] = run_suite(suite, setup);
    expect_plans_ran(setup, report, suite.routines);
    ASSERT_EQ(found.size(), expected.size()) << setup;
    for (size_t i = 0; i < found.size(); ++i) {
      ASSERT_EQ(found[i].test, expected[i].test) << setup;
      if (expected[i].complaint.empty() && !found[i].complaint.empty()) judge_loss(suite, setup, found[i]);
    }
  }
}

}  // namespace shunt::test
