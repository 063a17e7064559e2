// How `shunt report` reads its files.
#include "tests/tools/report/report_command.hpp"
#include "tools/report/read.hpp"

namespace shunt::test {
namespace {

// Row `i`, from 1, has an m of `i` and takes `i` seconds.
std::string report_with(int rows) {
  std::string text = R"({"format": 1, "wall_seconds": 2.5, "rows": [)";
  for (int i = 1; i <= rows; ++i) {
    text.append(i > 1 ? ",\n" : "\n")
        .append(R"({"routine": "dgemm", "flags": "NT", "m": )")
        .append(std::to_string(i));
    text.append(R"(, "n": 8, "k": 9, "nested": false, "calls": 5000, "seconds": )").append(std::to_string(i));
    text.append(R"(, "plans": [{"backend": "xsmm", "threads": 1, "calls": 5000}]})");
  }
  return text + "]}\n";
}

std::string replaced(std::string text, const std::string& old_part, const std::string& new_part) {
  return text.replace(text.find(old_part), old_part.size(), new_part);
}

class ShuntReport : public ReportCommand {
 protected:
  Words table_of(const std::string& content, const Words& flags = {}) const {
    write_file(folder / "my run.json", content);
    return report(Words{"my run.json"} + flags);
  }

  void expect_refused(const std::string& content, const std::string& cause) const {
    write_file(folder / "bad.json", content);
    expect_refusal({"report", "bad.json"}, 1, "bad.json: " + cause);
  }

  const std::string sample = report_with(2);
};

TEST_F(ShuntReport, PrintsTheCostliestRowsFirst) {
  EXPECT_THAT(table_of(sample).at(0), HasSubstr("10000 calls in 2 shapes: 3.000 s"));
  EXPECT_THAT(table_in(table_of(sample), "flags"),
              ElementsAre("dgemm NT 2 8 9 5000 2.000000 xsmm", "dgemm NT 1 8 9 5000 1.000000 xsmm"));
  EXPECT_EQ(table_of(report_with(30)).back(), "... and 10 cheaper rows");
  EXPECT_EQ(table_of(report_with(30), {"--rows", "010"}).back(), "... and 20 cheaper rows");
  EXPECT_EQ(table_in(table_of(report_with(30), {"--all"}), "flags").size(), 30);
  EXPECT_THAT(table_of(report_with(0)).at(0), HasSubstr("0 calls"));
}

TEST_F(ShuntReport, ReadsWhatShuntWrote) {
  ASSERT_EQ(shunt({"run", "--report", "a.json", fixture("calls"), "gemm", "5", "6", "7", "3"}).status, 0);
  const Words lines = report({"a.json"});
  EXPECT_THAT(lines.at(0), HasSubstr("calls made 3 calls in 1 shape:"));
  EXPECT_THAT(lines.at(1), HasSubstr("% of this run is linear algebra"));
  EXPECT_THAT(table_in(lines, "flags").at(0), StartsWith("dgemm NN 5 6 7 3 "));
}

TEST_F(ShuntReport, ReadsBackEveryKey) {
  Report written = solver_report();
  written.rows[0].site = {"a.c", 7, "f", "gemm"};
  written.rank = 3;
  written.is_snapshot = true;
  written.calling_threads = 2;
  written.busiest_thread_seconds = 1.5;
  written.modules = {{"/bin/a", "ab12"}};
  written.stacks = {{"dgemm", 2, {{0, 0x1234}, {-1, UINT64_MAX}}}};
  save("a.json", written);
  save("b.json", tools::read_report(folder / "a.json"));
  EXPECT_EQ(read_file(folder / "b.json"), read_file(folder / "a.json"));
}

TEST_F(ShuntReport, OpensAReportOfTheFirstReleaseWhole) {
  const std::string path = source("tests/tools/report/fixtures/first-release.json");
  const Words lines = report({"--all", path});
  EXPECT_THAT(Words(lines.begin(), lines.begin() + 5),
              ElementsAre("Shunt: python3 made 290 calls in 38 shapes: 0.001 s of linear algebra in 0.219 s",
                          StartsWith("  0.5% of this run is linear algebra: little to gain"),
                          HasSubstr("The time saved is not known"), HasSubstr("9 calls checked"), ""));
  EXPECT_THAT(table_in(lines, "flags"), AllOf(Contains("dsyrk LT 120 0 120 1 0.000204 native"),
                                              Contains("> dscal - 1 0 0 2 0.000001 native (1), host (1)")));
  EXPECT_EQ(lines.back(), "Run with up to 2 threads, host openblas.");
  EXPECT_EQ(report({"--csv", path}).size(), 39);
}

TEST_F(ShuntReport, ReadsAFileThatOtherToolsRewrote) {
  const Words expected = table_of(sample);
  EXPECT_EQ(table_of("\xef\xbb\xbf\r\n" + replaced(sample, "\n", "\r\n")), expected);
  EXPECT_EQ(table_of(replaced(sample, "5000", "5.0e3")), expected);
  EXPECT_EQ(table_of(replaced(sample, "\"n\"", R"("later": {"key": ["]\"[{"]}, "merged": null, "n")")),
            expected);
  EXPECT_EQ(lines_of(shunt({"report", "/dev/stdin"}, {}, sample).out), expected);
}

