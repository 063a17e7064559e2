// What the plugin does with calls that a program already makes: regions, probes and matmul.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/plugin/builds.hpp"
#include "tests/support/files.hpp"
#include "tests/support/under_shunt.hpp"

namespace shunt::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<std::string>;

std::string sample(const std::string& name) { return source("tests/plugin/calls/" + name); }

std::set<int> lines_with(const std::string& path, const std::string& text) {
  std::set<int> numbers;
  int number = 0;
  for (const std::string& line : lines_of(read_file(path))) {
    if (++number > 1 && line.find(text) != std::string::npos) numbers.insert(number);
  }
  return numbers;
}

class Calls : public PluginTest {
 protected:
  Outcome succeed(const Words& words, const Environment& env = {}) const {
    Outcome outcome = run({.argv = words, .env = env, .directory = folder.path()});
    if (outcome.status != 0) throw std::runtime_error(testing::PrintToString(outcome));
    return outcome;
  }

  // Returns the lines that have a remark.
  std::set<int> build(const std::string& path, const Words& flags) const {
    Words words{built("bin/shunt"),
                is_fortran(path)       ? "fc"
                : path.ends_with(".c") ? "cc"
                                       : "c++",
                path, "-Rpass=shunt"};
    words.insert(words.end(), flags.begin(), flags.end());
    std::set<int> numbers;
    for (const std::string& line : lines_of(succeed(words).err)) {
      if (line.ends_with("[-Rpass=shunt]")) numbers.insert(std::stoi(line.substr(line.find(':') + 1)));
    }
    return numbers;
  }

  // Two threads make it queue on any machine.
  std::string output(const std::string& policy) const {
    const Outcome outcome = succeed(
        {"./a.out"},
        {{"SHUNT_POLICY", policy}, {"SHUNT_THREADS", "2"}, {"SHUNT_CACHE", "off"}, {"SHUNT_REPORT", report}});
    EXPECT_EQ(outcome.err, "");
    return outcome.out;
  }

  uint64_t queued_calls() const { return read_report(report).calls({.algorithm = "batch"}); }

  std::multiset<int> reported_lines() const {
    std::multiset<int> numbers;
    const json parsed = json::parse(read_file(report));
    for (const json& row : parsed.at("rows")) {
      if (row.contains("site")) numbers.insert(row.at("site").at("line").get<int>());
    }
    return numbers;
  }

  TempDir folder;
  std::string report = folder / "report.json";
  std::string blas = openblas_host().blas;
};

class Regions : public Calls, public testing::WithParamInterface<const char*> {};

TEST_P(Regions, AreWhereTheyAreMarkedAndChangeNoResult) {
  const std::string path = sample(GetParam());
  EXPECT_EQ(build(path, {"-O2", blas}), lines_with(path, "REGION"));
  const std::string in_order = output("host");
  EXPECT_EQ(queued_calls(), 0U);
  EXPECT_EQ(output("native"), in_order);
  EXPECT_GT(queued_calls(), 20U);
}

INSTANTIATE_TEST_SUITE_P(, Regions, testing::Values("regions.c", "regions.cc", "regions.f90"),
                         [](const auto& file) { return std::string(std::strchr(file.param, '.') + 1); });

TEST_F(Calls, RegionsChangeNoResultWithoutOptimisationOrARelocatableProgram) {
  for (const char* level : {"-O0", "-O3"}) {
    SCOPED_TRACE(level);
    build(sample("regions.c"), {level, "-fno-pic", "-no-pie", blas});
    const std::string in_order = output("host");
    EXPECT_EQ(output("native"), in_order);
    EXPECT_GT(queued_calls(), 0U);
  }
}

