// The SHUNT_ variables and shunt.h, as a running program meets them.
#include <set>
#include <thread>

#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

constexpr const char* work = "gemm 256 256 256 3 gemm 4 4 4 100 solve 100 vectors";

class Setting : public EachWay {
 protected:
  static Recorded work_with(const Environment& env) {
    Recorded run = record(GetParam(), {.argv = steps("calls", work), .env = env});
    EXPECT_EQ(run.report.calls({.routine = "dgemm", .nested = false}), 103) << run.report;
    return run;
  }
};
INSTANTIATE_EACH_WAY(Setting);

TEST_P(Setting, HostForwardsEverythingAndLoadsNothing) {
  const Recorded run = record(
      GetParam(), {.argv = steps("calls", work, {"threads", "maps"}), .env = {{"SHUNT_POLICY", "host"}}},
      reference_host());
  EXPECT_THAT(run.report.backends(), ElementsAre("host"));
  EXPECT_THAT(run.out, AllOf(StartsWith("1\n"), Not(HasSubstr("libopenblas")), Not(HasSubstr("libblis"))));
}

TEST_P(Setting, AutoLoadsNothingForAFewSmallCalls) {
  const Recorded run =
      record(GetParam(), {.argv = steps("calls", "gemm 9 9 9 5 vectors threads maps")}, reference_host());
  EXPECT_THAT(run.out, AllOf(StartsWith("1\n"), Not(HasSubstr("libopenblas")), Not(HasSubstr("libblis"))));
}

TEST_P(Setting, AutoTakesLongWorkFromTheReferenceAndPlansByShape) {
  const Recorded run = record(GetParam(), {.argv = steps("calls", "gemm 400 400 400 20 gemm 4 4 4 1000000")},
                              reference_host());
  EXPECT_EQ(run.err, "");
  EXPECT_THAT(run.report.backends(), AllOf(Contains("xsmm"), Contains("native"))) << run.report;
  // Not even while libxsmm's kernel has yet to pay for itself.
  EXPECT_LT(run.report.calls({.backend = "host"}), 500) << run.report;
}

TEST_P(Setting, AForcedBackendLeavesTheRestToTheHost) {
  const Recorded run = work_with({{"SHUNT_POLICY", "xsmm"}});
  EXPECT_EQ(run.report.calls({.backend = "xsmm", .nested = false}), 100) << run.report;
  EXPECT_THAT(run.report.backends(), ElementsAre("host", "xsmm"));
}

TEST_P(Setting, OverridesPickRoutinesInAnyCaseAndSpacing) {
  for (const char* policy : {"host,dgemm=blis,dget*=openblas", " Host , DGEMM = Blis,dGet*=OPENBLAS\r"}) {
    const Recorded run =
        work_with({{"SHUNT_POLICY", policy}, {"SHUNT_THREADS", " 1 "}, {"SHUNT_LOG", "Warn "}});
    EXPECT_EQ(run.err, "");
    EXPECT_THAT(run.report.backends({.routine = "dgemm"}), ElementsAre("blis"));
    EXPECT_THAT(run.report.backends({.routine = "dgetrf"}), ElementsAre("openblas"));
    EXPECT_THAT(run.report.backends({.routine = "dgetrs"}), ElementsAre("openblas"));
    EXPECT_THAT(run.report.backends({.routine = "ddot"}), ElementsAre("host"));
    EXPECT_EQ(run.report.calls({.backend = "blis", .least_threads = 2}), 0);
  }
}

TEST_P(Setting, OverridesThatMatchNoRoutineCostOneLine) {
  const Recorded run = work_with({{"SHUNT_POLICY", "host,gemm=xsmm,dgesvd=host,dgemm=blis,dgmem*=xsmm"}});
  EXPECT_THAT(lines_of(run.err),
              ElementsAre(AllOf(HasSubstr("SHUNT_POLICY"), testing::EndsWith("matches gemm, dgmem*"))));
  EXPECT_THAT(run.report.backends({.routine = "dgemm"}), ElementsAre("blis"));
}

