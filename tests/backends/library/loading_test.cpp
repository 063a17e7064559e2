// Finding, probing and loading libraries, and leaving out those that cannot serve.
#include <dlfcn.h>
#include <gmock/gmock.h>

#include <cmath>
#include <complex>
#include <filesystem>
#include <thread>

#include "backends/library/private_space.hpp"
#include "backends/library/probe.hpp"
#include "backends/library/vendor.hpp"
#include "backends/routine/table.hpp"
#include "tests/backends/oracle/each_library.hpp"
#include "tests/backends/oracle/problem.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace shunt::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

SymbolLookup only(const std::string& name, const std::string& library) {
  void* handle = dlopen(system_library(library).c_str(), RTLD_NOW);
  EXPECT_NE(handle, nullptr) << dlerror();
  return [=](const char* wanted) { return wanted == name ? dlsym(handle, wanted) : nullptr; };
}

TEST(Probes, FindTheIntegerWidthFromAnyOneRoutine) {
  for (const char* name : {"idamax_", "ddot_", "ilaver_", "cblas_idamax"}) {
    SCOPED_TRACE(name);
    EXPECT_EQ(probe_integer_width(only(name, "openblas-pthread/libopenblas.so.0")), IntegerWidth::bits32);
    EXPECT_EQ(probe_integer_width(only(name, "openblas64-pthread/libopenblas64.so.0")), IntegerWidth::bits64);
  }
  for (const char* name : {"idamax_", "ddot_"}) {
    SCOPED_TRACE(name);
    EXPECT_EQ(probe_integer_width(only(name, "blas/libblas.so.3")), IntegerWidth::bits32);
    EXPECT_EQ(probe_integer_width(only(name, "blis-serial/libblis.so.4")), IntegerWidth::bits32);
    EXPECT_EQ(probe_integer_width(only(name, "blas64/libblas64.so.3")), IntegerWidth::bits64);
  }
  EXPECT_EQ(probe_integer_width(only("dgemm_", "blas/libblas.so.3")), IntegerWidth::unknown);
}

template <class T>
void intel_dot(std::complex<T>* result, const int* n) {
  *result = static_cast<T>(*n);
}

TEST(Probes, FindAHiddenResultArgument) {
  EXPECT_TRUE(probe_hidden_result(reinterpret_cast<void*>(&intel_dot<double>)));
  EXPECT_TRUE(probe_hidden_result(reinterpret_cast<void*>(&intel_dot<float>)));
  for (const char* library :
       {"blas/libblas.so.3", "blas64/libblas64.so.3", "openblas-pthread/libopenblas.so.0"}) {
    for (const char* name : {"cdotu_", "zdotc_"})
      EXPECT_FALSE(probe_hidden_result(only(name, library)(name))) << name;
  }
}

// What is said on stderr about a library that must be left out.
std::string refusal_of(const std::string& path, bool wanted = true) {
  testing::internal::CaptureStderr();
  const auto backend = make_backend({"openblas", path, wanted});
  const bool loaded = backend->load() || backend->load();
  std::string said = testing::internal::GetCapturedStderr();
  EXPECT_FALSE(loaded) << path;
  EXPECT_TRUE(backend->left_out()) << path;
  return said;
}

TEST(BrokenLibraries, AreLeftOutWithOneLineThatSaysWhy) {
  const TempDir folder;
  const std::string whole = read_file(reference_host().blas);
  write_file(folder / "cut.so", whole.substr(0, whole.size() / 2));
  write_file(folder / "empty.so", "");
  write_file(folder / "script.so",
             "/* GNU ld script */ GROUP ( libopenblas.so.0 ) /* and more than a header of it */");
  write_file(folder / "foreign.so", std::string(whole).replace(18, 1, "\xb7"));
  const std::pair<std::string, const char*> cases[] = {
      {folder / "missing.so", "No such file"},
      {folder.path(), "has no libopenblas.so"},
      {folder / "cut.so", "cut short"},
      {folder / "empty.so", "not a shared library"},
      {folder / "script.so", "not a shared library"},
      {folder / "foreign.so", "another processor"},
      {fixture("libnoting_xerbla.so"), "not a BLAS"},
      {fixture("libidle_dgemm.so"), "wrong result"},
      {system_library("blas64/libblas64.so.3"), "64-bit integers"},
      {system_library("openblas64-pthread/libopenblas64.so.0"), "64-bit integers"},
  };
  for (const auto& [path, cause] : cases) {
    const std::string file = std::filesystem::weakly_canonical(path);
    EXPECT_THAT(lines_of(refusal_of(path)),
                ElementsAre(AllOf(HasSubstr("openblas is left out"), HasSubstr(file), HasSubstr(cause))));
  }
  EXPECT_TRUE(make_backend({"openblas", {}, true})->load());
}

