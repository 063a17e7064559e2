// `shunt doctor`, on the machine and on programs.
#include <elf.h>
#include <sched.h>
#include <sys/stat.h>

#include "backends/machine/job.hpp"
#include "tests/tools/command/small_programs.hpp"

namespace shunt::test {
namespace {

using testing::ContainsRegex;

class Doctor : public WithSmallPrograms {
 protected:
  // The lines under a label, joined.
  static std::string under(const std::string& label, const Outcome& outcome) {
    constexpr size_t label_width = 15;
    std::string text;
    bool is_under = false;
    for (const std::string& line : lines_of(outcome.out)) {
      if (!line.starts_with(' ')) is_under = line.starts_with(label + "  ");
      if (is_under) text += line.substr(label_width) + "\n";
    }
    return text;
  }

  Outcome doctor(const Words& arguments, int status, const Environment& env = {}) const {
    Outcome outcome = shunt(Words{"doctor"} + arguments, env);
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_EQ(outcome.err, "");
    return outcome;
  }

  // Backends take most of its time, and make no difference to a program.
  Outcome examine(const std::string& path, int status, const std::string& verdict) const {
    Outcome outcome = doctor({"--backends=reference", path}, status);
    EXPECT_THAT(under("Intercepted", outcome), ContainsRegex("^" + verdict)) << outcome;
    return outcome;
  }