TEST_P(Setting, ABadValueCostsOneLine) {
  const std::tuple<const char*, const char*, const char*> bad[] = {
      {"SHUNT_POLICY", "fastest", "static"},   {"SHUNT_POLICY", "auto,dgemm=", "static"},
      {"SHUNT_BACKENDS", "atlas", "openblas"}, {"SHUNT_THREADS", "0", "number"},
      {"SHUNT_THREADS", "2\nmore", "number"},  {"SHUNT_LOG", "loud", "debug"},
      {"SHUNT_CACHE", ":/site", "folder"},     {"SHUNT_OBJECTIVE", "energy", "cpu"},
      {"SHUNT_VERIFY", "0,5", "0.01"},         {"SHUNT_GPU_MEMORY", "8", "unit"},
      {"SHUNT_GPU_MATH", "half", "tf32"},      {"OMP_NUM_THREADS", "all", "number"},
      {"OPENBLAS_NUM_THREADS", "$N", "number"}};
  for (const auto& [name, value, accepted] : bad) {
    EXPECT_THAT(lines_of(work_with({{name, value}}).err),
                ElementsAre(AllOf(HasSubstr(name), HasSubstr(accepted))));
  }
}

TEST_P(Setting, ASwitchIsNotTakenForAReportsName) {
  for (const auto& [value, lines] : {std::pair{"Off", 0}, {"stdout", 1}, {"1", 1}}) {
    const TempDir folder;
    const Outcome outcome = run_under(
        GetParam(),
        {.argv = steps("calls", "vectors"), .env = {{"SHUNT_REPORT", value}}, .directory = folder.path()});
    EXPECT_THAT(lines_of(outcome.err), testing::SizeIs(lines)) << value;
    EXPECT_THAT(names_in(folder.path()), IsEmpty()) << value;
  }
}

