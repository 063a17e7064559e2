// What the libraries export and need, and what they add to a program's process.
#include <set>

#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

using Names = std::set<std::string>;

Names exports_of(const std::string& library) {
  const Outcome outcome = run({.argv = {"nm", "--dynamic", "--defined-only", "--just-symbols", library}});
  EXPECT_EQ(outcome.status, 0) << outcome;
  Names names;
  for (const std::string& line : lines_of(outcome.out)) names.insert(line.substr(0, line.find('@')));
  return names;
}

// The values of a dynamic tag, such as NEEDED.
Names dynamic_entries(const std::string& library, const std::string& tag) {
  Names values;
  for (const std::string& line : lines_of(run({.argv = {"objdump", "--private-headers", library}}).out)) {
    if (line.starts_with("  " + tag + " ")) values.insert(line.substr(line.rfind(' ') + 1));
  }
  return values;
}

Names without(Names names, const Names& others) {
  for (const std::string& name : others) names.erase(name);
  return names;
}

const std::string preload = built("lib/libshunt.so");
const std::string blas = built("lib/shunt/libblas.so.3");
const std::string lapack = built("lib/shunt/liblapack.so.3");

TEST(Fronts, HaveTheirSonames) {
  EXPECT_THAT(dynamic_entries(preload, "SONAME"), ElementsAre("libshunt.so.1"));
  EXPECT_THAT(dynamic_entries(built("lib/shunt/libblas.so"), "SONAME"), ElementsAre("libblas.so.3"));
  EXPECT_THAT(dynamic_entries(built("lib/shunt/liblapack.so"), "SONAME"), ElementsAre("liblapack.so.3"));
}

TEST(Fronts, NeedOnlyLibcAndEachOther) {
  const auto beyond_libc = [](const std::string& library) {
    return without(dynamic_entries(library, "NEEDED"), {"libc.so.6", "ld-linux-x86-64.so.2"});
  };
  EXPECT_THAT(beyond_libc(preload), IsEmpty());
  EXPECT_THAT(beyond_libc(blas), ElementsAre("liblapack.so.3"));
  EXPECT_THAT(beyond_libc(lapack), ElementsAre("libblas.so.3"));
}

TEST(Fronts, DropInsExportAllThatDebiansFilesDo) {
  for (const Host& host : {reference_host(), openblas_host()}) {
    ASSERT_THAT(exports_of(host.blas), Contains("dgemm_"));
    EXPECT_THAT(without(exports_of(host.blas), exports_of(blas)), IsEmpty()) << host.blas;
    ASSERT_THAT(exports_of(host.lapack), Contains("dgetrf_"));
    EXPECT_THAT(without(exports_of(host.lapack), exports_of(lapack)), IsEmpty()) << host.lapack;
  }
}

TEST(Fronts, ExportNothingButTheApi) {
  Names known;
  for (const Host& host : {reference_host(), openblas_host()}) {
    known.merge(exports_of(host.blas));
    known.merge(exports_of(host.lapack));
  }
  const auto is_own = AnyOf(StartsWith("shunt_"), HasSubstr("gemm_batch"));
  for (const std::string& library : {blas, lapack})
    EXPECT_THAT(without(exports_of(library), known),
                Each(AnyOf(is_own, StartsWith("openblas_"), StartsWith("goto_"))))
        << library;
  const auto is_sparse = testing::MatchesRegex(
      "(mkl|MKL)_(sparse_.*|SPARSE_.*|.*csr.*|.*CSR.*)|cs_.._(gaxpy|multiply)|cholmod_(l_)?s[ds]mult");
  for (const std::string& name : Names(known))
    known.insert({name + "64_", "scipy_" + name, "scipy_" + name + "64_"});
  EXPECT_THAT(without(exports_of(preload), known),
              Each(AnyOf(is_own, is_sparse, "SHUNT_RENAMED", "__asan_default_options")));
}

