// The reader of workloads.json, and the check of a result.
#include "tools/bench/programs/workload.hpp"

#include <filesystem>

#include "tests/tools/command/shunt_command.hpp"

namespace shunt::test {
namespace {

using tools::programs::last_number;
using tools::programs::read_workloads;

class WorkloadsFile : public ShuntCommand {
 protected:
  // A good entry, in which `more` overrides keys.
  static std::string entry(const std::string& more = {}) {
    return R"j({"name": "a", "command": ["cat", "{dir}/x:{dir}"], "result": "r (.*)", "expected": 2, )j"
           R"("tolerance": 0.1)" +
           (more.empty() ? "" : ", " + more) + "}";
  }

  void expect_bad(const std::string& text, const std::string& cause) const {
    write_file(folder / "set/workloads.json", text);
    expect_refusal({"bench", "--programs", "set"}, 1, "set/workloads.json: " + cause);
  }

  void expect_bad_entry(const std::string& more, const std::string& cause) const {
    expect_bad("[" + entry(R"("name": "b")") + "," + entry(more) + "]", "entry 2: " + cause);
  }
};

TEST_F(WorkloadsFile, IsReadAsAnEditorSavesIt) {
  write_file(folder / "workloads.json", "\xef\xbb\xbf// Mine\r\n[\r\n\t" +
                                            entry(R"("name": " A ", "packages": null, "note": 1)") +
                                            "\r\n]\r\n\r\n");
  const auto workloads = read_workloads(folder.path());
  ASSERT_EQ(workloads.size(), 1);
  EXPECT_EQ(workloads[0].name, "A");
  EXPECT_THAT(workloads[0].command, ElementsAre("cat", folder / "x:" + folder.path()));
  EXPECT_EQ(workloads[0].expected, 2);
  EXPECT_EQ(workloads[0].tolerance, 0.1);
}

TEST_F(WorkloadsFile, IsRefusedWithItsCause) {
  expect_refusal({"bench", "--programs", "."}, 1, "workloads.json: No such file");
  expect_bad(" \n", "the file is empty");
  expect_bad("[]", "it lists no program");
  expect_bad(entry(), "it is not a JSON list");
  expect_bad("[\n" + entry() + ",\n]", "parse error at line 3");
  expect_bad("[3]", "entry 1: it is not a JSON object");
  expect_bad(R"([{"name": "a"}])", "entry 1: it has no \"command\"");
  expect_bad_entry(R"("name": "b")", "an earlier one is named \"b\" too");
  expect_bad_entry(R"("name": " ")", "\"name\" is empty");
  expect_bad_entry(R"("command": "cat x")", "\"command\" is not a list of strings");
  expect_bad_entry(R"("command": [])", "\"command\" is empty");
  expect_bad_entry(R"("command": ["a\u0000b"])", "\"command\" holds a zero byte");
  expect_bad_entry(R"("expected": "2")", "\"expected\" is not a number");
  expect_bad_entry(R"("tolerance": -1e-6)", "\"tolerance\" is a relative error");
  expect_bad_entry(R"("result": "r (")", "\"result\" is not a regular expression");
  expect_bad_entry(R"("result": "r .*")", "\"result\" has no group");
  expect_bad_entry(R"("packages": [1])", "\"packages\" is not a list of strings");
}

TEST_F(WorkloadsFile, HasLimits) {
  expect_bad("[" + std::string(1 << 20, ' ') + "]", "the file is larger than the limit of 1 MiB");
  expect_bad(std::string(100, '['), "it nests deeper than the limit");
  std::string many = "[0";
  for (int i = 0; i < 1000; ++i) many += ",0";
  expect_bad(many + "]", "it has more than the limit of 1000 programs");
  expect_bad_entry(R"("result": ")" + std::string(201, '(') + "\"", "\"result\" is longer than the limit");
}

TEST(ShippedWorkloads, HaveTheirInputsAndListTheirPackages) {
  const std::string folder = built("share/shunt/programs");
  const std::string packages = read_file(source("tools/setup/packages/programs.txt"));
  for (const auto& workload : read_workloads(folder)) {
    const auto input =
        std::ranges::find_if(workload.command, [&](const auto& word) { return word.starts_with(folder); });
    EXPECT_TRUE(input != workload.command.end() && std::filesystem::exists(*input)) << workload.name;
    EXPECT_FALSE(workload.packages.empty()) << workload.name;
    for (const std::string& package : workload.packages)
      EXPECT_THAT(packages, HasSubstr("\n" + package + " "));
  }
}

TEST(WorkloadResult, IsInTheLastLineThatMatches) {
  EXPECT_EQ(last_number("r 1\nr 2\r\n\nother r 3\n", "(?m)^r (\\S+)$"), 2);
  EXPECT_EQ(last_number("r -1.5D+03", "r (\\S+)"), -1500);
  EXPECT_EQ(last_number("4 r\n" + std::string(1 << 20, 'x'), "^(\\S+) r"), 4);
  EXPECT_EQ(last_number("\n\nnothing\n", "r (\\S+)"), std::nullopt);
}

TEST(WorkloadResult, IsWrongPastItsToleranceOrWithoutANumber) {
  const tools::programs::Workload workload{"a", {"a"}, "r (\\S+)", -200, 0.01, {}};
  EXPECT_EQ(fault_in_result(workload, "r -201.9"), "");
  EXPECT_THAT(fault_in_result(workload, "r -202.1"), StartsWith("-202.1 in place of -200"));
  EXPECT_THAT(fault_in_result(workload, "r nan"), StartsWith("nan in place of"));
  EXPECT_THAT(fault_in_result(workload, "r -200\nr *****"), HasSubstr("no number"));
}

}  // namespace
}  // namespace shunt::test
