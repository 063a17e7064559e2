// `shunt bench`: its lists, its contestants and its checks. Nothing here depends on a speed.
#include <cmath>
#include <filesystem>
#include <sstream>

#include "backends/routine/check.hpp"
#include "tests/tools/command/shunt_command.hpp"
#include "tools/bench/chart.hpp"
#include "tools/bench/results.hpp"
#include "tools/bench/shape.hpp"
#include "tools/bench/shape_list.hpp"

namespace shunt::test {
namespace {

using testing::ContainsRegex;

const Words quickly{"bench", "--rounds", "1", "--turn-ms", "1"};

class ShuntBench : public ShuntCommand {
 protected:
  Outcome race(const std::string& list, const Words& flags = {}, const Environment& env = {}) const {
    write_file(folder / "my list.txt", list);
    return shunt(quickly + flags + Words{"my list.txt"}, env);
  }

  // The first five words of each row of the table.
  static Words shapes_in(const Outcome& outcome) {
    Words shapes;
    const Words lines = lines_of(outcome.out);
    for (size_t i = 3; i < lines.size() && !lines[i].empty(); ++i) {
      std::istringstream row(lines[i]);
      std::string& shape = shapes.emplace_back();
      std::string word;
      for (int count = 0; count < 5 && row >> word; ++count) shape.append(count > 0 ? " " : "").append(word);
    }
    return shapes;
  }

  void expect_bad_list(const std::string& list, const std::string& cause) const {
    write_file(folder / "list", list);
    expect_refusal({"bench", "list"}, 1, cause);
  }

  const Words against_faulty{"--against", "openblas,faulty=" + fixture("libfaulty_blas.so")};
};

// Each routine with its first and its last valid flags.
std::string every_routine() {
  std::string list = "dgesdd S 9 7 0\nzgesdd O 7 9 0\ndgesvd SO 9 7 0\nzgesvd NS 7 9 0\nsgesvd AN 7 9 0\n";
  for (const Routine& routine : tools::driver_routines) {
    const Signature& args = routine.operation->args;
    Call call{.routine = &routine, .m = 11, .n = 14, .k = 3};
    for (const size_t letter : {0, 2}) {
      for (size_t i = 0; i < args.flags(); ++i) {
        const std::string_view letters = tools::driver_of(call)->letters.at(i);
        flag_field(call, args[i]) = letters[std::min(letter, letters.size() - 1)];
      }
      list += tools::shape_line(call) + "\n";
    }
  }
  for (const Routine& routine : routines) {
    const Signature& args = routine.operation->args;
    // The benchmark rightly rejects the scasum of OpenBLAS 0.3.21 on Cooper Lake.
    if (!tools::has_benchmark(*routine.operation) || !args.has(Arg::n) || routine.name == "scasum") continue;
    for (const std::string_view letters : {"NTCLRUV", "VURLCTN"}) {
      Call call{.routine = &routine, .m = 11, .n = 14, .k = args.has(Arg::k) ? 3 : 0};
      for (size_t i = 0; i < args.flags(); ++i) {
        flag_field(call, args[i]) =
            *std::ranges::find_if(letters, [&](char c) { return is_valid_flag(routine, args[i], c); });
      }
      list += tools::shape_line(call) + "\n";
      if (args.flags() == 0) break;
    }
  }
  return list;
}

TEST_F(ShuntBench, AcceptsTheAnswersOfRealLibrariesForEveryRoutine) {
  const Outcome outcome = race(every_routine(), {"--against", "OpenBLAS, reference", "--against", "blis"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(shapes_in(outcome), lines_of(every_routine()));
  const std::string count = std::to_string(lines_of(every_routine()).size());
  for (const std::string peer : {"openblas", "reference", "blis", "the fastest peer at each shape"}) {
    EXPECT_THAT(outcome.out,
                ContainsRegex(("against " + peer).append(": geometric mean [0-9.]+x over ").append(count)));
  }
  EXPECT_THAT(outcome.out, Not(HasSubstr("?")));
}

TEST_F(ShuntBench, PadsAndScalesEveryRoutine) {
  const Outcome outcome =
      race(every_routine(), {"--against", "reference", "--pad", "3", "--alpha", "-0.7", "--beta", " .5"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("Padding 3, alpha -0.7, beta 0.5."));
}

TEST_F(ShuntBench, PassesThePaddingAndScalarsToTheLibrary) {
  const Outcome outcome =
      race("dgemm NN 8 8 8\n", against_faulty + Words{"--pad", "5", "--alpha", "-1", "--beta", "0"},
           {{"FAULT", "tell"}});
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("lda 13, ldc 13, alpha -1, beta 0"), HasSubstr("wrong result")));
}

TEST_F(ShuntBench, RacesMkl) {
  if (mkl_root().empty()) GTEST_SKIP() << "MKLROOT names no MKL";
  const std::string list = "zdotc - 100 0 0\ndgemm NN 200 200 200\ndsyevd VL 20 20 0\n";
  for (const Outcome& outcome : {race(list, {"--against", "mkl"}, {{"MKLROOT", mkl_root()}}),
                                 race(list, {"--against", "mkl=" + mkl_root()})}) {
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, ContainsRegex("against mkl: .* over 3 shapes"));
  }
}

TEST_F(ShuntBench, CatchesOneSlightlyWrongNumber) {
  const std::string list =
      "daxpy - 50 0 0\ndgemv T 20 30 0\ndger - 20 30 0\ndtrsv LNN 20 0 0\ndgemm NT 20 30 40\nzgemm CN 20 30 "
      "40\n"
      "dtrsm RLTN 20 30 0\ndsyrk LN 20 0 30\ndsyrk UN 20 0 30\ndpotrf L 20 20 0\ndgetrf - 20 30 0\ndgesv - "
      "20 20 3\n"
      "dgeqrf - 30 20 0\ndsyevd VL 20 20 0\ndsyevd NU 20 20 0\ndgesdd S 30 20 0\ndsyev VU 20 20 0\n"
      "dsyevr VAL 20 20 0\ndsyevr NIU 20 20 4\ndsygvd NL 20 20 0\ndsygvx VIU 20 20 4\ndgesvd SN 30 20 0\n"
      "dgees VN 20 20 0\ndgees NN 20 20 0\n";
  const Outcome outcome = race(list + "sgemm NN 4 4 4\n", against_faulty);
  EXPECT_EQ(outcome.status, 1);
  for (const std::string& line : lines_of(list))
    EXPECT_THAT(outcome.err, HasSubstr("faulty, " + line + ": wrong result"));
  EXPECT_EQ(lines_of(outcome.err).size(), lines_of(list).size());
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("WRONG"), ContainsRegex("against faulty: .* over 1 shape,")));
}

