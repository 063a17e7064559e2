// `shunt report`.
#include <filesystem>

#include "tests/tools/command/shunt_command.hpp"

namespace shunt::test {
namespace {

using testing::MatchesRegex;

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

class ShuntReport : public ShuntCommand {
 protected:
  Words table_of(const std::string& content, const Words& flags = {}) const {
    write_file(folder / "my run.json", content);
    const Outcome outcome = shunt(Words{"report", "my run.json"} + flags);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return lines_of(outcome.out);
  }

  void expect_refused(const std::string& content, const std::string& cause) const {
    write_file(folder / "bad.json", content);
    expect_refusal({"report", "bad.json"}, 1, "bad.json: " + cause);
  }

  const std::string sample = report_with(2);
};

TEST_F(ShuntReport, PrintsTheCostliestRowsFirst) {
  EXPECT_THAT(
      table_of(sample),
      ElementsAre(HasSubstr("10000 calls in 2 shapes: 3.000 s"), StartsWith("routine"),
                  MatchesRegex("dgemm +NT +2 +8 +9 +5000 +2.0+ +xsmm"), MatchesRegex("dgemm +NT +1 .*")));
  EXPECT_EQ(table_of(report_with(30)).back(), "... and 10 cheaper rows");
  EXPECT_EQ(table_of(report_with(30), {"--rows", "010"}).back(), "... and 20 cheaper rows");
  EXPECT_EQ(table_of(report_with(30), {"--all"}).size(), 32);
  EXPECT_THAT(table_of(report_with(0)).at(0), HasSubstr("0 calls"));
}

TEST_F(ShuntReport, ReadsWhatShuntWrote) {
  ASSERT_EQ(shunt({"run", "--report", "a.json", fixture("calls"), "gemm", "5", "6", "7", "3"}).status, 0);
  EXPECT_THAT(lines_of(shunt({"report", "a.json"}).out),
              ElementsAre(HasSubstr("calls made 3 calls in 1 shape:"), StartsWith("routine"),
                          MatchesRegex("dgemm +NN +5 +6 +7 +3 .*")));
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
  expect_refusal({"report", "."}, 1, "Is a directory");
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
}

TEST_F(ShuntReport, ReadsTheLargestReportAndRefusesWhatIsPastItsLimits) {
  EXPECT_THAT(table_of(report_with(32768)).at(0), HasSubstr("32768 shapes"));
  expect_refusal({"report", "/dev/zero"}, 1, "limit of 32 MiB");
  expect_refused("{\"a\": " + std::string(1'000'000, '['), "not a Shunt report: it nests deeper");
}

TEST_F(ShuntReport, GoesOnAfterABadFile) {
  write_file(folder / "a.json", sample);
  const Outcome outcome = shunt({"report", "missing.json", "a.json"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, AllOf(StartsWith("a.json:\n"), HasSubstr("dgemm")));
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
