// The runtime behind the compiler plugin, by fixtures that call it as generated code does.
#include <nlohmann/json.hpp>

#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

using Json = nlohmann::json;

// The fixtures are linked to libshunt.so, and check their own numbers.
Outcome passes(const std::vector<std::string>& argv, const Environment& env = {}) {
  const Outcome outcome =
      run({.argv = argv, .env = Environment{{"SHUNT_CACHE", "off"}, {"SHUNT_THREADS", "2"}} | env});
  EXPECT_EQ(outcome.status, 0) << outcome;
  return outcome;
}

std::string output_of(const std::string& words, const Environment& env = {}) {
  return passes(steps("loop_guards", words), env).out;
}

Json report_of(const std::vector<std::string>& argv, const Environment& env = {}) {
  const TempDir scratch;
  passes(argv, env | Environment{{"SHUNT_REPORT", scratch / "report.json"}});
  return Json::parse(read_file(scratch / "report.json"));
}

// Each as "ROUTINE CALLS FLOPS SITE".
std::vector<std::string> rows_of(const Json& report) {
  std::vector<std::string> rows;
  for (const Json& row : report["rows"]) {
    rows.push_back(row["routine"].get<std::string>() + " " + row["calls"].dump() + " " +
                   std::to_string(static_cast<int64_t>(row.value("flops", 0.0))) + " " +
                   row.value("site", Json()).dump());
  }
  return rows;
}

TEST(Loops, EqualTheirFormulasHoweverTheOperandsLie) {
  for (const char* policy : {"auto", "static", "openblas", "blis"})
    EXPECT_EQ(passes(steps("loop_formulas", "all 60 6 all 12 40 all 1 130"), {{"SHUNT_POLICY", policy}}).err,
              "")
        << policy;
}

TEST(Loops, NeedNoBackend) { passes(steps("loop_formulas", "all 80 9"), {{"SHUNT_BACKENDS", "cublas"}}); }

TEST(Loops, RunOnManyThreadsWithSmallStacks) { passes(steps("loop_formulas", "threads 8 40")); }

TEST(Loops, AreCheckedAgainstPlainLoops) {
  const Json report =
      report_of(steps("loop_formulas", "all 20 20"), {{"SHUNT_VERIFY", "1"}, {"SHUNT_POLICY", "openblas"}});
  EXPECT_EQ(report["checked_calls"], 20 * 19);
  EXPECT_THAT(report["retired"], IsEmpty());
}

TEST(Loops, AreDeclinedJustWhereTheyMustBe) { output_of("overlaps blocks cases late"); }

TEST(Loops, AreDeclinedWhereThePolicyIsTheHost) {
  const std::string both = "multiply gemm 20 1 multiply gemv 20 1 ";
  EXPECT_EQ(output_of(both, {{"SHUNT_POLICY", "host"}}), "declined\ndeclined\n");
  EXPECT_EQ(output_of(both + "policy auto " + both, {{"SHUNT_POLICY", "dgemm=host"}}),
            "declined\ntaken\ntaken\ntaken\n");
  EXPECT_EQ(passes(steps("loop_products", "try 100 400"), {{"SHUNT_POLICY", "host"}}).out, "declined\n");
  EXPECT_EQ(passes(steps("loop_products", "debt 20"), {{"SHUNT_POLICY", "host"}}).out, "100000\n");
}

TEST(Loops, AreDeclinedInsideAHost) {
  EXPECT_EQ(output_of("ddot", {{"SHUNT_POLICY", "ddot=host"}, {"SHUNT_HOST", fixture("libloop_library.so")}}),
            "20\n");
}

TEST(Loops, AreCompleteInsideARegion) { output_of("region"); }

TEST(Loops, LoadNothingThatCannotPayBack) {
  const Outcome outcome = passes(steps("loop_guards", "multiply gemv 300 3 multiply gemm 100 1"),
                                 {{"SHUNT_LOG", "info"}, {"LD_DEBUG", "files"}});
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("engine.so"), Not(HasSubstr("file=libhwloc")),
                                 Not(testing::ContainsRegex("file=[^ ]*lib(openblas|blis|blas)"))));
}

