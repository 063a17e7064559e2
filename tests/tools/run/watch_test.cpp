// The line of `shunt run` for a run without calls, and that its watcher disturbs nothing.
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "tests/tools/command/small_programs.hpp"

namespace shunt::test {
namespace {

using testing::IsEmpty;

class RunWithoutCalls : public WithSmallPrograms {
 protected:
  // As a caller has it who reads stderr from a pipe to its end. It comes back as `out`.
  Outcome piped(const Words& arguments, const Words& launcher = {}) const {
    const Words shell{"bash", "-o", "pipefail", "-c", "exec 3>&2 2>&-; \"$@\" 2>&1 >&3 3>&- | cat", "bash"};
    return run({.argv = shell + launcher + Words{program, "run", "--cache=off"} + arguments,
                .directory = folder.path(),
                .timeout_s = 20});
  }

  void expect_line(const Words& arguments, const std::string& cause, int status = 0) const {
    SCOPED_TRACE(testing::PrintToString(arguments));
    const Outcome outcome = piped(arguments);
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_THAT(lines_of(outcome.out), ElementsAre(AllOf(StartsWith("shunt: nothing "), HasSubstr(cause))));
  }

  void expect_no_line(const Words& arguments) const {
    const Outcome outcome = piped(Words{"--report="} + arguments);
    EXPECT_FALSE(outcome.timed_out);
    EXPECT_THAT(outcome.out, Not(HasSubstr("shunt"))) << testing::PrintToString(arguments);
  }
};

TEST_F(RunWithoutCalls, SaysSoOnceHoweverItEnds) {
  expect_line({"/bin/true"}, "`shunt doctor /bin/true`");
  expect_line({"--report", "r.json", "false"}, "`shunt doctor false`", 1);
  expect_line({"sh", "-c", "true"}, "no BLAS or LAPACK call");
  expect_line({"bash", "-c", "/bin/true; (/bin/true); exit 3"}, "no BLAS or LAPACK call", 3);
  expect_line({"sh", "-c", "kill -KILL $$"}, "no BLAS or LAPACK call", 128 + SIGKILL);
  expect_line({"sh", "-c", "sleep 0.1 &"}, "no BLAS or LAPACK call");
  expect_line({program, "run", "true"}, "`shunt doctor true`");
  expect_line({write_executable("it's; a script", "true\n")}, "it'\\''s; a script'`");
  EXPECT_FALSE(std::filesystem::exists(folder / "r.json"));
}

TEST_F(RunWithoutCalls, SaysSoBeforeANormalExitIsOver) {
  const Outcome outcome =
      run({.argv = {"bash", "-c", "for i in {1..20}; do \"$0\" run true; echo next >&2; done", program}});
  const Words lines = lines_of(outcome.err);
  ASSERT_EQ(lines.size(), 40);
  for (size_t i = 0; i < lines.size(); ++i)
    EXPECT_THAT(lines[i], StartsWith(i % 2 == 0 ? "shunt: nothing" : "next"));
}

TEST_F(RunWithoutCalls, NamesAStaticBlasOrProgram) {
  expect_line({build("own", static_blas)}, "has its BLAS linked statically");
  expect_line({build("whole", Words{"-static", "-s"} + static_blas)}, "is linked statically, with its BLAS");
  expect_line({build("plain", {"-static"}, "int main() { return 7; }")}, "plain is linked statically (", 7);
}

TEST_F(RunWithoutCalls, NamesASetgidProgram) {
  const std::string path = build("raised", shared_blas);
  if (chown(path.c_str(), -1, getgid() + 1) != 0)
    GTEST_SKIP() << "only root can give a file to another group";
  chmod(path.c_str(), S_ISGID | 0755);
  // Where the mount or the process forbids the change of group, the preload holds.
  const bool is_intercepted =
      run_under(Way::preloaded, {.argv = {path}, .env = {{"SHUNT_REPORT", "stderr"}}}).err.find("dgemm") !=
      std::string::npos;
  EXPECT_EQ(piped({path}).out.find("is setgid") == std::string::npos, is_intercepted);
  EXPECT_EQ(shunt({"doctor", path}).status, is_intercepted ? 0 : 1);
}

TEST_F(RunWithoutCalls, IsNotSaidOnceAnyProcessHasCalled) {
  const std::string caller = build("caller", shared_blas);
  for (const char* ending : {"return", "_exit", "kill", "clearenv"}) {
    expect_no_line({caller, ending});
    expect_no_line({"sh", "-c", "\"$0\" $1; true", caller, ending});
  }
  expect_no_line({"bash", "-c", "(sleep 0.2; \"$0\") &", caller});
  for (int i = 0; i < 10; ++i) expect_no_line({"sh", "-c", "env env \"$0\" &", caller});
  expect_no_line({"sh", "-c", "\"$0\" run --report= \"$1\"; true", program, caller});
  expect_no_line(
      {build("launcher", {"-static"}, "int system(); int main() { return system(\"./caller\"); }")});
}

TEST_F(RunWithoutCalls, IsNotSaidUnderLogErrorOrAPlainPreloadOrIfNothingStarted) {
  expect_no_line({"--log", "error", "true"});
  EXPECT_THAT(lines_of(piped({"true"}, {"env", "SHUNT_LOG= Error"}).out), IsEmpty());
  EXPECT_EQ(run_under(Way::preloaded, {.argv = {"true"}}).err, "");
  EXPECT_THAT(lines_of(piped({"no-such-program"}).out), ElementsAre(HasSubstr("cannot run")));
}

TEST_F(RunWithoutCalls, KeepsNoReaderWaitingForADaemon) {
  const Outcome outcome = piped({"sh", "-c", "sleep 60 >/dev/null 2>&1 & echo $! >pid"});
  EXPECT_FALSE(outcome.timed_out);
  EXPECT_EQ(outcome.out, "");
  EXPECT_EQ(kill(std::stoi(read_file(folder / "pid")), SIGKILL), 0);
}

TEST_F(RunWithoutCalls, HoldsNoOtherDescriptorOpen) {
  // The program ends only once the reader has seen the end of its output.
  const char* script =
      R"(mkfifo seen; "$0" run sh -c 'exec >&- 5>&-; read line <seen' 5>&1 | { cat; echo >seen; })";
  EXPECT_FALSE(
      run({.argv = {"sh", "-c", script, program}, .directory = folder.path(), .timeout_s = 20}).timed_out);
}

TEST_F(RunWithoutCalls, LeavesTheProgramAsItWouldBe) {
  const std::string observer = build("observer", {}, R"(
    #include <fcntl.h>
    #include <signal.h>
    #include <stdio.h>
    #include <sys/wait.h>
    #include <unistd.h>
    int main() {
      sigset_t blocked, pending;
      sigprocmask(0, 0, &blocked), sigpending(&pending);
      for (int i = 1; i < 32; ++i)
        printf("%d%d%d ", sigismember(&blocked, i), sigismember(&pending, i), signal(i, SIG_DFL) == SIG_IGN);
      for (int i = 0; i < 64; ++i) printf("%d", fcntl(i, F_GETFD) >= 0);
      printf(" %d %d", wait(0), getpgrp() == getpid());
    })");
  const std::string subreaper = build("subreaper", {}, R"(
    #include <sys/prctl.h>
    #include <unistd.h>
    int main(int argc, char** argv) { prctl(PR_SET_CHILD_SUBREAPER, 1), execv(argv[1], argv + 1); })");
  for (const Words& launcher : {Words{"env", "--block-signal=CHLD,USR1", "--ignore-signal=INT"},
                                {"env", "--ignore-signal=CHLD"},
                                {"sh", "-c", "exec \"$@\" <&- 7</dev/null", "sh"},
                                {subreaper}}) {
    const Outcome watched = run({.argv = launcher + Words{program, "run", observer}, .timeout_s = 10});
    EXPECT_THAT(watched.out,
                AllOf(testing::EndsWith(" -1 1"), run({.argv = launcher + Words{observer}}).out));
    EXPECT_THAT(watched.err, StartsWith("shunt: nothing")) << launcher.back();
  }
}

TEST_F(RunWithoutCalls, SignalsToItsIdOrGroupArriveOnceAndSpareTheWatcher) {
  const char* script = "trap 'echo got' TERM; kill $$; kill 0; exec sh -c 'exec echo $$'";
  const Outcome outcome = shunt({"run", "sh", "-c", script});
  EXPECT_THAT(lines_of(outcome.out), ElementsAre("got", "got", std::to_string(outcome.pid)));
  EXPECT_THAT(outcome.err, StartsWith("shunt: nothing"));
}

TEST_F(RunWithoutCalls, LetsGoOfStderrAtTheFirstCall) {
  const char* script =
      R"(mkfifo seen; "$0" run sh -c '"$0"; exec >&- 2>&-; read line <seen' "$1" 2>&1 | { cat; echo >seen; })";
  const Outcome outcome = run({.argv = {"sh", "-c", script, program, build("caller", shared_blas)},
                               .directory = folder.path(),
                               .timeout_s = 20});
  EXPECT_FALSE(outcome.timed_out);
  EXPECT_THAT(outcome.out, HasSubstr("dgemm"));
}

}  // namespace
}  // namespace shunt::test
