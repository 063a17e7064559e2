// The verdict and the tables, as a program prints them at its exit.
#include "tests/tools/report/report_command.hpp"

namespace shunt::test {
namespace {

Words lines_at_exit(const Report& report) { return lines_of(format_table(report, default_table_rows)); }

// Its sentences, without the headline.
Words verdict_at_exit(const Report& report) {
  const Words lines = lines_at_exit(report);
  Words sentences(lines.begin() + 1, std::ranges::find(lines, ""));
  for (std::string& sentence : sentences) sentence.erase(0, 2);
  return sentences;
}

TEST(ReportVerdict, GivesTheShareTheBoundTheSavingAndTheCost) {
  EXPECT_EQ(lines_at_exit(solver_report()).at(0),
            "Shunt: solver made 394 calls in 3 shapes: 5.000 s of linear algebra in 10.000 s");
  EXPECT_THAT(verdict_at_exit(solver_report()),
              ElementsAre("50% of this run is linear algebra: no BLAS could make it more than 2.00x as fast.",
                          "Shunt saved 2.400 s against the host, after its own cost: measured gain 2.000 s, "
                          "estimated gain 0.500 s.",
                          "Shunt's own cost was 0.100 s, 1% of the run. The run used 12.000 CPU seconds."));
}

TEST(ReportVerdict, SaysWhenThereIsLittleToGain) {
  Report report = solver_report();
  report.wall_seconds = 5 / 0.07;
  EXPECT_EQ(verdict_at_exit(report).at(0),
            "7% of this run is linear algebra: little to gain, at most 1.08x from any BLAS.");
}

TEST(ReportVerdict, CallsALossALoss) {
  Report report = solver_report();
  report.own_seconds = 3;
  EXPECT_THAT(verdict_at_exit(report).at(1),
              AllOf(StartsWith("Shunt lost 0.500 s"), HasSubstr("measured gain 2.000 s")));
  report.rows[0].host->seconds = 2;
  EXPECT_THAT(verdict_at_exit(report).at(1),
              AllOf(StartsWith("Shunt lost 3.500 s"), HasSubstr("measured loss 1.000 s")));
}

TEST(ReportVerdict, CountsNoSavingForWhatWasNotCompared) {
  Report report = solver_report();
  report.rows[0].host.reset();
  EXPECT_THAT(verdict_at_exit(report),
              AllOf(Contains(StartsWith("Shunt saved 0.400 s")),
                    Contains("Calls of 3.000 s by Shunt's plans were not compared.")));
}

TEST(ReportVerdict, SaysThatTheHostRanEverything) {
  Report report = solver_report();
  report.rows = {report.rows[1]};
  EXPECT_EQ(verdict_at_exit(report).at(1), "Nothing was saved: the host ran every call.");
  report.policy = "host";
  EXPECT_THAT(verdict_at_exit(report).at(1), StartsWith("Nothing was changed"));
}

TEST(ReportVerdict, TakesTheShareOfTheBusiestThreadAndNeverPassesTheWhole) {
  Report report = solver_report();
  report.wall_seconds = 4;
  EXPECT_THAT(verdict_at_exit(report),
              AllOf(Contains(StartsWith("100% of")), Contains(HasSubstr("is capped"))));
  report.calling_threads = 3;
  report.busiest_thread_seconds = 3;
  EXPECT_THAT(verdict_at_exit(report), AllOf(Contains(AllOf(StartsWith("75% of"), HasSubstr("4.00x"))),
                                             Contains(HasSubstr("the busiest of 3 calling threads"))));
  report.busiest_thread_seconds = 4.5;
  EXPECT_THAT(verdict_at_exit(report).at(0), StartsWith("100% of"));
}

TEST(ReportVerdict, MarksASnapshot) {
  Report report = solver_report();
  report.is_snapshot = true;
  EXPECT_THAT(verdict_at_exit(report), Contains(HasSubstr("was still running, or was killed")));
}

TEST(ReportTables, ShowRatesPlansReasonsParentsAndLibraries) {
  const Words lines = lines_at_exit(solver_report());
  EXPECT_THAT(table_in(lines, "share"),
              ElementsAre("dgemm 300 3.000000 60% 20.0 2.000000 -", "dsyev 4 2.000000 40% - - -",
                          "> dgemv 90 1.000000 20% - 0.500000* dsytrd, dlatrd", StartsWith("* ")));
  const Words shapes = table_in(lines, "flags");
  EXPECT_THAT(
      Words(shapes.begin(), shapes.begin() + 3),
      ElementsAre(StartsWith("dgemm NT 1000 1000 100 300 3.000000 20.0 1.67x blis inner x2 (290, won)"),
                  "dsyev VL 500 500 0 4 2.000000 - - host (only-host)",
                  "dsytrd+ > dgemv ~ N 512 512 0 90 1.000000 - 1.50x* native (model)"));
  EXPECT_THAT(shapes, AllOf(Contains(StartsWith("> ")), Contains(StartsWith("~ ")),
                            Contains(HasSubstr("won: ")), Not(Contains(HasSubstr("stored: ")))));
  EXPECT_THAT(table_in(lines, "version"), Contains("host OpenBLAS 0.3.21 /usr/lib/libblas.so.3"));
  EXPECT_THAT(lines, testing::Each(testing::SizeIs(testing::Le(110))));
  EXPECT_THAT(lines_of(format_table(solver_report(), 1)), Contains("... and 2 cheaper rows"));
}

TEST(ReportTables, KeepControlCharactersFromTheTerminal) {
  Report report = solver_report();
  const std::string name = "my\x1b[2J\xc2\x9bname";
  report.program = report.policy = report.rows[0].routine = report.rows[0].plans[1].why = name;
  report.libraries[0].version = report.rows[2].parents[1].routine = name;
  report.checked_calls = 1;
  report.retired = {name};
  EXPECT_THAT(format_table(report, 3),
              AllOf(StartsWith("Shunt: my?[2J??name made"), Not(HasSubstr("\x1b")), Not(HasSubstr("\x9b"))));
}

}  // namespace
}  // namespace shunt::test