TEST(Loops, StartInDebtUnlessASettingAsksForThem) {
  EXPECT_EQ(output_of("debt multiply gemv 4 1 debt", {{"SHUNT_POLICY", " "}}), "debt 0\ntaken\nnone 0\n");
  EXPECT_EQ(output_of("policy static debt"), "none 0\n");
  for (const Environment& env :
       std::vector<Environment>{{{"SHUNT_POLICY", "static"}}, {{"SHUNT_VERIFY", "1"}}, {{"PMI_RANK", "0"}}})
    EXPECT_EQ(output_of("debt", env), "none 0\n");
  EXPECT_EQ(output_of("debt", {{"SHUNT_REPORT", "stderr"}}), "none 1\n");
}

TEST(SparseLoops, EqualTheirFormulaOrAreDeclined) {
  for (const char* policy : {"native", "native/csr/2"})
    passes(steps("loop_products", "csr"), {{"SHUNT_POLICY", policy}});
}

TEST(SparseLoops, AreDeclinedWhereTheyCannotGain) {
  EXPECT_EQ(passes(steps("loop_products", "try 20000 10 try 100 400"), {{"SHUNT_THREADS", "1"}}).out,
            "declined\ntaken\n");
  EXPECT_EQ(passes(steps("loop_products", "try 20000 10 try 100 10")).out, "taken\ndeclined\n");
}

TEST(Matmul, EqualsItsFormulaOrIsDeclined) {
  passes(steps("loop_products", "matmul"), {{"SHUNT_POLICY", "auto"}});
}

TEST(Matmul, PaysOffTheDebtFirst) {
  const auto declined = [](const char* words) {
    return std::stoi(passes(steps("loop_products", words)).out);
  };
  EXPECT_THAT(declined("debt 30"), AllOf(testing::Gt(10), testing::Lt(10'000)));
  EXPECT_EQ(declined("debt 300"), 0);
}

TEST(LoopReport, NamesTheLinesOfSteps) {
  EXPECT_THAT(rows_of(report_of(steps("loop_guards", "multiply gemm 10 300 multiply gemv 10 2"))),
              UnorderedElementsAre(
                  R"(dgemm 300 600000 {"file":"guards.c","function":"main","line":10,"operator":"gemm"})",
                  R"(dgemv 2 400 {"file":"guards.c","function":"main","line":20,"operator":"gemv"})"));
  const Json products = report_of(steps("loop_products", "try 1 2 debt 10"));
  EXPECT_THAT(rows_of(products),
              UnorderedElementsAre(
                  R"(shunt_csr_mv 1 4 {"file":"products.c","function":"main","line":3,"operator":"csr_mv"})",
                  R"(dgemm 1 2000 {"file":"products.f90","function":"main","line":9,"operator":"matmul"})"));
}

TEST(LoopReport, NamesTheLinesOfProbedCallsQueuedOrNot) {
  for (const char* words : {"probes", "begin probes end"}) {
    EXPECT_THAT(rows_of(report_of(steps("loop_guards", words))),
                UnorderedElementsAre(R"(dgemm 5 138240 {"file":"probes.f90","function":"solve","line":7})",
                                     R"(dgemm 5 138240 {"file":"probes.f90","function":"solve","line":0})",
                                     "dgemm 5 138240 null"))
        << words;
  }
}

TEST(LoopReport, ShowsNamesAsTextAfterTheirLibraryIsGone) {
  const std::vector<std::string> argv =
      steps("loop_guards", "probes library", {fixture("libloop_library.so")});
  const auto names_lines = AllOf(HasSubstr(" lib?[31m\"{}.c:5 "), HasSubstr(" probes.f90:7 "),
                                 HasSubstr(" probes.f90 "), HasSubstr(" site "));
  EXPECT_THAT(passes(argv, {{"SHUNT_REPORT", "stderr"}}).err, names_lines);
  const TempDir scratch;
  passes(argv, {{"SHUNT_REPORT", scratch / "report.json"}});
  EXPECT_THAT(passes({built("bin/shunt"), "report", scratch / "report.json"}).out, names_lines);
}

}  // namespace
}  // namespace shunt::test
