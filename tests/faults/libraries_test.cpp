// Libraries that are damaged or closed, and an exit while they are in use.
#include <dlfcn.h>
#include <sys/stat.h>

#include "backends/library/private_space.hpp"
#include "backends/system/loader.hpp"
#include "tests/faults/hardship.hpp"

namespace shunt::test {
namespace {

class Damage : public EachWay {
 protected:
  // Calls `use` with each thing at `path` that is not the whole of `library`.
  static void for_each_damage(const std::string& library, const std::string& path,
                              const std::function<void()>& use) {
    const std::string whole = read_file(library);
    const auto attempt = [&](const std::string& what) {
      SCOPED_TRACE(path + " is " + what);
      use();
      std::filesystem::remove(path);
    };
    std::filesystem::remove(path);
    for (const size_t bytes : {size_t{0}, size_t{100}, size_t{4096}, whole.size() / 3}) {
      write_file(path, whole.substr(0, bytes));
      attempt("cut at " + std::to_string(bytes));
    }
    std::filesystem::create_directory(path);
    attempt("a folder");
    mkfifo(path.c_str(), 0600);
    attempt("a FIFO");
    std::filesystem::copy_file(fixture("libnoting_xerbla.so"), path);
    attempt("another library");
  }

  TempDir folder;
};
INSTANTIATE_EACH_WAY(Damage);

TEST_P(Damage, ToABackendLeavesItOutWithOneLine) {
  const std::string path = folder / "backend.so";
  for_each_damage(reference_host().blas, path, [&] {
    const Outcome outcome = run_every_call(
        GetParam(), "blas", {{"SHUNT_POLICY", "openblas"}, {"SHUNT_BACKENDS", "openblas=" + path}});
    EXPECT_TRUE(succeeded(outcome));
    EXPECT_THAT(lines_of(outcome.err), ElementsAre(AllOf(HasSubstr("left out"), HasSubstr(path))));
  });
}

TEST_P(Damage, ToTheKernelsThatABackendOpensLeavesItOut) {
  const std::string path = folder / "kernels.so";
  Environment env{{"SHUNT_POLICY", "mkl"},
                  {"SHUNT_BACKENDS", "mkl=" + fixture("libquitting_blas.so")},
                  {"KERNELS", path}};
  for_each_damage(reference_host().blas, path, [&] {
    if (env.erase("ABORTS") == 0) env["ABORTS"] = "1";
    const Outcome outcome = run_every_call(GetParam(), "blas", env);
    EXPECT_TRUE(succeeded(outcome));
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr("tries to end the process"));
  });
}

TEST_P(Damage, ToAnMklWithoutItsKernelsLeavesItOut) {
  if (mkl_root().empty()) GTEST_SKIP() << "MKLROOT names no MKL";
  for (const char* layer : {"libmkl_gf_lp64.so", "libmkl_sequential.so", "libmkl_core.so"}) {
    const std::filesystem::path file = mkl_library(layer);
    std::filesystem::create_symlink(file, folder / file.filename().string());
  }
  const Outcome outcome = run_every_call(
      GetParam(), "blas", {{"SHUNT_POLICY", "mkl"}, {"SHUNT_BACKENDS", "mkl=" + folder.path()}});
  EXPECT_TRUE(succeeded(outcome));
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("tries to end the process"));
}

// A preloaded program has its own host, so the setting is not read.
TEST_P(Damage, ToANamedHostLeavesTheSystems) {
  const std::string path = folder / "host.so";
  for_each_damage(reference_host().blas, path, [&] {
    EXPECT_TRUE(succeeded(run_every_call(GetParam(), "one", {{"SHUNT_HOST", path}})));
  });
}

TEST_P(Damage, ToALibraryThatIsFoundByNameLeavesItOut) {
  const std::string whole = read_file(reference_host().blas);
  for (const char* name : {"libhwloc.so.15", "libunwind.so.8", "libnamed_host.so"})
    write_file(folder / name, whole.substr(0, whole.size() / 3));
  const StoredFiles files;
  Environment env = environment_for(GetParam(), built("")) | files.settings() |
                    Environment{{"SHUNT_POLICY", "native"},
                                {"SHUNT_THREADS", "2"},
                                {"SHUNT_LOG", "info"},
                                {"SHUNT_HOST", "libnamed_host.so"}};
  env["LD_LIBRARY_PATH"].insert(0, folder.path() + (GetParam() == Way::drop_in ? ":" : ""));
  const Outcome outcome = run({.argv = steps("every_call", "everything"), .env = env});
  EXPECT_TRUE(succeeded(outcome));
  EXPECT_THAT(outcome.err, HasSubstr("libunwind.so.8: the file is cut short"));
}

