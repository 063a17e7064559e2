// The bundle, unpacked somewhere else, and gpu-check.
#include "tests/backends/gpu/on_double.hpp"
#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

class Bundle : public testing::Test {
 protected:
  void SetUp() override {
    const std::string tarball = built("shunt-" SHUNT_VERSION ".tar.gz");
    if (!std::filesystem::exists(tarball))
      GTEST_SKIP() << "no bundle was made, since patchelf is not installed";
    EXPECT_LT(std::filesystem::file_size(tarball), 50'000'000);
    std::filesystem::create_directory(folder_ / "a place");
    ASSERT_EQ(run({.argv = {"tar", "-xf", tarball, "-C", folder_ / "a place"}}).status, 0);
  }

  std::string in_bundle(const std::string& path) const {
    return folder_ / "a place/shunt-" SHUNT_VERSION "/" + path;
  }

 private:
  TempDir folder_;
};

TEST_F(Bundle, NeedsOnlyGlibcAndLibgccFromTheSystem) {
  int binaries = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(in_bundle(""))) {
    if (!entry.is_regular_file() || !read_file(entry).starts_with("\177ELF")) continue;
    ++binaries;
    EXPECT_THAT(
        lines_of(run({.argv = {"ldd", entry.path()}}).out),
        Each(AnyOf(HasSubstr("a place"), testing::ContainsRegex("linux-vdso|ld-linux|lib(c|m|gcc_s)\\.so"))))
        << entry;
  }
  EXPECT_GT(binaries, 10);
}

// The first product is long enough for the pool to read the topology.
TEST_F(Bundle, RunsAProgramOnItsOwnOpenBlasAndHwloc) {
  const Outcome outcome = run({.argv = {in_bundle("bin/shunt"),
                                        "run",
                                        "--policy",
                                        "openblas",
                                        "--threads",
                                        "2",
                                        "--backends",
                                        "openblas=" + in_bundle("lib/shunt/bundled"),
                                        fixture("calls"),
                                        "bits",
                                        "1700",
                                        "1700",
                                        "1700",
                                        "1",
                                        "gemm",
                                        "256",
                                        "256",
                                        "256",
                                        "2",
                                        "maps"}});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("bundled/libopenblas.so.0"), HasSubstr("bundled/libhwloc.so.15")));
}

TEST_F(Bundle, NamesCallSitesByItsOwnLibunwindAndLibdw) {
  const TempDir scratch;
  const Outcome outcome = run({.argv = {in_bundle("bin/shunt"), "run", "--report", scratch / "run.json",
                                        fixture("calls"), "gemm", "256", "256", "256", "20", "maps"}});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("bundled/libunwind.so.8"), Not(HasSubstr("/liblzma.so"))));
  const Outcome report = run({.argv = {in_bundle("bin/shunt"), "report", scratch / "run.json"}});
  EXPECT_THAT(report.out, HasSubstr("Product::check")) << report;
}

TEST_F(Bundle, GpuCheckChecksAndRaces) {
  SKIP_WITHOUT_TOOLKIT();
  const Outcome outcome =
      run({.argv = {in_bundle("bin/gpu-check"), "--cuda", double_folder(), "--size=40", "--largest=128",
                    "--turn-ms=1", "--blas", in_bundle("lib/shunt/bundled")}});
  EXPECT_EQ(outcome.status, 0) << outcome;
  const auto lines = lines_of(outcome.out);
  EXPECT_THAT(lines, Contains(testing::EndsWith(" ok")).Times(30 + 16 + 4));
  EXPECT_THAT(lines, Contains(testing::MatchesRegex("(banded|scattered)( +[0-9.]+){10}")).Times(6));
  // The double has no NVBLAS.
  EXPECT_THAT(
      lines,
      Contains(testing::MatchesRegex(" +(64|128)( +[0-9.]+){2} +- +-( +[0-9.]+){4}  [a-z].*")).Times(2));
  EXPECT_THAT(lines, Contains(StartsWith("NVBLAS did not finish")));
}

TEST(GpuCheck, FailsOnAWrongResultALostCardOrNone) {
  SKIP_WITHOUT_TOOLKIT();
  const auto output_with = [](const Environment& env, const char* part, const char* kind = "--no-sparse") {
    const Outcome outcome = run({.argv = {built("bin/gpu-check"), "--cuda", double_folder(), "--size=16",
                                          "--largest=64", "--turn-ms=1", part, kind},
                                 .env = env});
    EXPECT_EQ(outcome.status, 1) << outcome;
    return lines_of(outcome.out + outcome.err);
  };
  EXPECT_THAT(
      output_with({{"CUDA_DOUBLE_MISCOMPUTES", "1"}}, "--no-race"),
      AllOf(Contains(testing::EndsWith("WRONG")).Times(4), Contains(testing::MatchesRegex("dsymm .*WRONG"))));
  EXPECT_THAT(output_with({{"CUDA_DOUBLE_LOSE_AT", "300"}}, "--no-race"),
              Contains(HasSubstr("the card was lost")));
  EXPECT_THAT(output_with({{"CUDA_DOUBLE_CARDS", "0"}}, "--no-race"),
              Contains(HasSubstr("nothing was checked")));
  EXPECT_THAT(output_with({{"CUDA_DOUBLE_CARDS", "0"}}, "--no-check"),
              Contains(HasSubstr("calls ran on the CPU")));
  EXPECT_THAT(output_with({{"CUDA_DOUBLE_MISCOMPUTES", "1"}}, "--no-race", "--no-dense"),
              Contains(testing::MatchesRegex("[sdcz]csr .*WRONG")).Times(4));
  EXPECT_THAT(output_with({{"CUDA_DOUBLE_LOSE_AT", "300"}}, "--no-race", "--no-dense"),
              Contains(HasSubstr("the card was lost")));
  EXPECT_THAT(output_with({{"CUDA_DOUBLE_MISCOMPUTES", "1"}}, "--no-check", "--no-dense"),
              Contains(HasSubstr("Y is wrong")));
}

// Without a card, NVBLAS passes every call to the library that its settings name.
TEST(GpuCheck, GivesTheRealNvblasItsSettings) {
  SKIP_WITHOUT_TOOLKIT();
  if (!std::filesystem::exists(SHUNT_TOOLKIT_LIBDIR "libnvblas.so"))
    GTEST_SKIP() << "the toolkit has no NVBLAS";
  const Outcome outcome =
      run({.argv = {built("bin/gpu-check"), "--no-check", "--no-sparse", "--largest=64", "--turn-ms=1"}});
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("NVBLAS-pin"), Not(testing::ContainsRegex("NVBLAS(-pin)? did not finish"))))
      << outcome;
}

TEST(GpuCheck, HasAnExampleAndAVersion) {
  SKIP_WITHOUT_TOOLKIT();
  EXPECT_THAT(run({.argv = {built("bin/gpu-check"), "--help"}}).out, HasSubstr("Example:\n  gpu-check "));
  EXPECT_EQ(run({.argv = {built("bin/gpu-check"), "--version"}}).out, "gpu-check " SHUNT_VERSION "\n");
}

TEST(GpuCheck, RefusesBadUsage) {
  SKIP_WITHOUT_TOOLKIT();
  for (const char* argument : {"--size=1e3", "--largest=99999999999", "--cuda=/absent", "--fast", "now"}) {
    const Outcome outcome = run({.argv = {built("bin/gpu-check"), argument}});
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(std::string(argument).substr(0, 6)));
  }
}

}  // namespace
}  // namespace shunt::test
