// shunt cc, c++ and fc, as build systems use them.
#include "tests/tools/compile/with_plugin.hpp"

namespace shunt::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* dot_program =
    "double cblas_ddot(int, const double*, int, const double*, int);\n"
    "int main(void) { double x[] = {1, 2}; return cblas_ddot(2, x, 1, x, 1) != 5; }\n";

class Compile : public WithPlugin {
 protected:
  // Of a program that must exit with 0.
  uint64_t recorded_calls(const std::string& executable) const {
    fs::remove(folder / "report.json");
    succeed({executable}, {{"SHUNT_REPORT", "report.json"}});
    return fs::exists(folder / "report.json") ? read_report(folder / "report.json").calls() : 0;
  }

  void write_project() const {
    write("dot.c",
          "double cblas_ddot(int, const double*, int, const double*, int);\n"
          "double dot(const double* x) { return cblas_ddot(2, x, 1, x, 1); }\n");
    write("twice.f90", "subroutine twice(x) bind(c)\n  real(8) x(2)\n  call dscal(2, 2d0, x, 1)\nend\n");
    write("main.cpp",
          "extern \"C\" { double dot(const double*); void twice(double*); }\n"
          "int main() { double x[] = {1, 2}; twice(x); return dot(x) != 20; }\n");
  }

  std::string blas = reference_host().blas;
};

TEST_F(Compile, AnswersQuestionsAsTheCompilerDoes) {
  write("a.c", "#define N 4\nint a[N];\n");
  write("a.F90", "#define N 4\ninteger a(N)\nend\n");
  write("bad.c", "int a = ;\n");
  const auto expect_same = [&](const char* command, const char* compiler, const Words& words) {
    SCOPED_TRACE(testing::PrintToString(words));
    const Outcome ours = shunt(Words{command} + words);
    const Outcome plain = run({.argv = Words{compiler} + words, .directory = folder.path()});
    EXPECT_EQ(ours.status, plain.status);
    EXPECT_EQ(ours.out, plain.out);
    EXPECT_EQ(ours.err, plain.err);
  };
  for (const Words& words : {Words{},
                             {"--version"},
                             {"-v"},
                             {"-dumpmachine"},
                             {"-I", "include", "-v"},
                             {"-E", "a.c"},
                             {"-M", "a.c"},
                             {"-c", "bad.c"},

                             {"a.c", "-o"},
                             {"-c", "a.c", "-lm"}})
    expect_same("cc", "clang-19", words);
  for (const Words& words : {Words{"--version"}, {"-v"}, {"-E", "a.F90"}, {"-fsyntax-only", "a.F90"}})
    expect_same("fc", "flang-new-19", words);
  EXPECT_THAT(shunt({"c++", "--help"}).out, AllOf(StartsWith("Usage: shunt c++"), HasSubstr("-fno-shunt")));
}

TEST_F(Compile, AddsNoWarningAndNoDebuggingInformation) {
  write("a.c", axpy_declaration + region_in("f") + "int main(void) { return 0; }\n");
  write("a.f90", "real(8) a(9, 9)\na = 1\nprint *, matmul(a, a)\nend\n");
  write("a.h", "int f(void);\n");
  write("flags", "-c 'a.c'\r\n-o \"with blank.o\"\r\n");
  for (const Words& words : {Words{"cc", "-S", "a.c"},
                             {"cc", "-c", "a.s"},
                             {"cc", "a.h"},
                             {"cc", "@flags"},
                             {"cc", "-r", "with blank.o", "-o", "joined.o"},
                             {"cc", "joined.o", blas},
                             {"fc", "-c", "a.f90"},
                             {"fc", "a.o"}})
    EXPECT_EQ(succeed(Words{program} + words + Words{"-Werror"}).err, "") << testing::PrintToString(words);
  for (const char* object : {"joined.o", "a.o"}) {
    EXPECT_THAT(succeed({"readelf", "-SsW", object}).out,
                AllOf(HasSubstr("shunt_"), Not(HasSubstr(".debug"))));
  }
}

TEST_F(Compile, LinksShuntAheadOfTheUsersBlas) {
  write("dot.c", dot_program);
  for (const Words& words : {Words{"dot.c", "-Wl,--as-needed", blas},
                             {"-flto", "-O2", "dot.c", blas},
                             {blas, "-x", "c", "-"},
                             {"dot.c", "-lshunt"}}) {
    SCOPED_TRACE(testing::PrintToString(words));
    succeed(Words{program, "cc"} + words, {}, dot_program);
    EXPECT_EQ(recorded_calls("./a.out"), 1U);
  }
  // A configure script must not conclude that the C library has a BLAS.
  EXPECT_THAT(shunt({"cc", "dot.c"}).err, HasSubstr("undefined reference to `cblas_ddot'"));
}