TEST_F(Calls, ARoutineOfTheProgramsOwnNeverMeetsAQueue) {
  write_file(folder / "own.c",
             "void cblas_daxpy(int n, double a, const double* x, int ix, double* y, int iy) {\n"
             "  for (int i = 0; i < n; i++) y[i] = 3 * y[i] + x[i];\n}\n");
  succeed({"clang-19", "-c", "own.c"});
  succeed({"ar", "rc", "libown.a", "own.o"});
  succeed({"clang-19", sample("regions.c"), "libown.a", blas});
  const std::string expected = succeed({"./a.out"}).out;
  build(sample("regions.c"), {"-O2", "libown.a", blas});
  EXPECT_EQ(output("native"), expected);
  EXPECT_EQ(read_report(report).calls({.routine = "daxpy"}), 0U);
}

TEST_F(Calls, CompiledCodeLinksAndRunsWithoutShunt) {
  build(sample("regions.c"), {"-O2", blas});
  const std::string expected = output("host");
  build(sample("regions.c"), {"-O2", "-c"});
  succeed({"clang-19", "regions.o", blas});
  EXPECT_EQ(succeed({"./a.out"}).out, expected);
}

TEST_F(Calls, TinyCallsAreNotQueuedAndReportsNameTheirLines) {
  write_file(folder / "tiny.c",
             "void cblas_daxpy(int, double, const double*, int, double*, int);\n"
             "double ddot_(const int*, const double*, const int*, const double*, const int*);\n"
             "double x[500], y[5000 * 500];\n"
             "int main(void) {\n"
             "  for (int i = 0; i < 5000; i++)\n"
             "    cblas_daxpy(500, 2, x, 1, y + 500 * i, 1);\n"
             "  return ddot_(&(int){9}, x, &(int){1}, y, &(int){1});\n"
             "}\n");
  EXPECT_THAT(build("tiny.c", {"-O2", blas}), ElementsAre(5));
  output("native");
  EXPECT_EQ(queued_calls(), 0U);
  EXPECT_THAT(reported_lines(), ElementsAre(6, 7));
}

TEST_F(Calls, ARegionOpensAtOnceOnlyAfterALongRun) {
  write_file(folder / "runs.c",
             "void cblas_daxpy(int, double, const double*, int, double*, int);\n"
             "double x[2000], y[100 * 2000];\n"
             "__attribute__((noinline)) void spread(int turns) {\n"
             "  for (int i = 0; i < turns; i++) cblas_daxpy(2000, 2, x, 1, y + 2000 * i, 1);\n"
             "}\n"
             "int main(void) {\n"
             "  for (const char* turns = \"\\3\\144\\3\\3\"; *turns; turns++) spread(*turns), "
             "__builtin_printf(\".\");\n"
             "}\n");
  write_file(folder / "double.c",
             "int shunt_region_begin(void) { return __builtin_printf(\"(\"); }\n"
             "int shunt_defer_end(void) { return __builtin_printf(\")\"); }\n");
  build("runs.c", {"-O1", "double.c", blas});
  EXPECT_EQ(succeed({"./a.out"}).out, ".().()..");
}

TEST_F(Calls, MatmulGoesToShuntWithTheSameResults) {
  const std::string path = sample("matmuls.f90");
  build(path, {"-fno-shunt"});
  const std::string expected = succeed({"./a.out"}).out;
  for (const char* level : {"-O0", "-O2"}) {
    SCOPED_TRACE(level);
    EXPECT_THAT(build(path, {level}), ElementsAre(12, 13, 14, 15, 16));
    EXPECT_EQ(output("native"), expected);
    EXPECT_THAT(reported_lines(), ElementsAre(12, 13, 14, 15, 16, 16));
  }
}

TEST_F(Calls, ScanSaysWhyALoopIsNoRegion) {
  const std::string text = succeed({built("bin/shunt"), "scan", sample("regions.c")}).out;
  for (const auto& [function, reason] : {std::pair{"reads_result", "code between the calls may read"},
                                         {"changes_input", "code between the calls may change"},
                                         {"frees_input", "another function is called"},
                                         {"one_output", "every turn writes the same array"}}) {
    EXPECT_THAT(text,
                testing::ContainsRegex(std::string(function) + "\n[^\n]*\n *left as written: " + reason));
  }
  EXPECT_THAT(text, HasSubstr("region in opted_out\n    a loop of dgemm\n    left as written: opted out"));
}

}  // namespace
}  // namespace shunt::test
