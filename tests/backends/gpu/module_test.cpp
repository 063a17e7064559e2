// LAPACK on the card, the offers, and how the module is found and opened.
#include <gmock/gmock.h>

#include <set>

#include "backends/gpu/cost.hpp"
#include "policy/choose/fixed_policy.hpp"
#include "tests/backends/gpu/on_double.hpp"
#include "tools/gpu_check/comparison.hpp"

namespace shunt::test {
namespace {

namespace fs = std::filesystem;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using tools::Comparison;

class GpuLapack : public OnDouble {
 protected:
  Comparison::Verdict judge(const Call& call, Comparison::Data data = Comparison::Data::ordinary) {
    if (!cpu) add_cpu_library();
    EXPECT_TRUE(cpu->load());
    const Comparison comparison(call, data, static_cast<SerialBackend&>(*cpu));
    Comparison::Verdict verdict = comparison.judge([&](const Call& each) { return run(each, "whole"); });
    EXPECT_EQ(verdict.fault, "") << call.routine->name << ' ' << call.m << ' ' << call.n;
    return verdict;
  }
};

TEST_F(GpuLapack, AgreesWithTheCpu) {
  start({.memory_bytes = 256 << 10});
  int routines_offered = 0;
  for (const Routine& routine : routines) {
    if (routine.operation->level != Level::lapack) continue;
    if (plans_for(*gpu, sized(flag_combinations(routine)[0], 8, 8, 8)).empty()) continue;
    ++routines_offered;
    for (const Call& flags : flag_combinations(routine)) {
      for (const auto [m, n, k] : {Shape{75, 41}, Shape{41, 75}, Shape{1, 1}}) {
        EXPECT_TRUE(judge(sized(flags, m, n, k)).done) << routine.name << ' ' << m;
      }
    }
  }
  EXPECT_EQ(routines_offered, 16);
}

TEST_F(GpuLapack, MovesLittleMoreThanTheTriangle) {
  start({.memory_bytes = 1 << 20});
  constexpr int64_t matrix_bytes = 256 * 256 * sizeof(double);
  EXPECT_TRUE(judge(shape("dpotrf", "L", 256, 0, 0)).done);
  EXPECT_LT(cuda->uploaded_bytes, matrix_bytes * 6 / 10);
  EXPECT_LT(cuda->downloaded_bytes, matrix_bytes * 6 / 10);
  cuda->downloaded_bytes = 0;
  EXPECT_TRUE(judge(shape("dsyevd", "NU", 256, 0, 0)).done);
  EXPECT_EQ(cuda->downloaded_bytes, 256 * sizeof(double) + sizeof(int));
}

TEST_F(GpuLapack, LeavesAFailedFactorisationToTheHost) {
  start();
  for (const bool hides_info : {false, true}) {
    cuda->hides_info = hides_info;
    for (const Call& call : {shape("spotrf", "U", 20, 0, 0), shape("zgetrf", "", 20, 20, 0)}) {
      EXPECT_FALSE(judge(call, Comparison::Data::singular).done);
    }
  }
  EXPECT_EQ(cuda->solves, 4);
}

TEST_F(GpuLapack, SendsNoNanOrInfinityToTheCard) {
  start();
  for (const double special : {NAN, -INFINITY}) {
    std::array<double, 4> a{2, special, 0, 2};
    LapackArguments more;
    Call call = shape("dsyevd", "VL", 2, 0, 0);
    call.a = {a.data(), 2};
    call.lapack = &more;
    EXPECT_FALSE(run(call, "whole"));
  }
  EXPECT_EQ(cuda->uploaded_bytes, 0);
}

TEST_F(GpuLapack, LeavesWhatDoesNotFitToTheHost) {
  start(cramped);
  EXPECT_FALSE(judge(shape("dgetrf", "", 100, 100, 0)).done);
  EXPECT_FALSE(judge(shape("dgetrf", "", 85, 85, 0)).done) << "the matrix fits, but not with its workspace";
  EXPECT_EQ(cuda->solves, 0);
  EXPECT_TRUE(judge(shape("dgetrf", "", 50, 50, 0)).done);
}

TEST_F(GpuLapack, WithoutCusolverLevel3StillWorks) {
  const TempDir folder;
  link_all_but("libcusolver", folder);
  gpu = make_backend({"cublas", folder.path()});
  ASSERT_TRUE(gpu->load());
  EXPECT_FALSE(judge(shape("dpotrf", "L", 8, 0, 0)).done);
  Problem problem(shape("dgemm", "NN", 8, 8, 8), {});
  EXPECT_TRUE(completes(problem));
}

class GpuModule : public OnDouble {
 protected:
  double predicted_ns(const Call& call) {
    std::vector<Offer> offers;
    gpu->offer(call, 8, offers);
    return offers.at(0).demand.fixed_ns;
  }