TEST(Fronts, PreloadServesTheCompilerPlugin) {
  const Names names = exports_of(preload);
  for (const char* name : {"shunt_loop_debt_ns", "shunt_loop_begin", "shunt_loop_step", "shunt_loop_end",
                           "shunt_loop_matmul", "shunt_region_begin", "shunt_probes_wanted", "shunt_probe"})
    EXPECT_TRUE(names.contains(name)) << name;
}

TEST(Fronts, PreloadHidesNoErrorHandlerAndTakesNoAuxiliary) {
  const Names names = exports_of(preload);
  for (const char* name : {"dgemm_", "cblas_dgemm", "dsyev_"}) EXPECT_TRUE(names.contains(name)) << name;
  for (const char* name : {"xerbla_", "cblas_xerbla", "xerbla_64_", "scipy_xerbla_", "lsame_", "dlartg_"}) {
    EXPECT_FALSE(names.contains(name)) << name;
  }
}

using Process = EachWay;
INSTANTIATE_EACH_WAY(Process);

TEST_P(Process, WithoutACallSeesNoOutputThreadOrFile) {
  const TempDir folder;
  const Environment bad_settings{{"SHUNT_LOG", "debug"}, {"SHUNT_THREADS", "many"}, {"HOME", folder.path()}};
  for (const std::string& report : {folder / "report.json", std::string("stderr")}) {
    const Outcome outcome = run_under(GetParam(),
                                      {.argv = steps("calls", "threads libraries"),
                                       .env = bad_settings | Environment{{"SHUNT_REPORT", report}},
                                       .directory = folder.path()},
                                      reference_host());
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.err, "");
    EXPECT_THAT(outcome.out, AllOf(StartsWith("1\n"), HasSubstr(built("lib/")), Not(HasSubstr("/private/"))));
    EXPECT_THAT(names_in(folder.path()), IsEmpty());
  }
}

TEST(Preload, AShellUnderThePreloadBehavesAsEver) {
  const Outcome outcome = run_under(
      Way::preloaded, {.argv = {"sh", "-c", "echo a | cat; exit 3"}, .env = {{"SHUNT_REPORT", "stderr"}}});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.out, "a\n");
  EXPECT_EQ(outcome.err, "");
}

// A later module may bring a newer library of one of these names, so none may be taken.
TEST(Preload, TheEngineTakesNoLibraryNameFromTheProgram) {
  const Recorded run =
      record(Way::preloaded, {.argv = steps("loader", "probe libraries"),
                              .env = splitting() | Environment{{"SHUNT_BACKENDS", "openblas"}}});
  EXPECT_EQ(run.report.calls(split_gemm), 1) << run.report;
  EXPECT_THAT(run.out, HasSubstr("libc.so.6"));
  for (const char* name : {"libstdc++", "libhwloc", "libtbb", "libunwind", "libgomp"}) {
    EXPECT_THAT(run.out, Not(HasSubstr(name)));
  }
}

using Backend = EachPolicy;
INSTANTIATE_EACH_POLICY(Backend, "openblas", "blis", "xsmm", "mkl");

TEST_P(Backend, StaysOutOfTheProgramsNamespace) {
  const Recorded run = record(
      way(),
      {.argv = steps("calls",
                     "gemm 256 256 256 2 gemm 4 4 4 2 throw owner _Unwind_RaiseException owner backtrace "
                     "owner blas_memory_alloc owner bli_init owner MKL_Get_Version owner "
                     "libxsmm_generator_gemm_kernel "
                     "owner hwloc_topology_init owner omp_get_num_threads libraries"),
       .env = settings()},
      reference_host());
  EXPECT_GE(run.report.calls({.backend = policy()}), 2) << run.report;
  std::vector<std::string> lines = lines_of(run.out);
  lines.resize(9);
  EXPECT_THAT(lines, ElementsAre("caught", HasSubstr("libgcc_s"), HasSubstr("libc.so"), "none", "none",
                                 "none", "none", "none", "none"));
  for (const char* name : {"libopenblas", "libblis", "libmkl", "libiomp", "libhwloc"}) {
    EXPECT_THAT(run.out, Not(HasSubstr(name)));
  }
}

}  // namespace
}  // namespace shunt::test