TEST_F(Compile, KeepsTheUsersBlasAsTheHost) {
  write("mine.c", "double cblas_ddot(int n, const double* x, int i, const double* y, int j) { return 5; }\n");
  write("dot.c",
        "double cblas_ddot(int, const double*, int, const double*, int);\n"
        "int main(void) { double x[] = {7}; return cblas_ddot(1, x, 1, x, 1) != 5; }\n");
  succeed({"clang-19", "-shared", "-fPIC", "mine.c", "-o", "libmine.so"});
  succeed({program, "cc", "dot.c", "-Wl,--as-needed", "-L.", "-lmine", "-Wl,-rpath," + folder.path()});
  succeed({"./a.out"}, {{"SHUNT_POLICY", "host"}});
  succeed({program, "cc", "-static", "dot.c", "mine.c"});
  EXPECT_EQ(recorded_calls("./a.out"), 0U);
}

TEST_F(Compile, LeavesALibrarysOwnRoutineWithABlasNameToIt) {
  write("own.c", "int dscal_(int n) { return n + 1; }\n");
  write("main.c", "int dscal_(int);\nint main(void) { return dscal_(2) != 3; }\n");
  succeed({program, "cc", "-shared", "-fPIC", "own.c", "-o", folder / "libown.so"});
  for (const Words& more : {Words{}, {blas}}) {
    succeed(Words{program, "cc", "main.c", folder / "libown.so"} + more);
    EXPECT_EQ(recorded_calls("./a.out"), 0U);
  }
}

TEST_F(Compile, PutsNoFolderBehindCMakesPadding) {
  write("main.c", "int main(void) { return 0; }\n");
  succeed({program, "cc", "main.c", "-Wl,-rpath,/build:"});
  EXPECT_THAT(succeed({"readelf", "-d", "a.out"}).out, HasSubstr("/lib:/build:]"));
}

TEST_F(Compile, StaysOutOfPartialAndStaticLinks) {
  write("main.c", "int main(void) { return 0; }\n");
  succeed({program, "cc", "-nostdlib", "-no-pie", "-Xlinker", "-r", "main.c", "-o", "part.o"});
  succeed({program, "cc", "-no-pie", "-static-libgcc", "-Wl,-O1,-static", "part.o"});
  EXPECT_THAT(succeed({"readelf", "-d", "a.out"}).out, Not(HasSubstr("libshunt")));
}

TEST_F(Compile, OpensNoRegionWhereACopyMaySetASize) {
  write("a.c",
        "void scopy_(int*, void*, int*, void*, int*), daxpy_(int*, double*, double*, int*, double*, int*);\n"
        "int n, one, from[9][9], to[9][9];\ndouble a, x[9][9], y[9][9];\n"
        "void f(int count) {\n  for (int i = 0; i < count; i++) {\n    scopy_(&n, from[i], &one, to[i], "
        "&one);\n"
        "    daxpy_(to[i], &a, x[i], &one, y[i], &one);\n  }\n}\n");
  EXPECT_THAT(succeed({program, "cc", "-O2", "-S", "a.c", "-o", "-"}).out,
              AllOf(HasSubstr("shunt_probe"), Not(HasSubstr("shunt_region_begin"))));
}

TEST_F(Compile, GivesASharedLibraryItsOwnWayToShunt) {
  write("version.c", "#include <shunt.h>\nint has_version(void) { return shunt_version()[0] != 0; }\n");
  write("main.c", "int has_version(void);\nint main(void) { return !has_version(); }\n");
  succeed({program, "cc", "-shared", "-fPIC", "-Wl,-z,defs", "version.c", "-o", folder / "libversion.so"});
  succeed({"clang-19", "main.c", folder / "libversion.so"});
  EXPECT_EQ(run({.argv = {folder / "a.out"}}).status, 0);
}

