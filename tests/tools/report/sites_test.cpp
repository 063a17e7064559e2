// Call sites: real programs are built and recorded, and their stacks are turned into lines.
#include <sys/stat.h>

#include <filesystem>

#include "tests/tools/report/report_command.hpp"
#include "tools/report/read.hpp"
#include "tools/report/sites/blame.hpp"
#include "tools/report/sites/names.hpp"

namespace shunt::test {
namespace {

using testing::MatchesRegex;
using testing::UnorderedElementsAre;

// Line 6 is inlined twice, and its call returns into another line. Line 13 goes through a system library.
constexpr const char* c_with_sites = R"(void dscal_(const int*, const double*, double*, const int*);
int LAPACKE_dpotrf(int, char, int, double*, int);
static const int n = 90000, one = 1;
static double a[90000], two = 2;
static inline void scale(void) {
  dscal_(&n, &two, a, &one);
}
int main(void) {
  for (int i = 0; i < 300; ++i) a[i * 301] = 1;
  scale();
  a[0] = 3;
  scale();
  return LAPACKE_dpotrf(102, 'L', 300, a, 300) != 0;
}
)";

class CallSites : public ReportCommand {
 protected:
  void passes(const Words& command) const {
    const Outcome outcome = run({.argv = command, .directory = folder.path()});
    ASSERT_EQ(outcome.status, 0) << outcome;
  }

  void build(const std::string& file, const std::string& text, const Words& compiler) const {
    write_file(folder / file, text);
    passes(compiler + Words{file, "-o", "prog", "-Wl,--as-needed", "-llapacke", "-l:libblas.so.3"});
  }

  void record_run(const Words& command = {"./prog"}) const {
    const Outcome outcome = shunt(Words{"run", "--policy", "host", "--report", "a.json", "--"} + command);
    ASSERT_EQ(outcome.status, 0) << outcome;
  }

  Words sites(const Words& files = {"a.json"}) const {
    return table_in(report(Words{"--all"} + files), "call site");
  }

  // A row, whatever its time.
  static testing::Matcher<std::string> site(const std::string& place, const std::string& calls) {
    return MatchesRegex(place + " [0-9.]+ [0-9.]+% " + calls);
  }

  void expect_lines_of_c() const {
    EXPECT_THAT(sites(), UnorderedElementsAre(site("src/a.c:6 scale", "dscal -"),
                                              site("src/a.c:13 main", "dpotrf LAPACKE_dpotrf.*")));
  }

  void expect_offsets(const std::string& note) const {
    EXPECT_THAT(sites(),
                AllOf(Contains(MatchesRegex("prog\\+0x[0-9a-f]+ [0-9.]+ .* dpotrf LAPACKE_dpotrf.*")),
                      Contains(AllOf(StartsWith(note), HasSubstr(": prog")))));
  }
};

TEST_F(CallSites, AreTheUsersLinesWithAnyCompiler) {
  for (const Words& compiler :
       {Words{"gcc", "-g"}, {"gcc", "-O2", "-gdwarf-4", "-gz", "-no-pie"}, {"clang-19", "-O2", "-g"}}) {
    SCOPED_TRACE(testing::PrintToString(compiler));
    build("src/a.c", c_with_sites, compiler);
    record_run();
    expect_lines_of_c();
  }
}

TEST_F(CallSites, PassOverWhatWasInlinedFromSystemHeaders) {
  build("a.cpp", R"(#include <bits/invoke.h>
extern "C" void dscal_(const int*, const double*, double*, const int*);
namespace fem { template <class T> struct Mesh { [[gnu::noinline]] T scale(int n) const {
  static T a[90000], two = 2;
  const int one = 1;
  std::__invoke(dscal_, &n, &two, a, &one);
  return a[0];
} }; }
int main() { return fem::Mesh<double>().scale(90000) != 0; })",
        {"g++", "-O2", "-g"});
  record_run();
  EXPECT_THAT(sites(), ElementsAre(site("a.cpp:6 fem::Mesh::scale", "dscal std::__invoke")));
}

TEST_F(CallSites, PassOverFortransRuntime) {
  build("a.f90", R"(module solver
contains
  subroutine step(a, c)
    real(8) :: a(:, :), c(:, :)
    c = matmul(a, a)
  end subroutine
end module
program model
  use solver
  real(8) :: a(200, 200) = 1, c(200, 200)
  call step(a, c)
  call dscal(40000, 2d0, c, 1)
end program
)",
        {"gfortran", "-g", "-fexternal-blas"});
  record_run();
  EXPECT_THAT(sites(), UnorderedElementsAre(site("a.f90:5 solver::step", "dgemm .*gfortran.*"),
                                            site("a.f90:12 model", "dscal -")));
}

TEST_F(CallSites, AreInTheExtensionAndNotInTheInterpreter) {
  record_run({"/usr/bin/python3", "-c", "import numpy; numpy.linalg.inv(numpy.eye(600))"});
  EXPECT_THAT(sites(), Contains(AllOf(HasSubstr("umath_linalg"), HasSubstr("dgesv"))));
}

TEST_F(CallSites, ComeFromASeparateDebugFile) {
  build("src/a.c", c_with_sites, {"gcc", "-g"});
  passes({"sh", "-c",
          "objcopy --only-keep-debug prog prog.debug && objcopy -S --add-gnu-debuglink=prog.debug prog"});
  record_run();
  expect_lines_of_c();

  const Report recorded = tools::read_report(folder / "a.json");
  const StackFrame frame = std::ranges::find(recorded.stacks, "dscal", &CallStack::routine)->frames.at(0);
  const StackModule& module = recorded.modules.at(frame.module);
  const std::string id = module.build_id;
  write_file(folder / ("debug/.build-id/" + id.substr(0, 2) + "/" + id.substr(2) + ".debug"),
             read_file(folder / "prog.debug"));
  // Another build's debug file, under the right name.
  passes({"gcc", "-O1", "-g", "src/a.c", "-o", "prog.debug", "-llapacke", "-l:libblas.so.3"});
  expect_offsets("Stripped");
  std::filesystem::remove(folder / "prog");
  EXPECT_EQ(tools::ModuleSymbols(module, {}, folder / "debug").places_of_call(frame.offset).at(0).line, 6);
}

