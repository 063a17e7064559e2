// Renamed libraries, as pip's wheels have them, and 64-bit integers.
#include "backends/routine/table.hpp"
#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

struct Family {
  const char* label;
  const char* prefix;
  const char* suffix;
  int integer_bits;
};

class Families : public testing::TestWithParam<Family> {
 protected:
  static Recorded take(const std::string& words, const Environment& env) {
    const auto [label, prefix, suffix, bits] = GetParam();
    std::vector<std::string> argv = steps("families", words);
    const bool is_renamed = *prefix != '\0' || *suffix != '\0';
    const std::string library =
        is_renamed ? fixture("librenamed.so") : system_library("openblas64-pthread/libopenblas64.so.0");
    argv.insert(argv.begin() + 1, {library, prefix, suffix, std::to_string(bits)});
    // With its Cooper Lake kernels the host's scasum is wrong.
    return record(Way::preloaded, {.argv = argv, .env = env | Environment{{"OPENBLAS_CORETYPE", "Nehalem"}}});
  }
};
using WideFamilies = Families;

constexpr std::array<Family, 4> families{{{"scipy", "scipy_", "", 32},
                                          {"plain_wide", "", "", 64},
                                          {"suffixed", "", "64_", 64},
                                          {"scipy_suffixed", "scipy_", "64_", 64}}};
const auto family_label = [](const auto& info) { return info.param.label; };
INSTANTIATE_TEST_SUITE_P(, Families, testing::ValuesIn(families), family_label);
INSTANTIATE_TEST_SUITE_P(, WideFamilies, testing::ValuesIn(families.begin() + 1, families.end()),
                         family_label);

TEST_P(Families, EveryRoutineGetsAPlanAndTheHostsResults) {
  const Recorded run = take("routines", {{"SHUNT_POLICY", "reference"}});
  EXPECT_EQ(run.out + run.err, "");
  for (const Routine& routine : routines) {
    EXPECT_GE(run.report.calls({.routine = std::string(routine.name), .backend = "reference"}), 16)
        << routine.name;
  }
}

TEST_P(Families, TheHostGetsWhatHasNoPlan) {
  const Recorded run = take("routines", {{"SHUNT_POLICY", "xsmm"}});
  EXPECT_THAT(run.report.backends({.routine = "dgemm"}), ElementsAre("xsmm"));
  EXPECT_THAT(run.report.backends({.routine = "dgetrs"}), ElementsAre("host"));
}

TEST_P(Families, PlansAreVerifiedAgainstTheirHost) {
  const Recorded run = take("routines", {{"SHUNT_POLICY", "native"}, {"SHUNT_VERIFY", "1"}});
  EXPECT_EQ(run.err, "");
  EXPECT_EQ(run.report.calls({.routine = "dgesv", .backend = "native"}), 16) << run.report;
}

TEST_P(Families, StagesGetPlans) {
  const Recorded run = take("stages", {{"SHUNT_POLICY", "native"}});
  EXPECT_EQ(run.report.calls({.backend = "native"}), 24) << run.report;
}

TEST_P(Families, TheHostJudgesBadArguments) {
  const Recorded run = take("bad", {{"SHUNT_POLICY", "native"}});
  const std::vector<std::string> complaints = lines_of(run.out + run.err);
  ASSERT_EQ(complaints.size(), 14) << run;
  for (size_t i = 0; i < complaints.size(); i += 2) EXPECT_EQ(complaints[i], complaints[i + 1]);
  EXPECT_THAT(run.report.backends(), ElementsAre("host"));
}

TEST_P(Families, TheHostsThreadCountIsTheCap) {
  if (sysconf(_SC_NPROCESSORS_ONLN) < 2) GTEST_SKIP() << "this machine has one core";
  const Recorded run =
      take("limited 2 300 limited 1 301 limited 1 302 limited 2 303", {{"SHUNT_POLICY", "openblas"}});
  EXPECT_EQ(run.report.calls({.backend = "openblas"}), 4) << run.report;
  for (const auto& row : run.report.rows) EXPECT_EQ(row.plans.at(0).threads, row.m % 3 == 0 ? 2 : 1) << row.m;
}

TEST_P(WideFamilies, HugeIntegersGoToTheHostAndAreReported) {
  const Recorded run = take("huge", {{"SHUNT_POLICY", "reference"}});
  EXPECT_EQ(run.report.calls({.routine = "sdot", .backend = "host"}), 4) << run.report;
  EXPECT_EQ(run.report.calls({.routine = "sdot", .backend = "reference"}), 396) << run.report;
  std::map<int64_t, uint64_t> calls;
  for (const auto& row : run.report.rows) calls[row.m] += row.routine != "sdot" ? row.calls : 0;
  constexpr int64_t high = int64_t{1} << 32;
  using testing::Pair;
  EXPECT_THAT(calls,
              ElementsAre(Pair(1, 198), Pair(2, 0), Pair(3, 198), Pair(high + 1, 2), Pair(high + 3, 2)));
}

TEST(Wheels, EachKeepsItsOwnLibrary) {
  const std::string one = fixture("libwheel.so"), other = fixture("libother_wheel.so");
  const Recorded run =
      record(Way::preloaded,
             {.argv = steps("loader", "", {"work", one, "3", "work", other, "3", "work", one, "3"})});
  EXPECT_EQ(run.report.calls({.routine = "ddot"}), 6) << run.report;
}

TEST(Wheels, DlsymIsNotMisledAndAWeakReferenceWorks) {
  for (const char* policy : {"host", "reference"}) {
    const Recorded run =
        record(Way::preloaded, {.argv = steps("optional_blas"), .env = {{"SHUNT_POLICY", policy}}});
    EXPECT_EQ(run.report.calls({.nested = false}), 15) << run.report;
    EXPECT_GE(run.report.calls({.backend = policy, .nested = false}), 12) << run.report;
  }
}

TEST(DropIn, HasOpenblassThreadControlsOverAnyHost) {
  if (sysconf(_SC_NPROCESSORS_ONLN) < 2) GTEST_SKIP() << "this machine has one core";
  const std::tuple<std::string, const char*, const char*> hosts[] = {
      {openblas_host().blas, "OpenBLAS", "1"},
      {system_library("openblas-openmp/libblas.so.3"), "OpenBLAS", "2"},
      {system_library("openblas-serial/libblas.so.3"), "OpenBLAS", "0"},
      {reference_host().blas, "Shunt", "1"},
      {system_library("blis-serial/libblas.so.3"), "Shunt", "1"},
      {system_library("blis-serial/libblis.so.4"), "Shunt", "1"}};
  for (const auto& [host, maker, threading] : hosts) {
    SCOPED_TRACE(host);
    const Recorded run = record(Way::drop_in,
                                {.argv = steps("openblas_controls"),
                                 .env = {{"SHUNT_POLICY", "openblas"}, {"OPENBLAS_NUM_THREADS", "1"}}},
                                {host});
    EXPECT_THAT(lines_of(run.out), ElementsAre(StartsWith(maker), threading));
    EXPECT_EQ(run.err, "");
    EXPECT_EQ(run.report.calls({.backend = "openblas"}), 4) << run.report;
    for (const auto& row : run.report.rows) EXPECT_EQ(row.plans.at(0).threads, row.m % 10) << row.m;
  }
}

}  // namespace
}  // namespace shunt::test