TEST(HostSetting, IsReadAsTypedAndCostsOneLineIfItIsBad) {
  const auto run_over = [](const std::string& value) {
    return record(Way::drop_in,
                  {.argv = steps("calls", "vectors libraries"), .env = {{"SHUNT_HOST", value}}});
  };
  const std::string blas = reference_host().blas;
  const Recorded typed = run_over(" :" + blas + " ,\r");
  EXPECT_EQ(typed.err, "");
  EXPECT_THAT(typed.out, AllOf(HasSubstr(blas), Not(HasSubstr("openblas"))));
  for (const std::string& bad : {std::string("/absent/a.so:/absent/b.so"), blas + std::string(20'000, ':')}) {
    const Recorded run = run_over(bad);
    EXPECT_THAT(lines_of(run.err), ElementsAre(HasSubstr("SHUNT_HOST")));
    EXPECT_THAT(run.out, HasSubstr("openblas"));
  }
}

TEST_P(Setting, EmptyValuesAreDefaults) {
  EXPECT_EQ(
      work_with({{"SHUNT_POLICY", ""}, {"SHUNT_BACKENDS", " "}, {"SHUNT_HOST", ""}, {"SHUNT_THREADS", ""}})
          .err,
      "");
}

TEST_P(Setting, ThreadVariablesAreReadAsPeopleTypeThem) {
  if (std::thread::hardware_concurrency() < 2) GTEST_SKIP() << "it needs two cores";
  const auto threads_with = [](const Environment& env) {
    const Recorded run = record(
        GetParam(),
        {.argv = steps("calls", "gemm 256 256 256 1"), .env = env | Environment{{"SHUNT_POLICY", "blis"}}},
        reference_host());
    EXPECT_EQ(run.err, "");
    return run.report.calls({.least_threads = 2}) > 0 ? 2 : 1;
  };
  const int unlimited = threads_with({});
  for (const char* name :
       {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "BLIS_NUM_THREADS", "MKL_NUM_THREADS"}) {
    for (const char* one : {"1,2", " 1 ,\r"}) EXPECT_EQ(threads_with({{name, one}}), 1) << name << "=" << one;
  }
  for (const char* value : {"4,1", "", "0"})
    EXPECT_EQ(threads_with({{"OMP_NUM_THREADS", value}}), unlimited) << value;
}

TEST_P(Setting, LogLevelsSayMoreOrLess) {
  EXPECT_EQ(work_with({{"SHUNT_LOG", "error"}, {"SHUNT_THREADS", "many"}}).err, "");
  const Recorded run = work_with(splitting() | Environment{{"SHUNT_LOG", "info"}});
  EXPECT_THAT(lines_of(run.err), AllOf(Contains(HasSubstr("openblas")), Each(StartsWith("shunt: "))));
  EXPECT_EQ(run.out, "");
}

TEST_P(Setting, OnlyTheNamedBackendsAreCandidates) {
  const Recorded run = record(
      GetParam(), {.argv = steps("calls", "gemm 400 400 400 20"), .env = {{"SHUNT_BACKENDS", " BLIS "}}},
      reference_host());
  EXPECT_THAT(run.report.backends(), AllOf(Contains("blis"), Each(AnyOf("host", "blis"))));
}

TEST_P(Setting, ABuiltInBackendWithAPathCostsOneLine) {
  const Recorded run = work_with({{"SHUNT_BACKENDS", "native=/usr/lib"}});
  EXPECT_THAT(lines_of(run.err), ElementsAre(HasSubstr("takes no path")));
  EXPECT_THAT(run.report.backends(), ElementsAre("host"));
}

TEST_P(Setting, AVectorUnitThatGlibcSwitchesOffIsNotUsed) {
  const Recorded run = work_with({{"SHUNT_POLICY", "native"}, {"GLIBC_TUNABLES", "glibc.cpu.hwcaps=-AVX2"}});
  EXPECT_THAT(lines_of(run.err), ElementsAre(HasSubstr("needs a processor with AVX2")));
  EXPECT_THAT(run.report.backends(), ElementsAre("host"));
}

TEST_P(Setting, ABrokenBackendIsLeftOutWithOneLine) {
  const TempDir folder;
  const std::string whole = read_file(system_library("blis-serial/libblis.so.4"));
  write_file(folder / "cut short.so", whole.substr(0, whole.size() / 2));
  write_file(folder / "empty.so", "");
  write_file(folder / "text.so", "INPUT(libblis.so.4)\n");
  for (const std::string& file : {folder / "missing.so", folder / "cut short.so", folder / "empty.so",
                                  folder / "text.so", folder.path(), system_library("libm.so.6"),
                                  system_library("openblas64-pthread/libopenblas64.so.0")}) {
    for (const std::string name : {"openblas", "blis"}) {
      SCOPED_TRACE(file);
      const Recorded run = work_with({{"SHUNT_POLICY", name}, {"SHUNT_BACKENDS", (name + "=").append(file)}});
      EXPECT_THAT(lines_of(run.err), ElementsAre(HasSubstr(name)));
      EXPECT_THAT(run.report.backends(), ElementsAre("host"));
    }
  }
}

TEST_P(Setting, ABrokenBackendThatNobodyAskedForIsLeftOutSilently) {
  const TempDir root;
  for (const char* layer : {"core", "sequential", "gf_lp64", "rt"}) {
    write_file(root / "lib/libmkl_" + layer + ".so.2", "not a library");
  }
  const Recorded run =
      record(GetParam(), {.argv = steps("calls", "gemm 400 400 400 20"), .env = {{"MKLROOT", root.path()}}},
             reference_host());
  EXPECT_EQ(run.err, "");
  EXPECT_THAT(run.report.backends(), AllOf(Not(Contains("mkl")), Contains(Not("host"))));
}

TEST_P(Setting, StaticGivesTheSameBitsOnEveryCallAndRunAndIsTheDefaultUnderMpi) {
  const auto hashes = [](const Environment& env) {
    const Recorded run = record(
        GetParam(),
        {.argv = steps("calls", "bits 5 6 7 30000 bits 16 16 50000 60 bits 300 300 300 60 bits 5 6 7 30000"),
         .env = env | Environment{{"SHUNT_THREADS", "2"}}},
        reference_host());
    for (const auto& row : run.report.rows) EXPECT_EQ(row.plans.size(), 1) << run.report;
    EXPECT_THAT(run.report.backends(), Contains(Not("host")));
    const std::vector<std::string> lines = lines_of(run.out);
    return std::set(lines.begin(), lines.end());
  };
  const std::set<std::string> first = hashes({{"SHUNT_POLICY", "static"}});
  EXPECT_EQ(first.size(), 3);
  EXPECT_EQ(hashes({{"SHUNT_POLICY", "static"}}), first);
  EXPECT_EQ(hashes({{"OMPI_COMM_WORLD_RANK", "0"}}), first);
  EXPECT_EQ(hashes({{"PMI_RANK", "1"}}), first);
}

}  // namespace
}  // namespace shunt::test