  static std::set<std::string> exports_of(const std::string& library) {
    const Outcome listed =
        test::run({.argv = {"nm", "-D", "--defined-only", "--format=just-symbols", library}});
    EXPECT_EQ(listed.status, 0) << listed;
    std::set<std::string> names;
    for (const std::string& line : lines_of(listed.out)) names.insert(line.substr(0, line.find('@')));
    return names;
  }
};

TEST_F(GpuModule, OffersWithoutTouchingCuda) {
  gpu = unloaded();
  EXPECT_THAT(plans_for(*gpu, shape("dgemv", "N", 9000, 9000, 0)), ElementsAre());
  EXPECT_THAT(plans_for(*gpu, shape("dgesv", "", 9000, 0, 1)), ElementsAre());
  EXPECT_GT(predicted_ns(shape("dgemm", "NN", 9000, 9000, 9000)),
            predicted_ns(shape("dgemm", "NN", 900, 900, 900)));
  EXPECT_EQ(cuda->calls, 0);
}

TEST_F(GpuModule, ExpectsLessOfACardWithSlowDoubles) {
  const Call doubles = shape("dgemm", "NN", 9000, 9000, 9000),
             singles = shape("sgemm", "NN", 9000, 9000, 9000);
  cuda->fp64_ratio = 64;
  gpu = unloaded();
  const double doubles_ns = predicted_ns(doubles), singles_ns = predicted_ns(singles);
  ASSERT_TRUE(gpu->load());
  EXPECT_GT(predicted_ns(doubles), 10 * doubles_ns);
  EXPECT_NEAR(predicted_ns(singles), singles_ns, singles_ns / 100);
}

TEST(GpuCost, MatchesTheDataSheetOfAnA100) {
  const gpu::Rates rates = gpu::rates_of({.major = 8,
                                          .minor = 0,
                                          .multiprocessors = 108,
                                          .clock_khz = 1'410'000,
                                          .memory_clock_khz = 1'215'000,
                                          .memory_bus_bits = 5120,
                                          .single_to_double = 2});
  EXPECT_NEAR(rates.single_flops_per_ns, 19'500, 50);
  EXPECT_NEAR(rates.double_flops_per_ns, 19'500, 50);
  EXPECT_NEAR(rates.memory_bytes_per_ns, 1555, 1);
}

Settings settings_with(const std::vector<NamedBackend>& backends) {
  Settings settings;
  settings.backends = backends;
  settings.cache.emplace();
  return settings;
}

const Plan* static_choice(Adviser& adviser, const ShapeClass& shape, const Situation& situation) {
  return StaticPolicy(adviser).decide(shape, situation)->settled(0);
}

TEST_F(GpuModule, StaticNeverTakesTheHybridPlan) {
  cuda->fp64_ratio = 64;
  Adviser adviser(settings_with({{"openblas", ""}, {"cublas", double_folder()}}));
  ASSERT_TRUE(adviser.roster().forced("cublas")->load());
  const ShapeClass large(shape("dgemm", "NN", 8000, 8000, 8000));
  ASSERT_STREQ(adviser.rank(large, {.threads = 8}).front().plan.algorithm, "hybrid");
  EXPECT_STRNE(static_choice(adviser, large, {.threads = 8})->algorithm, "hybrid");
}

TEST_F(GpuModule, StaticGoesByTheCardItselfFromTheFirstCall) {
  const auto first_choice = [&](int64_t fp64_ratio) {
    cuda->fp64_ratio = fp64_ratio;
    Adviser adviser(settings_with({{"cublas", double_folder()}}));
    const ShapeClass large(shape("dgemm", "NN", 16000, 16000, 16000));
    return std::string(static_choice(adviser, large, {.host_threads = 64, .threads = 64})->algorithm);
  };
  EXPECT_EQ(first_choice(2), "tiles");
  EXPECT_EQ(first_choice(64), host_plan.algorithm);
}

TEST_F(GpuModule, StaticDoesNotStartCudaToGainMilliseconds) {
  Adviser adviser(settings_with({{"cublas", double_folder()}}));
  const Situation one_core{.host = Vendor::openblas};
  const ShapeClass modest(shape("dgemm", "NN", 700, 700, 700));
  const Ranking ranking = adviser.rank(modest, one_core);
  ASSERT_STREQ(ranking.front().plan.algorithm, "tiles");
  ASSERT_GT(ranking.back().expected_ns - ranking.front().expected_ns, 2e6);
  EXPECT_EQ(static_choice(adviser, modest, one_core), &host_plan);
  EXPECT_FALSE(adviser.roster().forced("cublas")->ready());
}

TEST_F(GpuModule, TakesAFolderALibraryInItOrAToolkit) {
  const TempDir root;
  fs::create_directory_symlink(double_folder(), root / "lib64");
  for (const std::string& place : {double_folder() + "/", double_folder() + "/libcuda.so.1", root.path()}) {
    EXPECT_TRUE(make_backend({"cublas", place})->load()) << place;
  }
}

TEST_F(GpuModule, TellsOfItsLibraryAndCardOnceLoaded) {
  EXPECT_EQ(unloaded()->origin().version, "");
  start();
  EXPECT_EQ(gpu->origin().version, "cuBLAS 7.8.9 on Test Double");
  EXPECT_EQ(fs::path(gpu->origin().path).parent_path(), double_folder());
}

TEST_F(GpuModule, NamesWhatIsMissing) {
  const TempDir folder;
  fs::create_symlink(double_folder() + "/libcuda.so.1", folder / "libcuda.so.1");
  const auto complaint = [](const std::string& place) {
    testing::internal::CaptureStderr();
    EXPECT_FALSE(make_backend({"cublas", place, true})->load());
    return lines_of(testing::internal::GetCapturedStderr());
  };
  EXPECT_THAT(complaint(folder / "absent"), ElementsAre(HasSubstr("absent: No such file")));
  EXPECT_THAT(complaint(folder.path()), ElementsAre(HasSubstr("has no libcublas.so")));
  cuda->cards = 0;
  EXPECT_THAT(complaint(double_folder()), ElementsAre(HasSubstr("no device")));
}

TEST_F(GpuModule, ExportsOneNameAndNeedsOnlyLibc) {
  const std::string module = built("lib/shunt/private/cublas.so");
  EXPECT_THAT(exports_of(module), ElementsAre(gpu::module_entry));
  EXPECT_THAT(lines_of(test::run({.argv = {"ldd", module}}).out),
              Each(testing::ContainsRegex("linux-vdso|ld-linux|libc\\.so|libm\\.so")));
  start();
  for (const char* name : {gpu::module_entry, "cuInit", "cublasDgemm_v2"})
    EXPECT_EQ(dlsym(RTLD_DEFAULT, name), nullptr);
}

// The module works on the double's functions alone, so it finds all that it needs in the real libraries too.
TEST_F(GpuModule, TheDoubleHasNoFunctionThatCudaLacks) {
  std::set<std::string> real;
  for (const char* name : {"stubs/libcuda.so", "libcublas.so", "libcusolver.so", "libcusparse.so"}) {
    const std::string path = std::string(SHUNT_TOOLKIT_LIBDIR) + name;
    if (!fs::exists(path)) GTEST_SKIP() << "there is no " << path;
    real.merge(exports_of(path));
  }
  int compared = 0;
  for (const std::string& name : exports_of(double_folder() + "/libcuda.so.1")) {
    if (!name.starts_with("cu") || name == "cuda_double") continue;
    EXPECT_TRUE(real.contains(name)) << name;
    ++compared;
  }
  EXPECT_GT(compared, 84);
}

}  // namespace
}  // namespace shunt::test