TEST_F(CallSites, AreNotNamedFromAFileThatIsNotTheOneThatRan) {
  build("src/a.c", c_with_sites, {"gcc", "-g"});
  record_run();
  build("src/a.c", std::string("\n") + c_with_sites, {"gcc", "-g"});
  expect_offsets("Changed since the run");
  std::filesystem::remove(folder / "prog");
  expect_offsets("Missing");
  ASSERT_EQ(mkfifo((folder / "prog").c_str(), 0600), 0);
  expect_offsets("Not readable");
}

TEST_F(CallSites, GoByTheDateOfAFileWithoutABuildId) {
  build("src/a.c", c_with_sites, {"gcc", "-g", "-Wl,--build-id=none"});
  record_run();
  expect_lines_of_c();
  std::filesystem::last_write_time(
      folder / "prog", std::filesystem::last_write_time(folder / "a.json") + std::chrono::seconds(1));
  expect_offsets("Changed since the run");
}

TEST_F(CallSites, AreSummedOverProcessesThatNumberTheirModulesDifferently) {
  Report content = solver_report();
  content.modules = {{"/gone/a", "aa"}, {"/gone/b", "bb"}};
  content.stacks = {{"dgemm", 3, {{0, 16}}}, {"dsyev", 1, {{1, 16}}}, {"dsyev", 1, {}}};
  save("a.json", content);
  ++content.pid;
  std::swap(content.modules[0], content.modules[1]);
  content.stacks = {{"dgemm", 3, {{1, 16}}}, {"dsyev", 2, {{1, 16}, {0, 32}}}};
  save("b.json", content);
  EXPECT_THAT(sites({"a.json", "b.json"}),
              ElementsAre("a+0x10 8.000000 80% dgemm, dsyev", "b+0x10 1.000000 10% dsyev",
                          "not sampled 1.000000 10% dsyev", "Missing on this machine, so not named: a, b"));
}

TEST_F(CallSites, AreSaidToBeLackingWithoutStacks) {
  save("a.json", solver_report());
  EXPECT_THAT(report({"a.json"}), Contains(StartsWith("No call sites were sampled")));
}

TEST(ChargedFrame, IsTheUsersOrElseTheMostTelling) {
  using Stack = std::vector<std::pair<std::string, tools::SourcePlace>>;
  const auto charged = [](const Stack& stack) {
    std::vector<tools::NamedFrame> frames;
    std::vector<const tools::NamedFrame*> pointers;
    frames.reserve(stack.size());
    pointers.reserve(stack.size());
    for (const auto& [path, place] : stack)
      pointers.push_back(&frames.emplace_back(tools::NamedFrame{{}, place, tools::owner_of(path, place)}));
    return tools::frame_to_charge(pointers);
  };
  EXPECT_EQ(
      charged({{"/home/a/fit", {"arma::blas::gemm"}}, {"/home/a/fit", {"fit"}}, {"/home/a/fit", {"main"}}}),
      1);
  EXPECT_EQ(charged({{"/opt/lib/libpetsc.so", {"MatMult"}}, {"/home/a/fit", {"main", "a.c", 3}}}), 1);
  EXPECT_EQ(charged({{"/usr/lib/libarpack.so.2", {"dsaitr"}}, {"/home/a/fit", {""}}}), 1);
  EXPECT_EQ(
      charged({{"/usr/lib/libsdp.so", {""}}, {"/usr/lib/libsdp.so", {"sdp"}}, {"/usr/bin/csdp", {"_start"}}}),
      1);
  EXPECT_EQ(charged({{"/home/a/site-packages/x.so", {""}}, {"/home/a/bin/python3.12", {"main", "a.c", 3}}}),
            0);
  EXPECT_EQ(
      charged(
          {{"/usr/lib/R/lib/libR.so", {""}}, {"/usr/lib/R/lib/libR.so", {"Rf_eval"}}, {"/opt/R", {"main"}}}),
      0);
}

TEST(ReadableName, IsWhatTheAuthorWrote) {
  for (const auto& [symbol, name] : std::initializer_list<std::pair<const char*, const char*>>{
           {"solve.constprop.0", "solve"},
           {"LAPACKE_dgesv", "LAPACKE_dgesv"},
           {"dsaitr_", "dsaitr"},
           {"MAIN__._omp_fn.0", "main program"},
           {"__solver_MOD_step", "solver::step"},
           {"_QMsolverPstep", "solver::step"},
           {"_QFouterPinner", "outer::inner"},
           {"_ZN12_GLOBAL__N_15solveEv", "solve"},
           {"_ZN3fem5solveIdEESt6vectorIT_SaIS2_EEi", "fem::solve"},
           {"_ZNK4arma3MatIdEltERKS1_", "arma::Mat::operator<"},
           {"_ZlsIdEvR1AT_", "operator<<"},
           {"_ZZNK1A1fEvENKUliE_clEi", "A::f::{lambda#1}::operator()"},
           {"_Zbroken", "_Zbroken"},
           {"", ""}}) {
    EXPECT_EQ(tools::readable_name(symbol), name);
  }
}

}  // namespace
}  // namespace shunt::test
