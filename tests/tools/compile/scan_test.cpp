// shunt scan, and the ways to opt out that it shows.
#include <nlohmann/json.hpp>

#include "tests/tools/compile/with_plugin.hpp"

namespace shunt::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::IsEmpty;

class Scan : public WithPlugin {
 protected:
  json scan(const Words& words) const {
    return json::parse(succeed(Words{program, "scan", "--json"} + words).out);
  }

  std::set<fs::path> files() const {
    return {fs::recursive_directory_iterator(folder.path()), fs::recursive_directory_iterator()};
  }

  static Words column(const json& list, const char* key) {
    Words values;
    for (const json& item : list) values.push_back(item.at(key));
    return values;
  }

  static Words places(const json& list) {
    Words values;
    for (const json& item : list)
      values.push_back(item.at("file").get<std::string>() + ":" + item.at("line").dump());
    return values;
  }

  static std::string matmul_in(const std::string& name, const std::string& inside = "") {
    return "      subroutine " + name + "(a, c)\n" + inside +
           "      real a(9, 9), c(9, 9)\n      c = matmul(a, a)\n      end\n";
  }
};

TEST_F(Scan, ListsOperatorsRegionsAndNearMisses) {
  write("a b.f90", matmul_in("square") + "subroutine whole(i)\ninteger i(9, 9)\ni = matmul(i, i)\nend\n");
  write("-loop.c", axpy_declaration + region_in("spread"));
  const json found = scan({"a b.f90", "./-loop.c"});
  EXPECT_EQ(found.at("operators"),
            json::parse(R"([{"operator": "matmul", "function": "square", "file": "a b.f90",
      "line": 3, "formula": "C[i,j] = sum_k A[i,k]*B[k,j]", "domain": "", "layout": "", "reason": ""}])"));
  EXPECT_THAT(places(found.at("rejected")), ElementsAre("a b.f90:7"));
  EXPECT_THAT(places(found.at("regions")), ElementsAre("./-loop.c:2"));
  EXPECT_THAT(
      shunt({"scan", "a b.f90"}).out,
      AllOf(StartsWith("Operators\n  a b.f90:3: matmul in square\n    C[i,j] = sum_k A[i,k]*B[k,j]\n"),
            HasSubstr("left as written: the operands are not"),
            testing::EndsWith("1 operator, 0 regions, 1 near miss in 1 file\n")));
}

TEST_F(Scan, WritesNothingWhateverTheFlags) {
  write("a.c", axpy_declaration + region_in("f"));
  write("m.f90", "module m\nend module\n");
  fs::create_directory(folder / "tmp");
  const auto before = files();
  const Environment tmp{{"TMPDIR", folder / "tmp"}};
  succeed({program, "scan", "a.c", "--", "-c", "-o", "a.o", "-MMD", "-MF", "a.d", "-save-temps", "--coverage",
           "-lm", "-Werror"},
          tmp);
  succeed({program, "scan", "m.f90", "--", "-J", "tmp"}, tmp);
  EXPECT_EQ(files(), before);
}

TEST_F(Scan, GivesTheCompilersMessageAndGoesOn) {
  write("bad.c", "int a = ;\n");
  write("good.c", axpy_declaration + region_in("f"));
  const Outcome outcome = shunt({"scan", "--json", "bad.c", "missing.c", "good.c"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("bad.c:1:9: error: expected expression"),
                                 HasSubstr("missing.c: No such file")));
  const json found = json::parse(outcome.out);
  EXPECT_THAT(places(found.at("regions")), ElementsAre("good.c:2"));
  EXPECT_THAT(column(found.at("failed"), "file"), ElementsAre("bad.c"));
}

TEST_F(Scan, MergesTemplatesAndHeadersAndSkipsSystemNearMisses) {
  write(
      "system/old.h",
      "extern \"C\" " + std::string(axpy_declaration) +
          "void old(int n, double* y) { for (int i = 0; i < n; i++) cblas_daxpy(n, 2, y + i, 1, y, 1); }\n");
  write("include/shared.hpp", "#include <old.h>\nnamespace space { template <int> " + region_in("f") + "}\n");
  write("a.cpp", "#include <shared.hpp>\nauto a = space::f<1>, b = space::f<2>;\n");
  write("sub/b.cpp", "#include \"../include/shared.hpp\"\nauto a = space::f<1>;\n");
  const json found = scan({"a.cpp", "sub/b.cpp", "--", "-Iinclude", "-isystem", "system"});
  EXPECT_THAT(places(found.at("regions")), ElementsAre("include/shared.hpp:2"));
  EXPECT_THAT(column(found.at("regions"), "function"), ElementsAre("space::f<1>"));
  EXPECT_THAT(found.at("rejected"), IsEmpty());
  EXPECT_THAT(places(scan({"a.cpp", "--", "-Iinclude", "-Isystem"}).at("rejected")),
              ElementsAre("system/old.h:2"));
}

TEST_F(Scan, ReadsCommandsThatWereWrittenForGcc) {
  write("src/a.c", "#include \"a.h\"\n" + region_in("NAME") + "old() { return strlen(TEXT); }\n");
  write("src/b.c", "extern \"C\" " + std::string(axpy_declaration) + region_in("in_cxx"));
  write("my include/a.h", axpy_declaration);
  write("build/flags", "-DNAME=named");
  write("build/compile_commands.json",
        "\xef\xbb\xbf"
        R"([
    {"directory": ".", "file": "../src/a.c", "command":
     "ccache gcc -O2 -I\"../my include\" @flags -DTEXT=\\\"x\\\" -fipa-pta -Wlogical-op -Werror -MD -o a.o -c ../src/a.c"},
    {"directory": "../src", "file": "b.c", "arguments": ["g++-12", "-O2", "-fcoroutines", "-c", "b.c"]},
    {"directory": ".", "file": "start.S", "command": "gcc -c start.S"}])");
  const auto before = files();
  const json found = scan({"build/compile_commands.json"});
  EXPECT_THAT(places(found.at("regions")), ElementsAre("src/a.c:2", "src/b.c:2"));
  EXPECT_THAT(column(found.at("regions"), "function"), ElementsAre("named", "in_cxx"));
  EXPECT_EQ(files(), before);
}