TEST_F(ShuntBench, CatchesEigenpairsThatAreNotTheLowest) {
  const Outcome outcome = race("dsyevr VIL 20 20 3\n", against_faulty, {{"FAULT", "range"}});
  EXPECT_THAT(lines_of(outcome.err),
              ElementsAre(HasSubstr("faulty, dsyevr VIL 20 20 3: wrong result: the lowest values")));
}

TEST_F(ShuntBench, NamesEachKindOfFaultAndGoesOn) {
  for (const auto& [fault, cause] : {std::pair("late", "after the timed calls"),
                                     {"nan", "an Inf or a NaN"},
                                     {"input", "an input was changed"},
                                     {"crash", "crashed: Aborted"}}) {
    const Outcome outcome = race("dgemm NN 8 8 8\nddot - 8 0 0\n", against_faulty, {{"FAULT", fault}});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(lines_of(outcome.err),
                ElementsAre(AllOf(HasSubstr("faulty, dgemm NN 8 8 8"), HasSubstr(cause))));
    EXPECT_THAT(outcome.out, ContainsRegex("against faulty: .* over 1 shape,"));
  }
}

TEST_F(ShuntBench, ChecksShuntToo) {
  const Outcome outcome =
      race("dgemm NN 8 8 8\n", {"--policy", "host", "--against", "faulty=" + fixture("libfaulty_blas.so")});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("shunt, dgemm NN 8 8 8: wrong result"));
}

TEST_F(ShuntBench, LeavesOutARoutineThatAPeerLacks) {
  const Outcome outcome = race("dpotrf L 8 8 0\n", {"--against", "openblas,plain=" + reference_host().blas});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("absent"), HasSubstr("against plain: no shape to compare")));
}

TEST_F(ShuntBench, GivesShuntItsSettingsAndLeavesNoScratchFiles) {
  const TempDir scratch;
  const Outcome outcome =
      race("dgemm NN 200 200 200\n", {"--policy", "blis", "--threads", "2", "--report", "100%%.json"},
           {{"TMPDIR", scratch.path()}});
  EXPECT_THAT(outcome.out, ContainsRegex("dgemm .* blis [a-z-]+ x2\n"));
  EXPECT_EQ(read_report(folder / "100%.json").backends(), std::set<std::string>{"blis"});
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
}

TEST_F(ShuntBench, PicksRoutinesFromItsOwnList) {
  const Outcome outcome = shunt(quickly + Words{"--routine", "DGER, ?nrm2"});
  EXPECT_THAT(shapes_in(outcome), ElementsAre("dnrm2 - 1000 0 0", "dnrm2 - 100000 0 0", "dger - 300 300 0"));
  for (const std::string list : {"app-shapes", "drivers", "factorisations"})
    EXPECT_FALSE(tools::read_shape_list(built("share/shunt/" + list + ".txt")).empty());
}