TEST_F(Compile, TransformsBitcodeOnlyOnce) {
  write("a.c", axpy_declaration + region_in("f"));
  const Words flags{"-O2", "-flto", "-c", "-Rpass=shunt"};
  EXPECT_THAT(succeed(Words{program, "cc", "a.c", "-o", "a.bc"} + flags).err, HasSubstr("a.c:2:"));
  const std::string code = succeed({program, "cc", "-O2", "-S", "-emit-llvm", "a.bc", "-o", "-"}).out;
  const auto lines = lines_of(code);
  EXPECT_THAT(lines, Contains(AllOf(HasSubstr("call "), HasSubstr("@shunt_probe("))).Times(1));
}

TEST_F(Compile, LeavesAFileAloneOnRequest) {
  write("a.c", axpy_declaration + region_in("f"));
  write("flags", "-O2 -fno-shunt");
  const auto code = [&](const Words& flags) {
    return succeed(Words{program, "cc", "-S", "a.c", "-o", "-"} + flags).out;
  };
  const std::string plain = succeed({"clang-19", "-O2", "-S", "a.c", "-o", "-"}).out;
  EXPECT_EQ(code({"-O2", "-fno-shunt"}), plain);
  EXPECT_EQ(code({"@flags"}), plain);
  EXPECT_THAT(code({"@flags", "-fshunt"}), HasSubstr("shunt_region_begin"));
  EXPECT_THAT(code({"-O2", "-m32"}), Not(HasSubstr("shunt_")));
}

TEST_F(Compile, ServesMakeFromAFolderWithBlanksAndCommas) {
  const fs::path prefix = folder / "my tools, 2";
  for (const char* file :
       {"bin/shunt", "include/shunt.h", "lib/libshunt.so", "lib/libshunt.so.1", "lib/shunt/private/engine.so",
        "lib/shunt/private/bridge.so", "lib/shunt/private/link-stub.so", "lib/shunt/private/plugin.so"}) {
    create_directories((prefix / file).parent_path());
    fs::copy(built(file), prefix / file, fs::copy_options::copy_symlinks);
  }
  write_project();
  write("Makefile", "program: main.o dot.o twice.o\n\t$(FC) $^ $(LDLIBS) -o $@\n%.o: %.f90\n\t$(FC) -c $<\n");
  const Environment path{{"PATH", (prefix / "bin").string() + ":" + std::getenv("PATH")}};
  EXPECT_EQ(succeed({"make", "CC=shunt cc", "CXX=shunt c++", "FC=shunt fc", "LDLIBS=" + blas}, path).err, "");
  EXPECT_EQ(recorded_calls("./program"), 2U);
  EXPECT_THAT(succeed({"ldd", "program"}).out, HasSubstr(prefix / "lib/libshunt.so.1"));

  program = prefix / "bin/shunt";
  fs::remove(prefix / "lib/shunt/private/plugin.so");
  expect_refusal({"cc", "-c", "dot.c"}, 1, "install llvm-19-dev");
  expect_refusal({"scan", "dot.c"}, 1, "install llvm-19-dev");
}

TEST_F(Compile, ServesCMakeAndScansItsCommands) {
  write_project();
  write("loop.c", axpy_declaration + region_in("f"));
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.18)\nproject(mixed C CXX)\n"
        "include(CheckFunctionExists)\ncheck_function_exists(ddot_ HAS_DDOT)\n"
        "if(HAS_DDOT OR NOT CMAKE_C_COMPILER_ID STREQUAL Clang)\n  message(FATAL_ERROR misjudged)\nendif()\n"
        "enable_language(Fortran)\n"
        "add_executable(program main.cpp dot.c loop.c twice.f90)\ntarget_link_libraries(program " +
            blas + ")\n");
  succeed({"cmake", "-B", "build", "-DCMAKE_CXX_COMPILER=" + program + "-c++", "-DCMAKE_BUILD_TYPE=Release",
           "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"},
          {{"CC", program + " cc"}, {"FC", program + "-fc"}});
  succeed({"cmake", "--build", "build"});
  EXPECT_EQ(recorded_calls("build/program"), 2U);
  EXPECT_THAT(succeed({program, "scan", "build"}).out,
              AllOf(HasSubstr(" loop.c:2: region in f"), HasSubstr("in 4 files")));
}

TEST_F(Compile, NamesThePackageOfAMissingCompiler) {
  for (const auto& [command, package] : {std::pair{"c++", "package clang-19"}, {"fc", "package flang-19"}}) {
    const Outcome outcome = shunt({command, "--version"}, {{"PATH", folder.path()}});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(package));
  }
}

}  // namespace
}  // namespace shunt::test
