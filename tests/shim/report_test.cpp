// Where the report goes, and what it counts.
#include <set>

#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

class Reporting : public EachWay {
 protected:
  Outcome report_to(const std::string& path, const std::vector<std::string>& argv,
                    const Environment& env = {}) {
    Outcome outcome = run_under(
        GetParam(),
        {.argv = argv, .env = env | Environment{{"SHUNT_REPORT", path}}, .directory = folder.path()});
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome;
  }

  uint64_t calls_in(const std::string& name) const { return read_report(folder / name).calls(); }

  std::multiset<uint64_t> calls_in_each_file() const {
    std::multiset<uint64_t> counts;
    for (const std::string& name : names_in(folder.path())) counts.insert(calls_in(name));
    return counts;
  }

  static std::vector<std::string> calls(int count) {
    return steps("calls", "gemm 4 4 4", {std::to_string(count)});
  }
  static std::string shell_calls(int count) {
    return "'" + fixture("calls") + "' gemm 4 4 4 " + std::to_string(count);
  }

  TempDir folder;
};
INSTANTIATE_EACH_WAY(Reporting);

TEST_P(Reporting, HoldsShapesUnderPlainNames) {
  const ParsedReport report =
      record(GetParam(),
             {.argv = steps("calls", "gemm 50 60 70 3 cblas-gemm 50 60 70 4 bits 8 9 10 1 eigenvalues 30")})
          .report;
  EXPECT_EQ(report.format, 1);
  std::vector<std::string> rows;
  double seconds = 0;
  for (const auto& row : report.rows) {
    if (row.nested) continue;
    seconds += row.seconds;
    std::ostringstream text;
    text << row.routine << ' ' << row.flags << ' ' << row.m << ' ' << row.n << ' ' << row.k << ": "
         << row.calls;
    rows.push_back(text.str());
  }
  EXPECT_THAT(rows, testing::IsSupersetOf({"dgemm NN 50 60 70: 7", "dgemm TN 8 9 10: 1"}));
  EXPECT_THAT(rows, Contains(AllOf(StartsWith("dsyev V"), HasSubstr(" 30 "))));
  EXPECT_GT(seconds, 0);
  EXPECT_GT(report.wall_seconds, 0);
}

TEST_P(Reporting, IsSilentUnlessAskedFor) {
  const Outcome outcome = run_under(GetParam(), {.argv = calls(5), .directory = folder.path()});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out + outcome.err, "");
  EXPECT_THAT(names_in(folder.path()), IsEmpty());
}

TEST_P(Reporting, PrintsATableToStderr) {
  const Outcome outcome = report_to(" StdErr ", calls(12345));
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(lines_of(outcome.err), Contains(AllOf(StartsWith("dgemm"), HasSubstr(" 12345 "))));
  EXPECT_THAT(names_in(folder.path()), IsEmpty());
}

TEST_P(Reporting, ExpandsPercentSigns) {
  const Outcome outcome = report_to("My Run %p-%r-100%%.json", calls(5), {{"OMPI_COMM_WORLD_RANK", "7"}});
  EXPECT_EQ(calls_in("My Run " + std::to_string(outcome.pid) + "-7-100%.json"), 5);
}

TEST_P(Reporting, KeepsARelativePathWhenTheProgramChangesFolder) {
  std::filesystem::create_directory(folder / "elsewhere");
  report_to("report.json", steps("calls", "gemm 4 4 4 5 chdir elsewhere"));
  EXPECT_EQ(calls_in("report.json"), 5);
}

TEST_P(Reporting, IsWrittenWhenTheProgramFails) {
  const Outcome outcome = run_under(GetParam(), {.argv = steps("calls", "gemm 4 4 4 5 exit 3"),
                                                 .env = {{"SHUNT_REPORT", folder / "report.json"}}});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(calls_in("report.json"), 5);
}

TEST_P(Reporting, ReplacesTheFileOfAnEarlierRun) {
  report_to("report.json", steps("calls", "gemm 4 4 4 5 solve 50 vectors"));
  report_to("report.json", calls(6));
  EXPECT_THAT(calls_in_each_file(), ElementsAre(6));
}

TEST_P(Reporting, KeepsTheReportsOfOneRunsProcessesInTurn) {
  report_to("report.json", {"sh", "-c", shell_calls(5) + "; " + shell_calls(6) + "; true"});
  EXPECT_THAT(calls_in_each_file(), ElementsAre(5, 6));
  EXPECT_THAT(names_in(folder.path()),
              UnorderedElementsAre("report.json", testing::MatchesRegex("report\\.[0-9]+\\.json")));
}

TEST_P(Reporting, KeepsTheReportsOfOneRunsProcessesAtOnce) {
  report_to("report.json", {"sh", "-c", "for i in 1 2 3 4 5 6; do " + shell_calls(5) + " & done; wait"});
  EXPECT_THAT(calls_in_each_file(), ElementsAre(5, 5, 5, 5, 5, 5));
}

TEST_P(Reporting, KeepsTheReportsOfAProgramAndOneThatItStarts) {
  report_to("report.json", steps("calls", "gemm 4 4 4 5 shell", {shell_calls(6)}));
  EXPECT_THAT(calls_in_each_file(), ElementsAre(5, 6));
}

TEST_P(Reporting, GivesAForkedChildAFileWithItsOwnCalls) {
  const Outcome outcome =
      report_to("report.json", steps("calls", "gemm 256 256 256 5 fork gemm 256 256 256 6"), splitting());
  EXPECT_EQ(calls_in("report.json"), 5);
  EXPECT_EQ(calls_in("report." + lines_of(outcome.out).at(0) + ".json"), 6);
}

TEST_P(Reporting, GivesAForkedChildWithoutCallsNoFile) {
  report_to("report.json", steps("calls", "gemm 4 4 4 5 fork"));
  EXPECT_THAT(calls_in_each_file(), ElementsAre(5));
}

TEST_P(Reporting, NamesAPathThatCannotBeWritten) {
  write_file(folder / "file", "kept");
  const Outcome outcome = report_to("file/report.json", calls(5));
  EXPECT_THAT(lines_of(outcome.err), Contains(HasSubstr("file/report.json")));
  EXPECT_EQ(read_file(folder / "file"), "kept");
}

TEST_P(Reporting, CountsAMillionShapesInLittleMemory) {
  const Command command{.argv = steps("calls", "shapes 1000 peak-kb"), .env = {{"SHUNT_BACKENDS", "xsmm"}}};
  const Recorded run = record(GetParam(), command, reference_host());
  EXPECT_EQ(run.report.calls({.routine = "dgemm"}), 1000000);
  EXPECT_THAT(run.report.rows, Contains(testing::Field(&ParsedReport::Row::merged, true)));
  const Outcome plain = run_under(Way::without_shunt, command, reference_host());
  EXPECT_LT(std::stol(run.out) - std::stol(plain.out), 20 * 1024);
}

}  // namespace
}  // namespace shunt::test