TEST_F(ShuntReport, KeepsControlCharactersFromTheTerminal) {
  EXPECT_THAT(table_of(replaced(sample, "dgemm", "\\u001b[2J")), Contains(StartsWith("?[2J")));
}

TEST_F(ShuntReport, SaysThatAFileIsCutShortWhereverItEnds) {
  const std::string whole = report_with(1);
  for (size_t length = 1; length < whole.size() - 1; length += 3)
    expect_refused(whole.substr(0, length), "the file is cut short");
}

TEST_F(ShuntReport, NamesTheFaultOfAForeignOrDamagedFile) {
  expect_refusal({"report", "missing.json"}, 1, "missing.json: No such file");
  expect_refusal({"report", "."}, 1, "the folder has no file that ends in .json");
  expect_refused(" \n", "the file is empty");
  expect_refused("routine,m\ndgemm,3\n", "not a Shunt report");
  expect_refused(R"({"name": "package"})", "not a Shunt report");
  expect_refused(std::string("\xff\xfe{\0}\0", 6), "the file is binary or UTF-16");
  expect_refused(replaced(sample, "\"format\": 1", "\"format\": 2"), "the report has format 2");
  expect_refused(replaced(sample, "false", "False"), "not valid JSON at line 2");
  expect_refused(replaced(sample, "\"k\": 9,", ""), "row 1 has no \"k\"");
  expect_refused(replaced(sample, "5000", "-1"), "\"calls\" of row 1 is out of range");
  expect_refused(replaced(sample, "5000", "0.5"), "\"calls\" of row 1 is not a whole number");
  expect_refused(replaced(sample, "2.5", "1e999"), "a number in the file is too large");
  expect_refused(replaced(sample, "2.5", "1e308"), "\"wall_seconds\" of the report is out of range");
  expect_refused(replaced(sample, "\"rows\"",
                          R"("stacks": [{"routine": "dgemm", "seconds": 1, "frames": [[0, 5]]}], "rows")"),
                 "frame 1 of stack 1 is not a module's number");
}

TEST_F(ShuntReport, ReadsTheLargestReportAndRefusesWhatIsPastItsLimits) {
  EXPECT_THAT(table_of(report_with(32768)).at(0), HasSubstr("32768 shapes"));
  expect_refusal({"report", "/dev/zero"}, 1, "the file is binary");
  expect_refused("{\"a\": " + std::string(1'000'000, '['), "it nests deeper");
}

TEST_F(ShuntReport, StaysFiniteWithAbsurdNumbers) {
  for (const double seconds : {0.0, 5e-324, 1e12}) {
    Report absurd = solver_report();
    absurd.wall_seconds = seconds == 0 ? 0 : 1e-11;
    for (ReportRow& row : absurd.rows) {
      row.calls = row.plans[0].calls = UINT64_MAX;
      row.seconds = seconds;
      row.flops = 1e40;
    }
    save("run/a.json", absurd);
    absurd.rank = INT_MAX;
    save("run/b.json", absurd);
    EXPECT_THAT(report({"run"}).at(0), HasSubstr("made 18446744073709551615 calls"));
    for (const Words& words : {Words{"run"}, {"--csv", "run"}, {"--diff", "run", "run/a.json"}})
      EXPECT_THAT(report(words), Not(Contains(testing::ContainsRegex("(nan|inf)([ ,x%]|$)"))));
  }
}

TEST_F(ShuntReport, GoesOnAfterABadFile) {
  write_file(folder / "a.json", sample);
  const Outcome outcome = shunt({"report", "missing.json", "a.json"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("missing.json: No such file"));
  EXPECT_EQ(lines_of(outcome.out), report({"a.json"}));
}

TEST_F(ShuntReport, FailsWhenItsOutputIsLost) {
  write_file(folder / "a.json", sample);
  const Outcome outcome =
      run({.argv = {"sh", "-c", "\"$0\" report a.json >/dev/full", program}, .directory = folder.path()});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("No space left"));
}

}  // namespace
}  // namespace shunt::test
