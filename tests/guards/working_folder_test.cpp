// Nothing is loaded from the working folder, or written there, unless a setting says so.
#include "tests/guards/decoys.hpp"

namespace shunt::test {
namespace {

namespace fs = std::filesystem;

class WorkingFolder : public EachWay {
 protected:
  void SetUp() override { plant_decoys(planted); }

  TempDir folder;
  const std::string planted = folder / "planted";
};
INSTANTIATE_EACH_WAY(WorkingFolder);

// The program starts elsewhere, or the loader would take its own libraries from there.
TEST_P(WorkingFolder, GivesNoLibraryThroughAnEmptyOrRelativeVariable) {
  const size_t entries = names_in(planted).size();
  for (const std::string value : {"", "."}) {
    Environment env{{"SHUNT_POLICY", "auto,dgemm=openblas,ddot=mkl,daxpy=blis"}, {"SHUNT_THREADS", "2"}};
    for (const char* name : {"MKLROOT", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH", "XDG_CACHE_HOME", "HOME"})
      env[name] = value;
    env["LD_LIBRARY_PATH"] =
        (GetParam() == Way::drop_in ? built("lib/shunt") : folder.path()) + ":" + value + ":lib";
    const Recorded run =
        record(GetParam(), {.argv = steps("calls", "chdir planted gemm 300 300 300 2 vectors solve 700 maps"),
                            .env = env,
                            .directory = folder.path()});
    EXPECT_THAT(run.err, Not(HasSubstr("decoy")));
    EXPECT_THAT(run.out, AllOf(HasSubstr("/libunwind.so.8"), Not(HasSubstr(planted))));
    EXPECT_EQ(run.report.calls({.routine = "dgemm", .backend = "openblas", .nested = false}), 2)
        << run.report;
    EXPECT_EQ(names_in(planted).size(), entries);
  }
}

TEST_P(WorkingFolder, OfTheFirstCallHoldsForRelativeSettings) {
  fs::create_directory(folder / "lib");
  fs::create_symlink(system_library("blis-serial/libblis.so.4"), folder / "lib/libblis.so.4");
  const Recorded run =
      record(GetParam(), {.argv = steps("calls", "vectors chdir planted gemm 50 50 50 1"),
                          .env = {{"SHUNT_POLICY", "host,dgemm=blis"}, {"SHUNT_BACKENDS", "blis=lib"}},
                          .directory = folder.path()});
  EXPECT_EQ(run.err, "");
  EXPECT_EQ(run.report.calls({.backend = "blis"}), 1) << run.report;
}

TEST_P(WorkingFolder, GivesALibraryThatASettingNames) {
  const Recorded run =
      record(GetParam(), {.argv = steps("calls", "gemm 50 50 50 1"),
                          .env = {{"SHUNT_POLICY", "blis"}, {"SHUNT_BACKENDS", "blis=planted"}},
                          .directory = folder.path()});
  EXPECT_THAT(run.err, StartsWith("decoy"));
}

TEST(RunPaths, OfAllThatIsBuiltStartAtTheFileItself) {
  const Outcome listing = run({.argv = {"find", built("bin"), built("lib"), "-type", "f", "-perm", "-u+x",
                                        "-exec", "objdump", "--private-headers", "{}", "+"}});
  std::vector<std::string> paths;
  for (const std::string& line : lines_of(listing.out)) {
    if (line.starts_with("  RUNPATH ") || line.starts_with("  RPATH "))
      paths.push_back(line.substr(line.rfind(' ') + 1));
  }
  EXPECT_THAT(paths, AllOf(Not(IsEmpty()), Each(testing::MatchesRegex("(\\$ORIGIN|/)[^:]*"))));
}

TEST(Doctor, NotesASearchPathThatLeadsToTheWorkingFolder) {
  const auto sheet = [](const char* path) {
    return run({.argv = {built("bin/shunt"), "doctor", "--backends", "xsmm"},
                .env = {{"LD_LIBRARY_PATH", path}}})
        .out;
  };
  EXPECT_THAT(sheet("/opt/lib:"), HasSubstr("LD_LIBRARY_PATH has an empty"));
  EXPECT_THAT(sheet("/opt/lib:/srv/lib"),
              AllOf(HasSubstr("Backends"), Not(HasSubstr("LD_LIBRARY_PATH has"))));
}

}  // namespace
}  // namespace shunt::test