TEST_F(ShuntBench, ReadsAListAsPeopleSaveIt) {
  const Outcome outcome =
      race("\xef\xbb\xbf# mine\r\n\r\n  DGEMM\tnt  3 04 5 # hot\r\nddot - 8 0 0\rddot - 9 0 0");
  EXPECT_THAT(shapes_in(outcome), ElementsAre("dgemm NT 3 4 5", "ddot - 8 0 0", "ddot - 9 0 0"));
}

TEST_F(ShuntBench, NamesTheLineAndTheFaultOfABadList) {
  expect_bad_list("# none\n", "list: the file holds no shapes");
  expect_bad_list("ddot - 8 0 0\r\n\r\ndgemm,NN,3,3,3\r\n", "list:3: expected the five words");
  expect_bad_list("dgemmm NN 3 3 3", "\"dgemmm\" is not a routine");
  expect_bad_list("zherk LT 3 0 3", "the flags of zherk are [LU][NC]");
  expect_bad_list("dsytrd L 3 3 0", "\"dsytrd\" is not a routine");
  expect_bad_list("dsyevr VVL 3 3 0", "the flags of dsyevr are [NV][AI][LU]");
  expect_bad_list("dsyevr VIL 3 3 0", "k of dsyevr must be at least 1");
  expect_bad_list("dsyevr VIL 3 3 4", "the nearest line is \"dsyevr VIL 3 3 3\"");
  expect_bad_list("dgesvd OO 3 3 0", "only one flag of dgesvd can be O");
  expect_bad_list("ddot N 3 0 0", "takes no flags");
  expect_bad_list("dgemm NN 1,000 3 3", "m must be a whole number");
  expect_bad_list("dgemm NN 3 3 0", "k of dgemm must be at least 1");
  expect_bad_list("dsyrk LN 8 8 4", "the nearest line is \"dsyrk LN 8 0 4\"");
  expect_bad_list("ddot - 99999999999999999999 0 0", "above the limit");
  expect_bad_list("dgemm NN 20000 20000 20000", "above the limit of 1 GiB");
  write_file(folder / "list", "dgemm NN 2 1000000 2");
  expect_refusal({"bench", "--pad", "100", "list"}, 1, "above the limit of 1 GiB");
  std::string many;
  for (int i = 0; i <= 10'000; ++i) many += "ddot - 8 0 0\n";
  expect_bad_list(many, "limit of 10000 shapes");
  expect_refusal({"bench", "/dev/zero"}, 1, "the file is binary");
}

TEST_F(ShuntBench, RefusesBadFlagsAndContestants) {
  write_file(folder / "text.so", std::string(100, 'x'));
  expect_refusal({"bench", "--rounds", "0"}, 2, "--rounds");
  expect_refusal({"bench", "--turn-ms", "1e3"}, 2, "--turn-ms");
  expect_refusal({"bench", "--pad", "-1"}, 2, "--pad");
  expect_refusal({"bench", "--alpha", "nan"}, 2, "--alpha");
  expect_refusal({"bench", "--beta", "0,5"}, 2, "--beta");
  expect_refusal({"bench", "--routine", "dgemn"}, 2, "matches no shape");
  expect_refusal({"bench", "--against", "atlas"}, 2, "name=/path/lib.so");
  expect_refusal({"bench", "--against", "blis,BLIS"}, 2, "two contestants");
  expect_refusal({"bench", "--against", "mine="}, 2, "both a name and a path");
  expect_refusal({"bench", "--overhead", "--against", "blis,openblas"}, 2, "one library");
  expect_refusal({"bench", "--against", "mine=missing.so"}, 1, "missing.so does not exist");
  expect_refusal({"bench", "--against", "mine=."}, 1, "no such library");
  expect_refusal({"bench", "--against", "openblas,mine=text.so"}, 1, "cannot start mine");
  expect_refusal({"bench", "--against", "openblas,mine=" + fixture("libnoting_xerbla.so")}, 1, "has no BLAS");
}

TEST_F(ShuntBench, MeasuresOverheads) {
  const Outcome outcome = shunt(quickly + Words{"--overhead"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  for (const char* row : {"dgemm NN 3 3 3 .* ns\n", "/bin/true .* ms\n", "with plans.* MB\n"})
    EXPECT_THAT(outcome.out, ContainsRegex(row));
}

TEST_F(ShuntBench, MeasuresCeilingsAndDrawsAChart) {
  const Outcome outcome = race("ddot - 5000 0 0\nsgemm NN 400 400 400\ndgesdd S 9 7 0\n",
                               {"--ceiling", "--chart", "my chart.svg"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(ContainsRegex("ddot .*x +[0-9]+% (bytes|flops) "),
                                 ContainsRegex("The peak is [0-9]+ GFLOP/s")));
  EXPECT_THAT(read_file(folder / "my chart.svg"), HasSubstr(">sgemm NN 400 400 400<"));
}

TEST_F(ShuntBench, KeepsTheTableIfTheChartCannotBeWritten) {
  const Outcome outcome = race("ddot - 8 0 0\n", {"--chart", "absent/chart.svg"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("geometric mean"));
  EXPECT_THAT(outcome.err, HasSubstr("cannot write absent/chart.svg: No such file"));
}

TEST(BenchResults, ShowTheShareOfTheNearerCeiling) {
  const Call shape = tools::parse_shape("ddot - 8 0 0");
  const tools::Results results{.names = {"shunt", "a"},
                               .shapes = {shape, shape},
                               .scores = {{{100, ""}, {100, ""}}, {{200, ""}, {100, ""}}},
                               .ceilings = {{80, 10}, {10, 50}}};
  EXPECT_THAT(tools::format_results(results), AllOf(HasSubstr(" 80% flops"), HasSubstr(" 25% bytes")));
}

TEST(BenchResults, CountATriangleAsHalfItsSquare) {
  const auto elements = [](const char* line) { return tools::touched_bytes(tools::parse_shape(line)) / 8; };
  EXPECT_EQ(elements("dgemv N 10 10 0"), 100 + 20);
  EXPECT_EQ(elements("dsymv L 10 0 0"), 55 + 20);
  EXPECT_EQ(elements("dspmv L 10 0 0"), 55 + 20);
  EXPECT_EQ(elements("dsyrk LN 10 0 3"), 30 + 55);
  EXPECT_EQ(elements("dtrsm RLNN 3 10 0"), 55 + 30);
}

TEST_F(ShuntBench, RacesRegionsAgainstTheirLoops) {
  const Outcome outcome = race("dgemm NT 5 6 7\nztrsv LNN 9 0 0\n", {"--deferred", "--alpha", "0.5"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(lines_of(outcome.out),
              testing::Contains(ContainsRegex("against loop: .* over 2 shapes")).Times(2));
  write_file(folder / "list", "ddot - 8 0 0");
  expect_refusal({"bench", "--deferred", "list"}, 1, "does not queue ddot");
  expect_refusal({"bench", "--batches", "list"}, 1, "takes only gemm");
}

TEST_F(ShuntBench, RacesBatchesAndChecksTheirResults) {
  const Outcome outcome = race("dgemm NN 9 8 7\n", against_faulty + Words{"--batches"});
  EXPECT_THAT(outcome.out, AllOf(ContainsRegex("against shunt-loop: .* over 1 shape"),
                                 HasSubstr("against openblas: no shape"),
                                 ContainsRegex("against openblas-loop: .* over 1 shape")));
  EXPECT_THAT(outcome.err, HasSubstr("faulty-loop, dgemm NN 9 8 7: wrong result"));
}

TEST(BenchChart, MarksEachRatioOnItsOctavesLineAndKeepsNamesAsText) {
  const std::string svg = tools::format_chart({.names = {"shunt", "<a>&\xff", "absent"},
                                               .shapes = {tools::parse_shape("ddot - 8 0 0")},
                                               .scores = {{{100, ""}, {800, ""}, {}}}});
  EXPECT_THAT(svg, AllOf(HasSubstr("over &#60;a&#62;&#38;?<"), ContainsRegex("x='740'[^>]*>8x<"),
                         HasSubstr("<circle cx='740'")));
  EXPECT_THAT(svg, Not(ContainsRegex("<circle.*<circle.*<circle.*<circle")));
}

TEST(BenchResults, AreGeometricMeansOfTheRatios) {
  const tools::Results results{
      .names = {"shunt", "a", "b"},
      .shapes = {tools::parse_shape("ddot - 8 0 0"), tools::parse_shape("ddot - 9 0 0")},
      .scores = {{{100, ""}, {800, ""}, {200, ""}}, {{2e6, ""}, {1e6, ""}, {9e6, ""}}}};
  EXPECT_THAT(
      tools::format_results(results),
      AllOf(ContainsRegex("100 ns +800 ns +8.00x +200 ns +2.00x"), ContainsRegex("2.00 ms +1.00 ms +0.50x"),
            HasSubstr("against a: geometric mean 2.000x over 2 shapes, worst 0.50x (ddot - 9 0 0)"),
            HasSubstr("against b: geometric mean 3.000x"),
            HasSubstr("at each shape: geometric mean 1.000x")));
}

}  // namespace
}  // namespace shunt::test