  std::string build_library(const std::string& name, const std::string& source,
                            const Words& flags = {}) const {
    return build(name, Words{"-shared", "-fPIC"} + flags, source);
  }
};

TEST_F(Doctor, DescribesASoundInstallationAndStoresNothing) {
  const Outcome outcome = doctor({"--cache", "kept"}, 0);
  EXPECT_THAT(under("Shunt", outcome), AllOf(StartsWith(SHUNT_VERSION), HasSubstr(", whole")));
  EXPECT_THAT(under("Backends", outcome),
              AllOf(ContainsRegex("openblas +/[^\n]*libopenblas[^\n]*, OpenBLAS 0"),
                    ContainsRegex("blis +/[^\n]*, BLIS 0"), ContainsRegex("mkl +(/|left out[^\n]*MKLROOT)"),
                    ContainsRegex("xsmm +built in, libxsmm 1")));
  EXPECT_THAT(under("System BLAS", outcome),
              HasSubstr(std::filesystem::canonical(system_library("libblas.so.3"))));
  EXPECT_THAT(under("Drop-in host", outcome), HasSubstr("openblas-pthread"));
  EXPECT_THAT(under("Model", outcome), StartsWith("the default"));
  EXPECT_THAT(under("Call sites", outcome), StartsWith("yes"));
  EXPECT_THAT(under("Plugin", outcome), HasSubstr("`shunt cc` has clang-19"));
  EXPECT_THAT(under("Plugin", doctor({}, 0, {{"PATH", "/nowhere"}})), HasSubstr("install flang-19"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(Doctor, ShowsEachChiplet) {
  cpu_set_t mask{};
  sched_getaffinity(0, sizeof mask, &mask);
  if (!CPU_ISSET(0, &mask) || !CPU_ISSET(1, &mask)) GTEST_SKIP() << "it needs CPUs 0 and 1";
  const Outcome outcome = run({.argv = {"taskset", "-c", "0,1", program, "doctor"},
                               .env = {{"HWLOC_SYNTHETIC", "package:2 l3:1 core:1 pu:1"}}});
  EXPECT_THAT(lines_of(under("Chiplets", outcome)),
              ElementsAre(StartsWith("2 L3 domains"), StartsWith("1 core on CPUs 0, package 0"),
                          StartsWith("1 core on CPUs 1, package 1")));
}

TEST_F(Doctor, GivesTheEnginesThreadBudgetAndItsSource) {
  const int cores = usable_cores();
  if (cores < 2) GTEST_SKIP() << "it needs two cores";
  const auto expect_source = [&](const Words& launcher, const Environment& variables, int threads,
                                 const char* source) {
    SCOPED_TRACE(source);
    const Environment env =
        variables | Environment{{"SHUNT_BACKENDS", "openblas"}, {"SHUNT_POLICY", "openblas"}};
    const Outcome outcome = run({.argv = launcher + Words{program, "doctor", fixture("calls")}, .env = env});
    EXPECT_THAT(under("Threads", outcome),
                ContainsRegex("^" + std::to_string(threads) + ", set by " + source));
    const Words calls{fixture("calls"), "gemm", "200", "200", "200", "2"};
    const Recorded real = record(Way::preloaded, {.argv = launcher + calls, .env = env});
    EXPECT_EQ(real.report.calls({.least_threads = threads + 1}), 0);
    EXPECT_EQ(real.report.calls({.least_threads = 2}) > 0, threads > 1);
  };
  const Words one_core{"taskset", "-c", std::to_string(sched_getcpu())};
  const Environment rank{{"OMPI_COMM_WORLD_RANK", "0"},
                         {"OMPI_COMM_WORLD_LOCAL_SIZE", std::to_string(cores)}};
  expect_source(one_core, {}, 1, "the affinity mask");
  expect_source({}, rank, 1, "this MPI rank's share");
  expect_source({}, {{"OMP_NUM_THREADS", "1"}}, 1, "OMP_NUM_THREADS");
  expect_source({}, {{"OPENBLAS_NUM_THREADS", "1"}, {"SHUNT_THREADS", "2"}}, 2, "SHUNT_THREADS");
  // OpenBLAS does not read MKL's variable, and the reference keeps no count.
  expect_source({}, {{"MKL_NUM_THREADS", "1"}}, cores, "the (affinity|cgroup)");
  const Environment reference{{"LD_LIBRARY_PATH", system_library("blas") + ":" + system_library("lapack")}};
  expect_source({}, reference | Environment{{"MKL_NUM_THREADS", "1"}}, 1, "MKL_NUM_THREADS");
}

TEST_F(Doctor, SurvivesEveryKindOfBadBackend) {
  const auto expect_problem = [&](const std::string& path, const std::string& cause) {
    const Outcome outcome = doctor({"--backends", "openblas=" + path + ",blis"}, 1);
    EXPECT_THAT(
        lines_of(under("Backends", outcome)),
        AllOf(Contains(AllOf(StartsWith("PROBLEM: openblas"), HasSubstr(path), HasSubstr(cause))),
              Contains(HasSubstr("BLIS 0")), Contains(ContainsRegex("xsmm +left out: SHUNT_BACKENDS"))));
  };
  expect_problem(build_library("crash.so", "void dgemm_() { *(volatile int*)0 = 0; }"),
                 "crashed (Segmentation");
  expect_problem(
      build_library("exit.so", "void exit(int); __attribute__((constructor)) void f() { exit(0); }"),
      "exited with status 0");
  expect_problem(build_library("other.so", "int other;"), "is not a BLAS");
  expect_problem(fixture("libidle_dgemm.so"), "wrong result");
  expect_problem(folder / "absent.so", "No such file");
  write_file(folder / "cut.so", read_file(reference_host().blas).substr(0, 5000));
  expect_problem(folder / "cut.so", "cut short");
  EXPECT_THAT(under("Backends", doctor({"--backends=blis", "--policy=dgemm=openblas"}, 0)),
              HasSubstr("OpenBLAS 0"));
}

TEST_F(Doctor, NamesBadSettingsAndHosts) {
  const Environment env{{"SHUNT_THREADS", "many"},
                        {"SHUNT_POLICY", " Static, gemm=host\r"},
                        {"SHUNT_TREADS", "2"},
                        {"SHUNT_HOST", "/no/lib.so"}};
  EXPECT_THAT(lines_of(under("Settings", doctor({}, 1, env))),
              testing::IsSupersetOf(
                  {StartsWith("PROBLEM: SHUNT_THREADS=\"many\""),
                   StartsWith("SHUNT_POLICY=Static, gemm=host"), StartsWith("PROBLEM: SHUNT_POLICY accepts"),
                   StartsWith("SHUNT_TREADS is no setting"), StartsWith("PROBLEM: SHUNT_HOST accepts")}));
  EXPECT_THAT(
      lines_of(under("Drop-in host", doctor({"--host", reference_host().blas}, 0))),
      ElementsAre(HasSubstr("/blas/libblas.so"), AllOf(HasSubstr("OpenBLAS"), HasSubstr("(LAPACK)"))));
  EXPECT_THAT(under("Drop-in host", doctor({"--host", system_library("blas64/libblas64.so.3")}, 1)),
              HasSubstr("64-bit"));
  EXPECT_THAT(under("Settings", doctor({}, 1, {{"SHUNT_REPORT", "no/r-%p.json"}})),
              HasSubstr("cannot be written"));
  doctor({}, 0, {{"SHUNT_REPORT", "r-%p.json"}});
  expect_refusal({"doctor", "--threads", "0"}, 2, "from 1 to 1024");
  expect_refusal({"doctor", "true", "false"}, 2, "false");
}

TEST_F(Doctor, ReadsTheCacheAndTheModel) {
  ASSERT_EQ(shunt({"run", "--cache=kept", fixture("calls"), "bits", "300", "300", "300", "200"}).status, 0);
  std::filesystem::path model;
  for (const auto& entry : std::filesystem::directory_iterator(folder / "kept")) {
    if (entry.path().extension() == ".learned") model = entry.path();
  }
  EXPECT_THAT(under("Cache", doctor({"--cache=kept"}, 0)), HasSubstr(model.filename().string() + " has "));
  write_file(model.replace_extension(".model"), read_file(source("policy/model/default.model")));
  EXPECT_THAT(under("Model", doctor({"--cache=kept"}, 0)), HasSubstr(model.filename()));
  std::filesystem::resize_file(model, 100);
  EXPECT_THAT(under("Model", doctor({"--cache=kept"}, 1)),
              AllOf(HasSubstr("is damaged"), HasSubstr("the default")));
  EXPECT_THAT(under("Cache", doctor({"--cache=/dev/null/below"}, 0)), HasSubstr("nothing can be kept"));
}

TEST_F(Doctor, NamesWhatAnInstallationLacks) {
  ASSERT_EQ(
      run({.argv = {"cp", "-a", built("bin"), built("lib"), built("include"), built("share"), folder.path()}})
          .status,
      0);
  program = folder / "bin/shunt";
  doctor({}, 0);
  std::filesystem::resize_file(folder / "lib/shunt/private/engine.so", 5000);
  std::filesystem::remove(folder / "include/shunt.h");
  EXPECT_THAT(under("Shunt", doctor({"csdp"}, 1)),
              AllOf(HasSubstr("engine.so: the file is cut short"), HasSubstr("shunt.h is missing")));
  std::filesystem::remove_all(folder / "lib");
  EXPECT_THAT(under("Shunt", doctor({"csdp"}, 1)), HasSubstr("lib/libshunt.so: No such file"));
}

TEST_F(Doctor, FollowsAProgramToItsBlas) {
  const Outcome csdp = examine("csdp", 0, "yes\n");
  EXPECT_THAT(under("Calls", csdp),
              ContainsRegex("dgemm_ and [0-9]+ more routines of libblas.so.3, through libsdp"));
  EXPECT_THAT(under("Drop-in", csdp), StartsWith("yes"));
  EXPECT_THAT(under("Calls", examine(build("direct", shared_blas), 0, "yes")),
              "dgemm_ of libblas.so.3, directly\n");
  EXPECT_THAT(
      under("Drop-in",
            examine(build("linked", {built("lib/libshunt.so"), "-Wl,-rpath," + built("lib")}), 0, "yes")),
      StartsWith("not needed"));
}

TEST_F(Doctor, SaysWhenOnlyThePreloadWillDo) {
  const auto drop_in_for = [&](const Words& flags) {
    return under("Drop-in", examine(build("program", flags), 0, "yes"));
  };
  const std::string path = "-Wl,-rpath," + system_library("blas");
  EXPECT_THAT(drop_in_for(shared_blas + Words{path, "-Wl,--disable-new-dtags"}),
              StartsWith("no, since an RPATH"));
  EXPECT_THAT(drop_in_for(shared_blas + Words{path, "-Wl,--enable-new-dtags"}), StartsWith("yes"));
  EXPECT_THAT(drop_in_for({"-l:libopenblas.so.0"}), StartsWith("no, since it calls libopenblas.so.0"));
  EXPECT_THAT(drop_in_for({"-l:libblas64.so.3"}), StartsWith("no, since it has 32-bit integers"));
  EXPECT_THAT(under("Host", examine(folder / "program", 0, "yes")), HasSubstr("64-bit integers"));
}

TEST_F(Doctor, FindsAStaticBlas) {
  EXPECT_THAT(under("Built in", examine(build("own", static_blas), 1, "no: its BLAS is linked statically")),
              StartsWith("dgemm_"));
  EXPECT_THAT(under("Built in", examine(build("stripped", Words{"-s"} + static_blas), 1,
                                        "no: its BLAS is linked statically")),
              HasSubstr("by its messages"));
  examine(build("whole", Words{"-static"} + static_blas), 1, "no: it is wholly static");
  examine(build("whole-pie", {"-static-pie"}, "int main() {}"), 1, "no: it is wholly static");
  const std::string user = build_library("libuser.so", "void dscal_(); void f() { dscal_(); }", shared_blas);
  examine(build("mixed", static_blas + Words{"-Wl,--no-as-needed", user}), 1, "only in part");
  const std::string hiding = build_library("libhiding.so", "void dgemm_() {}", {"-fvisibility=hidden"});
  examine(build("hidden", {hiding}, "int main() {}"), 1,
          "no: its BLAS is linked statically into libhiding.so");
}

TEST_F(Doctor, IsUnsureOnlyWhereAProgramCouldFindABlasLater) {
  EXPECT_THAT(under("Calls", examine("/bin/true", 1, "no: it has no BLAS")), HasSubstr("stripped"));
  examine("/usr/bin/python3", 0, "maybe: it can load");
  examine("env", 0, "maybe: it can start");
  examine(build("idle", shared_blas, "int main() {}"), 0, "maybe: it links libblas.so.3");
  const std::string renamed = build_library("libmine.so", "void MY_DGEMM() {} void dgemm_() {}");
  examine(build("renamed", {renamed}, "void MY_DGEMM(); int main() { MY_DGEMM(); }"), 1,
          "no: renamed calls MY_DGEMM");
}

TEST_F(Doctor, FollowsScriptsToTheirInterpreter) {
  const std::string inner = write_executable("inner", "#! /usr/bin/env -S -u A B=1 sh -e\n");
  const Outcome outcome =
      examine(write_executable("outer", "#!" + inner + "\t-x"), 0, "maybe: an interpreter");
  EXPECT_THAT(lines_of(under("Program", outcome)),
              ElementsAre(HasSubstr("outer"), HasSubstr("inner"), testing::EndsWith("/sh")));
  EXPECT_THAT(under("What to do", outcome), HasSubstr("shunt run -- " + (folder / "outer")));
}

TEST_F(Doctor, KnowsProgramsThatCannotLoadShuntOrStart) {
  const std::string sound = read_file(build("sound", shared_blas));
  const auto patched = [&](size_t offset, char byte) {
    return std::string(sound).replace(offset, 1, 1, byte);
  };
  examine(write_executable("arm", patched(offsetof(Elf64_Ehdr, e_machine), static_cast<char>(EM_AARCH64))), 1,
          "no: it is built for 64-bit Arm");
  examine(build("narrow", {"-m32", "-nostdlib", "-static"}, "void _start() {}"), 1,
          "no: it is a 32-bit program");
  examine(build("musl", shared_blas + Words{"-Wl,-I,/lib/ld-musl-x86_64.so.1"}), 1,
          "no: it is built for musl");
  examine(build("lost", shared_blas + Words{"-Wl,-I,/no/ld.so"}), 1, "no: it cannot start, since its loader");
  const std::string library = build_library("libgone.so", "int gone;", {"-Wl,-soname,libgone.so.1"});
  EXPECT_THAT(
      under("Libraries", examine(build("needy", shared_blas + Words{library}), 1, "no: it cannot start")),
      StartsWith("libgone.so.1 is not found"));
  const std::string cut = build_library("libcut.so", "int cut;");
  build("hurt", shared_blas + Words{cut});
  std::filesystem::resize_file(cut, 1000);
  examine(folder / "hurt", 1, "no: it cannot start");
  chmod((folder / "sound").c_str(), S_ISUID | 0755);
  EXPECT_THAT(under("Rights", examine(folder / "sound", 0, "yes")), StartsWith("it is setuid"));
}

TEST_F(Doctor, RunsNothingOfTheProgram) {
  const std::string marking =
      "int creat(); __attribute__((constructor)) static void mark() { creat(\"mark\", 0600); }";
  const std::string library = build_library("libmarking.so", marking);
  examine(build("marking", shared_blas + Words{library}, marking + product_source), 0, "yes");
  examine(build("audited", shared_blas + Words{"-Wl,--audit," + library}), 0, "maybe");
  EXPECT_FALSE(std::filesystem::exists(folder / "mark"));
  EXPECT_EQ(run({.argv = {"./marking"}, .directory = folder.path()}).status, 0);
  EXPECT_TRUE(std::filesystem::exists(folder / "mark"));
}

TEST_F(Doctor, RefusesWhatIsNoProgram) {
  const auto expect_cause = [&](const std::string& path, const char* cause) {
    expect_refusal({"doctor", path}, 1, cause);
  };
  const std::string whole = read_file("/bin/true");
  for (const size_t bytes : {4, 30, 100, 5000})
    expect_cause(write_executable("cut", whole.substr(0, bytes)), "cut short");
  mkfifo((folder / "pipe").c_str(), 0700);
  write_file(folder / "plain", whole);
  expect_cause("./pipe", "FIFO");
  expect_cause("./plain", "chmod +x");
  expect_cause("plain", "write ./plain");
  expect_cause("", "not in PATH");
  expect_cause("./absent", "No such file");
  expect_cause(folder.path(), "is a folder");
  expect_cause(reference_host().blas, "is a library");
  expect_cause(write_executable("empty", ""), "is empty");
  expect_cause(write_executable("text", "hello\n"), "is not a program");
  expect_cause(write_executable("dos", "#!/bin/sh\r\ntrue\r\n"), "Windows line ends");
  expect_cause(write_executable("marked", "\xef\xbb\xbf#!/bin/sh\n"), "byte order mark");
  expect_cause(write_executable("bare", "#!\n"), "names no interpreter");
  expect_cause(write_executable("lost", "#!/no/sh\n"), "/no/sh, which is missing");
  expect_cause(write_executable("unknown", "#!/usr/bin/env no-such\n"), "\"no-such\" is not in PATH");
  expect_cause(write_executable("loop", "#!./loop\n"), "too many");
}

}  // namespace
}  // namespace shunt::test