TEST_P(Damage, ToShuntsOwnFilesLeavesTheHost) {
  namespace fs = std::filesystem;
  fs::create_directories(folder / "lib/shunt/private");
  for (const char* file : {"libshunt.so", "shunt/libblas.so.3", "shunt/liblapack.so.3"})
    fs::copy_file(built("lib/") + file, folder / "lib/" + file);
  for (const char* name : {"engine.so", "bridge.so"}) {
    const std::string own = built("lib/shunt/private/") + name, path = folder / "lib/shunt/private/" + name;
    for_each_damage(own, path, [&] {
      const Outcome outcome = run({.argv = steps("every_call", "blas"),
                                   .env = environment_for(GetParam(), folder.path()) | splitting()});
      EXPECT_TRUE(succeeded(outcome));
      EXPECT_THAT(lines_of(outcome.err), ElementsAre(HasSubstr(name)));
    });
    fs::copy_file(own, path);
  }
}

// Wherever a file is cut, it is either refused or has all that the loader maps.
TEST(CutLibraries, AreRefusedAtEveryLengthThatWouldFault) {
  const TempDir folder;
  const std::string path = folder / "cut.so", whole = read_file(fixture("libbare_log.so"));
  write_file(path, whole);
  size_t shortest = whole.size();
  for (size_t bytes = whole.size(); bytes-- > 0;) {
    std::filesystem::resize_file(path, bytes);
    if (problem_with_library(path.c_str()) == nullptr) shortest = bytes;
  }
  write_file(path, whole.substr(0, shortest));
  const Opened library = open_private({path});
  ASSERT_NE(library.handle, nullptr) << library.problem;
  EXPECT_DOUBLE_EQ(reinterpret_cast<double (*)(double)>(dlsym(library.handle, "bare_log"))(M_E), 1);
  write_file(folder / "shorter.so", whole.substr(0, shortest - 1));
  EXPECT_THAT(open_private({folder / "shorter.so"}).problem, HasSubstr("cut short"));
}

using Unloading = EachWay;
INSTANTIATE_EACH_WAY(Unloading);

TEST_P(Unloading, OfShuntAndItsHostHarmsNoThreadThatEndsLater) {
  const std::vector<std::string> libraries =
      GetParam() == Way::drop_in ? std::vector{built("lib/shunt/libblas.so.3")}
                                 : std::vector{built("lib/libshunt.so"), openblas_host().blas};
  for (const std::string policy : {"host", "openblas"}) {
    const Recorded run =
        record(Way::without_shunt, {.argv = steps("unloader", "", libraries),
                                    .env = splitting() | Environment{{"SHUNT_POLICY", policy}}});
    EXPECT_EQ(run.report.calls({.routine = "dgemm", .backend = policy}), 8) << run.report;
  }
}

class Exits : public EachPolicy {
 protected:
  // The first come while backends are being loaded.
  static void exit_after(std::initializer_list<int> delays_us) {
    for (const int delay_us : delays_us) {
      const StoredFiles files;
      EXPECT_TRUE(succeeded(
          run_every_call(way(), "crowd 4 " + std::to_string(delay_us), settings() | files.settings())))
          << delay_us;
      EXPECT_TRUE(files.are_whole()) << delay_us;
    }
  }
};
INSTANTIATE_EACH_POLICY(Exits, "auto", "native", "openblas", "blis", "mkl");

TEST_P(Exits, WhileOtherThreadsCallAreClean) { exit_after({2000, 15000, 50000}); }

TEST_P(Exits, RunNoConstructorAgainForAnotherThreadsFirstCall) {
  EXPECT_TRUE(succeeded(
      run_every_call(way(), "one", settings() | Environment{{"LD_PRELOAD", fixture("liblate_caller.so")}})));
}

using LongFaultsAtExit = Exits;
INSTANTIATE_EACH_POLICY(LongFaultsAtExit, "auto", "static", "native", "openblas", "blis", "mkl");

TEST_P(LongFaultsAtExit, WhileOtherThreadsCallAreClean) {
  for (int delay_us = 0; delay_us < 200'000; delay_us += delay_us / 16 + 100) exit_after({delay_us});
}

}  // namespace
}  // namespace shunt::test
