// `shunt run`.
#include <csignal>
#include <filesystem>

#include "tests/tools/command/shunt_command.hpp"

namespace shunt::test {
namespace {

namespace fs = std::filesystem;

class ShuntRun : public ShuntCommand {
 protected:
  Words environment_under(const Words& flags, const Environment& env = {}) const {
    const Outcome outcome = shunt(Words{"run"} + flags + Words{"env"}, env);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return lines_of(outcome.out);
  }

  const Words five_calls{fixture("calls"), "gemm", "200", "200", "200", "5"};
};

TEST_F(ShuntRun, PassesOnTheChildsStatusStreamsAndSignal) {
  const Outcome outcome =
      shunt({"run", "--log=error", "--", "sh", "-c", "cat; echo $$ >&2; exit 42"}, {}, "input");
  EXPECT_EQ(outcome.status, 42);
  EXPECT_EQ(outcome.out, "input");
  EXPECT_EQ(outcome.err, std::to_string(outcome.pid) + "\n");
  EXPECT_EQ(shunt({"run", "sh", "-c", "kill -TERM $$"}).status, 128 + SIGTERM);
}

TEST_F(ShuntRun, LeavesTheProgramsArgumentsAlone) {
  const Words arguments{"--threads", "0", "--", "[a,b]", "++", "", "a b", "--help"};
  for (const Words& start :
       {Words{"run"}, {"run", "--"}, {"run", "--threads", "2"}, {"run", "--threads=2"}}) {
    EXPECT_EQ(lines_of(shunt(start + Words{"printf", "%s\\n"} + arguments).out), arguments);
  }
}

TEST_F(ShuntRun, HasAShellsStatusForAProgramThatCannotStart) {
  write_file(folder / "data", "");
  write_file(folder / "script", "#!/no/such/interpreter\n");
  fs::permissions(folder / "script", fs::perms::owner_all);
  expect_refusal({"run", "no-such-program"}, 127, "not in PATH");
  expect_refusal({"run", "./script"}, 127, "interpreter is missing");
  expect_refusal({"run", "./data"}, 126, "Permission denied");
}

TEST_F(ShuntRun, SetsAVariableForEachFlagWithAbsolutePaths) {
  write_file(folder / "mine.so", "");
  const std::string here = fs::canonical(folder.path());
  const Words flags{"--log",        "error",
                    "--policy",     "static,dgemm=blis",
                    "--backends",   "XSMM, blis=my libs/b.so",
                    "--host",       "mine.so:libblas.so.3",
                    "--threads",    "9",
                    "--threads",    "3",
                    "--report",     "r-%p.json",
                    "--gpu-memory", "1G",
                    "--gpu-math",   "tf32"};
  EXPECT_THAT(environment_under(flags, {{"SHUNT_THREADS", "7"}}),
              testing::IsSupersetOf(Words{"SHUNT_LOG=error", "SHUNT_POLICY=static,dgemm=blis",
                                          "SHUNT_BACKENDS=xsmm,blis=" + here + "/my libs/b.so",
                                          "SHUNT_HOST=" + here + "/mine.so:libblas.so.3", "SHUNT_THREADS=3",
                                          "SHUNT_REPORT=" + here + "/r-%p.json", "SHUNT_GPU_MEMORY=1G",
                                          "SHUNT_GPU_MATH=tf32"}));
}

TEST_F(ShuntRun, PrintsATableUnlessToldOtherwise) {
  const Outcome outcome = shunt(Words{"run"} + five_calls);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(lines_of(outcome.err), Contains(StartsWith("dgemm")));
  EXPECT_EQ(shunt(Words{"run", "--report", ""} + five_calls).err, "");
  EXPECT_EQ(shunt(Words{"run"} + five_calls, {{"SHUNT_REPORT", "a.json"}}).err, "");
  EXPECT_EQ(read_report(folder / "a.json").calls(), 5);
}

TEST_F(ShuntRun, FlagsReachTheCallsOfAChildInAnotherFolder) {
  const Words flags{"run", "--policy", "blis", "--threads", "2", "--report", "my report.json"};
  const Outcome outcome = shunt(flags + Words{"sh", "-c", "cd / && \"$@\"", "sh"} + five_calls);
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(read_report(folder / "my report.json").calls({.backend = "blis", .least_threads = 2}), 5);
}

TEST_F(ShuntRun, OnlyWarnsAboutABadInheritedSetting) {
  const Outcome outcome = shunt(Words{"run"} + five_calls, {{"SHUNT_THREADS", "many"}});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("SHUNT_THREADS"), HasSubstr("dgemm")));
}

TEST_F(ShuntRun, GoesAfterOtherPreloadsButBeforeABlasAndOnlyOnce) {
  const std::string blas = reference_host().blas;
  const std::string expected = "LD_PRELOAD=libm.so.6:" + built("lib/libshunt.so") + ":" + blas;
  const Environment env{{"LD_PRELOAD", "libm.so.6 " + blas}};
  EXPECT_THAT(environment_under({}, env), Contains(expected));
  EXPECT_THAT(environment_under({program, "run"}, env), Contains(expected));
}

TEST_F(ShuntRun, WorksFromAnInstallationWithAnyName) {
  for (const char* name : {"my tools", "a:b $5"}) {
    const std::string prefix = folder / name;
    fs::create_directory(prefix);
    ASSERT_EQ(run({.argv = {"cp", "-a", built("bin"), built("lib"), prefix}}).status, 0);
    program = prefix + "/bin/shunt";
    const Outcome outcome =
        shunt(Words{"run", "--policy", "blis", "--report", prefix + "/a.json"} + five_calls,
              {{"TMPDIR", folder.path()}});
    EXPECT_EQ(outcome.err, "");
    EXPECT_EQ(read_report(prefix + "/a.json").calls({.backend = "blis"}), 5) << name;
  }
}

TEST_F(ShuntRun, NamesAMissingLibrary) {
  fs::create_directory(folder / "bin");
  fs::copy_file(program, folder / "bin/shunt");
  program = folder / "bin/shunt";
  expect_refusal({"run", "true"}, 1, "lib/libshunt.so is missing");
}

}  // namespace
}  // namespace shunt::test