TEST(BrokenLibraries, AreLeftOutSilentlyUnlessWanted) {
  EXPECT_EQ(refusal_of("/no/such/library.so", false), "");
}

TEST(LibraryFiles, OfMklAreItsSequentialLayersHoweverItIsNamed) {
  const TempDir root;
  for (const char* layer : {"rt.so.2", "gf_lp64.so.2", "sequential.so.2", "core.so.2"}) {
    write_file(root / "lib/libmkl_" + layer, read_file(fixture("libidle_dgemm.so")));
  }
  setenv("MKLROOT", (" " + std::string(root.path()) + ",\r").c_str(), 1);
  for (const std::string& path : {std::string(), root.path(), root / "lib", root / "lib/libmkl_rt.so.2"}) {
    EXPECT_THAT(find_library_files(Vendor::mkl, path).paths,
                ElementsAre(EndsWith("gf_lp64.so.2"), EndsWith("sequential.so.2"), EndsWith("core.so.2")));
  }
  std::filesystem::remove(root / "lib/libmkl_core.so.2");
  EXPECT_THAT(find_library_files(Vendor::mkl, root.path()).problem, HasSubstr("has no libmkl_core.so"));
}

// MKL does so. A symbol that is missing at its first call would end the program.
TEST(PrivateSpace, HasLibmForALibraryThatDoesNotNameIt) {
  const Opened library = open_private({fixture("libbare_log.so")});
  ASSERT_NE(library.handle, nullptr) << library.problem;
  EXPECT_DOUBLE_EQ(reinterpret_cast<double (*)(double)>(dlsym(library.handle, "bare_log"))(M_E), 1);
}

Call square_gemm(int64_t size) {
  return sized(flag_combinations(*find_routine("dgemm"))[0], size, size, size);
}

using PrivateCopy = EachLibrary;
INSTANTIATE_EACH_LIBRARY(PrivateCopy);

TEST_P(PrivateCopy, StartsNoThreadAndShowsNoSymbol) {
  const Plan whole = plans_for(*backend, square_gemm(200), {1}).at(0);
  EXPECT_TRUE(Problem(square_gemm(200), {}).check([&](const Call& call) { return run_plan(whole, call); }));
  EXPECT_EQ(thread_count(), 1);
  EXPECT_EQ(dlsym(RTLD_DEFAULT, "dgemm_"), nullptr);
}

// Debian's serial build has no locks, and gives concurrent callers wrong results.
TEST(OpenblasBuilds, ServeConcurrentCallersOfEveryPlan) {
  setenv("OMP_NUM_THREADS", "4", 1);
  for (const char* build : {"openblas-serial", "openblas-openmp", "openblas-pthread"}) {
    const auto backend = make_backend({"openblas", system_library(build), true});
    ASSERT_TRUE(backend->load()) << build;
    constexpr int64_t size = 104;
    const std::vector<Plan> plans = plans_for(*backend, square_gemm(size), {2});
    std::atomic<int> wrong{0};
    const auto multiply = [&](double value) {
      std::vector<double> a(size * size, value), c(size * size);
      const std::vector<double> expected(size * size, size * value * value);
      const double one = 1, zero = 0;
      Call call = square_gemm(size);
      call.alpha = &one;
      call.beta = &zero;
      call.a = call.b = {a.data(), size};
      call.c = {c.data(), size};
      for (size_t i = 0; i < 200; ++i)
        wrong += run_plan(plans[i % plans.size()], call) && c == expected ? 0 : 1;
    };
    std::vector<std::jthread> callers;
    for (int i = 1; i <= 4; ++i) callers.emplace_back(multiply, i);
    callers.clear();
    EXPECT_EQ(wrong, 0) << build;
  }
}

}  // namespace
}  // namespace shunt::test
