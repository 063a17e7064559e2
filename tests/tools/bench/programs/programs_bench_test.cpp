// `shunt bench --programs`, on shell scripts around one product. Nothing here depends on a speed.
#include <csignal>
#include <filesystem>

#include "tests/tools/command/small_programs.hpp"
#include "tools/bench/programs/tables.hpp"

namespace shunt::test {
namespace {

using testing::ContainsRegex;

class ShuntProgramsBench : public WithSmallPrograms {
 protected:
  void SetUp() override {
    build("product", shared_blas);
    std::filesystem::create_directory(folder / "tmp");
  }

  // The script's $0 is the list's folder, and its right result is 8.
  static std::string entry(const std::string& name, const std::string& script,
                           const std::string& packages = {}) {
    return R"({"name": ")" + name + R"(", "command": ["sh", "-c", ")" + script +
           R"(", "{dir}"], "packages": [)" + packages +
           R"j(], "result": "^is (.*)", "expected": 8, "tolerance": 1e-9})j";
  }

  Outcome race(const std::string& entries, const Words& flags = {}, const Environment& env = {}) const {
    write_file(folder / "workloads.json", "[" + entries + "]");
    const Words rounds = std::ranges::count(flags, "--rounds") > 0 ? Words{} : Words{"--rounds", "1"};
    const Outcome outcome = shunt(Words{"bench", "--programs", "."} + rounds + flags,
                                  Environment{{"TMPDIR", folder / "tmp"}} | env);
    EXPECT_TRUE(std::filesystem::is_empty(folder / "tmp"));
    return outcome;
  }

  Words logged() const { return lines_of(read_file(folder / "log")); }

  const std::string right = "$0/product && echo is 8";
  const std::string under_shunt = "case $LD_PRELOAD in *libshunt*) ";
};