TEST_F(Scan, BuildsFortranModulesInOrderBesideGfortransOwn) {
  write("a_user.f90", matmul_in("user", "USE Middle, only: k\n"));
  write("b_middle.f90", "module middle\nuse :: base\nend module\n");
  write("c_base.f90", "MODULE base ! kinds\ninteger, parameter :: k = 8\nend module\n");
  succeed({"gfortran", "-fsyntax-only", "c_base.f90", "b_middle.f90"});
  json commands;
  for (const std::string file : {"a_user.f90", "b_middle.f90", "c_base.f90"}) {
    commands.push_back({{"directory", folder.path()},
                        {"file", file},
                        {"command", "gfortran -std=legacy -ffree-line-length-none -J. -I. -c " + file}});
  }
  write("compile_commands.json", commands.dump());
  EXPECT_THAT(places(scan({"."}).at("operators")), ElementsAre("a_user.f90:4"));
}

TEST_F(Scan, RefusesBadInputByName) {
  for (const auto& [text, cause] :
       {std::pair{"[{", "parse error at line 1"},
        {"{}", "is a list of commands"},
        {"[]", "has no command"},
        {R"([{"directory": ".", "file": "a.c", "command": ""}])", "not a compiler followed by"},
        {"[1]", "entry 1: it is not an object"},
        {R"([{"directory": ".", "file": "a.c"}])", "entry 1: \"command\" is missing"},
        {R"([{"directory": ".", "file": "a.c", "arguments": [1]}])", "not a list of strings"}}) {
    write("commands.json", text);
    expect_refusal({"scan", "commands.json"}, 1, cause);
  }
  fs::resize_file(folder / "commands.json", (128 << 20) + 1);
  expect_refusal({"scan", "commands.json"}, 1, "limit of 128 MiB");
  write("notes.txt", "");
  expect_refusal({"scan", "notes.txt"}, 1, "not of C, C++ or Fortran");
  expect_refusal({"scan", "."}, 1, "compile_commands.json: No such file");
  expect_refusal({"scan"}, 2, "FILE is required");
  expect_refusal({"scan", "a.c", "--", "-I"}, 2, "-I needs a value");
}

TEST_F(Scan, ShowsWhichFunctionsAreOptedOutInC) {
  const std::string loop = "  for (int i = 0; i < n; i++) cblas_daxpy(n, 2, x, 1, y + i * n, 1);\n";
  write("src/a.c", axpy_declaration + region_in("before") +
                       "/*\r\n * SHUNT:OFF, since the order matters\r\n */\n" + region_in("above") +
                       region_in("after") + "void inside(int n, double* x, double* y) {\n  // shunt: off\n" +
                       loop + "}\n" + "const char* text = \"shunt: off\";\n" + region_in("quoted") +
                       "// shunt: offset\n" + region_in("other_word") +
                       "__attribute__((annotate(\"shunt: off\")))\n" + region_in("annotated"));
  for (const Words& flags : {Words{}, {"-g", "-ffile-prefix-map=" + folder.path() + "=/elsewhere"}}) {
    const json found = scan(Words{folder / "src/a.c", "--"} + flags);
    EXPECT_THAT(column(found.at("regions"), "function"),
                ElementsAre("before", "after", "quoted", "other_word"));
    EXPECT_THAT(column(found.at("rejected"), "function"), ElementsAre("above", "inside", "annotated"));
    EXPECT_THAT(column(found.at("rejected"), "reason"), testing::Each(StartsWith("opted out")));
  }
}

TEST_F(Scan, ShowsWhichProceduresAreOptedOutInBothFortranForms) {
  write("fixed.f", matmul_in("one") + "C     SHUNT: OFF\n" + matmul_in("two") + matmul_in("three") +
                       matmul_in("four", "*shunt: off\n"));
  write("free.f90", matmul_in("five", "  ! shunt: off\n") + matmul_in("six"));
  const json found = scan({"fixed.f", "free.f90"});
  EXPECT_THAT(column(found.at("operators"), "function"), ElementsAre("one", "three", "six"));
  EXPECT_THAT(column(found.at("rejected"), "function"), ElementsAre("two", "four", "five"));
}

TEST_F(Scan, ShowsWhyAWholeFileIsOptedOut) {
  write("a.c", axpy_declaration + region_in("f"));
  write("b.c", axpy_declaration + region_in("f") + "\n// shunt: off file\n");
  for (const auto& [words, reason] : {std::pair{Words{"b.c"}, "`shunt: off file`"},
                                      {{"a.c", "--", "-fno-shunt"}, "-fno-shunt"},
                                      {{"a.c", "--", "-fsanitize=address"}, "a sanitizer"},
                                      {{"a.c", "--", "-frounding-math"}, "strict floating point"}}) {
    const json found = scan(words);
    EXPECT_THAT(found.at("regions"), IsEmpty());
    EXPECT_THAT(column(found.at("rejected"), "reason"), ElementsAre(HasSubstr(reason)));
  }
}

}  // namespace
}  // namespace shunt::test