TEST_F(ShuntProgramsBench, TimesEachContestantAndTheAlgebra) {
  const Outcome outcome =
      race(entry("one", right) + "," + entry("two", right), {"--against", "openblas,reference"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.err, "");
  const std::string time = " +[0-9.]+ [mun]?s", ratio = " +[0-9.]+x";
  EXPECT_THAT(
      outcome.out,
      AllOf(ContainsRegex("\ntwo" + time + time + ratio + time + ratio + time + time + " +[-+][0-9]+ MB\n"),
            ContainsRegex("\ntwo" + time + time + ratio + " +[0-9]+% +[0-9]+%\n"),
            ContainsRegex("against reference: geometric mean [0-9.]+x over 2 programs"),
            ContainsRegex("inside linear algebra: geometric mean [0-9.]+x over 2 programs")));
}

TEST_F(ShuntProgramsBench, RotatesTheContestantsAfterAWarmUp) {
  const std::string log = "echo ${LD_PRELOAD##*/}/${SHUNT_REPORT##*.}/$SHUNT_POLICY >>$0/log; ";
  ASSERT_EQ(race(entry("one", log + right), {"--rounds", "2"}).status, 0);
  const std::string peer = "//", plain = "libshunt.so//", report = "libshunt.so/json/",
                    host = report + "host";
  EXPECT_EQ(logged(), (Words{peer, report, plain, peer, report, host, peer, report, host, plain}));
}

TEST_F(ShuntProgramsBench, StartsEachRunWithNothingLearnedAndWithoutMkl) {
  const std::string script = under_shunt +
                             "echo $(ls -A . $SHUNT_CACHE/learned 2>/dev/null) $SHUNT_BACKENDS >>$0/log; " +
                             "mkdir -p $SHUNT_CACHE/learned left; esac; " + right;
  const Words flags{"--parts", "time", "--rounds", "2"};
  ASSERT_EQ(race(entry("one", script), flags, {{"SHUNT_CACHE", folder / "inherited"}}).status, 0);
  EXPECT_THAT(logged(),
              AllOf(testing::SizeIs(3), testing::Each(AllOf(ContainsRegex("^\\.: [a-z,]+$"),
                                                            HasSubstr("openblas"), Not(HasSubstr("mkl"))))));

  const Outcome given =
      race(entry("one", script), flags + Words{"--cache", "mine", "--backends", "native,mkl"});
  EXPECT_THAT(given.out, HasSubstr("with the given cache"));
  EXPECT_EQ(logged().back(), ".: " + folder / "mine/learned: native,mkl");
}

TEST_F(ShuntProgramsBench, CountsTheMemoryOfDescendants) {
  const std::string script =
      under_shunt + "(dd if=/dev/zero of=/dev/null bs=150MB count=1; true); esac; " + right;
  EXPECT_THAT(race(entry("one", script), {"--parts", "time"}).out, ContainsRegex(" \\+1[345][0-9] MB\n"));
}

TEST_F(ShuntProgramsBench, FailsOnAWrongResultInAnyRun) {
  const std::string third_is_wrong =
      under_shunt + "echo >>$0/log; [ $(wc -l <$0/log) != 3 ] || echo is 8.1; esac";
  const Outcome outcome = race(entry("bad", right + "; " + third_is_wrong) + "," + entry("good", right),
                               {"--rounds", "3", "--parts", "time"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(lines_of(outcome.err),
              ElementsAre(StartsWith("shunt: shunt, bad: wrong result: 8.1 in place of 8")));
  EXPECT_THAT(outcome.out, AllOf(ContainsRegex("\nbad +WRONG "),
                                 ContainsRegex("over 1 program, [^\n]*; left out: bad\n")));
}

TEST_F(ShuntProgramsBench, LeavesAPeerThatCrashesOutOfItsMeanAlone) {
  const std::string script =
      "case $LD_PRELOAD in *blas/libblas*) echo Oh no >&2; kill -ABRT $$; esac; " + right;
  const Outcome outcome = race(entry("one", script), {"--against", "openblas,reference"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, "shunt: reference, one: crashed: Aborted: Oh no\n");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr(" FAILED "), HasSubstr("against openblas: geometric mean"),
                                 HasSubstr("against reference: no program to compare; left out: one\n")));
}

TEST_F(ShuntProgramsBench, FailsIfNoCallReachesShunt) {
  const Outcome outcome = race(entry("idle", "echo is 8"), {"--parts", "time"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, StartsWith("shunt: shunt, idle: no call reached Shunt"));
}

TEST_F(ShuntProgramsBench, SkipsAProgramOnlyIfItsPackagesAreMissing) {
  const std::string absent = entry("absent", "no-such-solver", R"("libblas3", "no-such-package")");
  const Outcome some = race(absent + "," + entry("one", right, R"("no-such-package")"));
  EXPECT_EQ(some.status, 0) << some;
  EXPECT_THAT(some.out,
              AllOf(HasSubstr("Skipped absent: it needs no-such-package.\n"), HasSubstr("over 1 program,")));
  const Outcome all = race(absent);
  EXPECT_EQ(all.status, 1);
  EXPECT_THAT(all.err, HasSubstr("nothing was measured"));

  const Outcome broken = race(R"j({"name": "x", "command": ["no-such-solver"], "packages": ["libblas3"],
                                   "result": "(.)", "expected": 1, "tolerance": 0})j");
  EXPECT_EQ(broken.status, 1);
  EXPECT_THAT(broken.err, ContainsRegex("openblas, x: .*cannot run no-such-solver: No such file"));
}

TEST_F(ShuntProgramsBench, EndsARunAndItsChildrenAtTheTimeout) {
  const std::string script = under_shunt + "sleep 500 & echo $! >>$0/log; wait; esac; " + right;
  const Outcome outcome = race(entry("slow", script), {"--timeout", "2", "--parts", "time"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, "shunt: shunt, slow: it did not end within the --timeout of 2 s\n");
  EXPECT_NE(kill(std::stoi(logged().at(0)), 0), 0);
}

TEST_F(ShuntProgramsBench, ClearsUpAfterAnInterrupt) {
  const Outcome outcome = race(entry("slow", "sleep 500 & echo $! >>$0/log; kill -TERM $PPID; wait"));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, "shunt: interrupted\n");
  EXPECT_NE(kill(std::stoi(logged().at(0)), 0), 0);
}

TEST_F(ShuntProgramsBench, PicksProgramsAndPartsByName) {
  const Outcome outcome =
      race(entry("One", right) + "," + entry("two", "false"), {"--only", " oN* ,", "--parts", "Algebra"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("\nOne "), HasSubstr("algebra host"), Not(HasSubstr("CPU"))));

  const Words programs{"bench", "--programs", "."};
  expect_refusal(programs + Words{"--only", "three"}, 2, "--only \"three\" matches no program");
  expect_refusal(programs + Words{"--parts", "spmv"}, 2, "--parts \"spmv\" matches neither time nor algebra");
  expect_refusal(programs + Words{"--report", "stderr"}, 2, "excludes");
  expect_refusal({"bench", "--only", "one"}, 2, "requires --programs");
  write_file(folder / "libbroken.so", "no library");
  expect_refusal(programs + Words{"--against", "mine=libbroken.so"}, 1, "cannot start mine");
}

TEST(ProgramTables, ShowMediansAndTheirGeometricMeans) {
  using tools::programs::Entry;
  const auto runs = [](const char* name, double seconds, double cpu_seconds, double megabytes) {
    Entry entry{{name, {}}};
    for (const double noise : {9.0, 1.0, 0.5})
      entry.runs.push_back(
          {noise * seconds * 1e9, noise * cpu_seconds * 1e9, megabytes * 1e6, seconds * 1e8, 0.25});
    return entry;
  };
  const std::string text = tools::programs::format_heats(
      {{"a", {runs("shunt", 1, 2, 50), runs("p", 8, 8, 20)}, {runs("", 2, 0, 0), runs("", 6, 0, 0)}},
       {"b", {runs("shunt", 2, 4, 10), runs("p", 1, 1, 15)}, {runs("", 2, 0, 0), runs("", 6, 0, 0)}}});
  EXPECT_THAT(text,
              AllOf(ContainsRegex("\na +1.00 s +8.00 s +8.00x +2.00 s +8.00 s +\\+30 MB\n"),
                    HasSubstr("against p: geometric mean 2.000x over 2 programs, worst 0.50x (b)\n"),
                    HasSubstr("CPU time over p's: geometric mean 1.000x over 2 programs, worst 4.00x (b)\n"),
                    ContainsRegex("\nb +200 ms +600 ms +3.00x +25% +25%\n"),
                    HasSubstr("one without: geometric mean 1.414x over 2 programs, worst 2.00x (a)\n")));
}

}  // namespace
}  // namespace shunt::test
