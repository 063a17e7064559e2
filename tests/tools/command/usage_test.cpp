// The command line: help, the version, and mistakes.
#include <sstream>

#include "policy/variables/variables.hpp"
#include "tests/tools/command/shunt_command.hpp"

namespace shunt::test {
namespace {

class Usage : public ShuntCommand {
 protected:
  // The commands or steps that a help lists.
  Words listed_by(const Words& command) const {
    Words names;
    bool is_listing = false;
    for (const std::string& line : lines_of(shunt(command + Words{"--help"}).out)) {
      if (!line.starts_with(' ')) is_listing = line == "Subcommands:";
      if (is_listing && line.starts_with("  ") && line[2] != ' ')
        std::istringstream(line) >> names.emplace_back();
    }
    return names;
  }

  // Returns how many commands and steps it has seen.
  int expect_help_from(const Words& command) const {
    std::string typed = "shunt";
    for (const std::string& word : command) typed += " " + word;
    SCOPED_TRACE(typed);
    const Outcome brief = shunt(Words{"help"} + command);
    EXPECT_THAT(brief.out, HasSubstr("Usage: " + typed + " "));
    EXPECT_THAT(brief.out.substr(std::min(brief.out.find("Example"), brief.out.size())),
                HasSubstr("\n  " + typed));
    for (const Outcome& outcome : {brief, shunt(command + Words{"--help"}), shunt(command + Words{"-h"})}) {
      EXPECT_EQ(outcome.status, 0);
      EXPECT_THAT(outcome.out, StartsWith(brief.out));
      EXPECT_EQ(outcome.err, "");
    }
    int seen = 1;
    for (const std::string& name : listed_by(command)) seen += expect_help_from(command + Words{name});
    return seen;
  }
};

TEST_F(Usage, EveryCommandAndStepHasHelpWithAnExample) {
  EXPECT_GE(expect_help_from({}), 21);
  EXPECT_EQ(shunt({"--version"}).out, "shunt " SHUNT_VERSION "\n");
}

TEST_F(Usage, ACompilersHelpEndsWithItsOwnButNeedsNone) {
  EXPECT_THAT(shunt({"cc", "--help"}).out, testing::EndsWith(run({.argv = {"clang-19", "--help"}}).out));
  EXPECT_EQ(shunt({"cc", "--version"}).out, run({.argv = {"clang-19", "--version"}}).out);
  const Outcome alone = shunt({"fc", "--help"}, {{"PATH", folder.path()}});
  EXPECT_EQ(alone.status, 0);
  EXPECT_THAT(alone.out, HasSubstr("Usage: shunt fc"));
  EXPECT_THAT(alone.err, HasSubstr("flang-19"));
}

TEST_F(Usage, AMistypedCommandOrStepGetsThemAllNamed) {
  for (const Words& command : {Words{}, {"model"}, {"schedule"}}) {
    const Words names = listed_by(command);
    ASSERT_GE(names.size(), 3);
    const std::string kind = command.empty() ? "command" : "step";
    expect_refusal(command, 2, "name a " + kind);
    for (const Words& words : {command + Words{"frob"}, Words{"help"} + command + Words{"frob"}}) {
      expect_refusal(words, 2, "\"frob\" is no " + kind);
      const std::string message = shunt(words).err;
      for (const std::string& name : names) EXPECT_THAT(message, HasSubstr(" " + name));
    }
  }
}

TEST_F(Usage, MistakesExitWithTwoAndNameTheCause) {
  expect_refusal({}, 2, "name a command");
  expect_refusal({"run"}, 2, "name a program");
  expect_refusal({"run", "--threads", "2", "--"}, 2, "name a program");
  expect_refusal({"run", "--thraeds=2", "true"}, 2, "--thraeds");
  expect_refusal({"run", "--threads", "0", "true"}, 2, "from 1 to 1024");
  expect_refusal({"run", "--report", "--", "true"}, 2, "--report");
  expect_refusal({"run", "--report", "--threads=2", "true"}, 2, "--report");
  expect_refusal({"run", "--policy", "fast\nest", "true"}, 2, "auto, static, host");
  expect_refusal({"report"}, 2, "FILE");
  expect_refusal({"report", "--rows", "1.5", "a.json"}, 2, "whole number");
  expect_refusal({"report", "--rows", "3", "--all", "a.json"}, 2, "excludes");
}

TEST_F(Usage, TakesValuesAsPeopleTypeThem) {
  const std::string path = source("tests/tools/report/fixtures/first-release.json");
  const std::string three = shunt({"report", "--rows", "3", path}).out, usual = shunt({"report", path}).out;
  ASSERT_NE(three, usual);
  EXPECT_EQ(shunt({"report", "--rows", " 3 ,", path + "\r"}).out, three);
  EXPECT_EQ(shunt({"report", "--rows=", path, "--separate\r"}).out, usual);
  EXPECT_EQ(
      shunt({"run", "--threads", "4,2,", "--report", "~/r%p,\r", "printenv", "SHUNT_THREADS", "SHUNT_REPORT"},
            {{"HOME", "/home/a"}})
          .out,
      "4,2\n/home/a/r%p\n");
}

TEST_F(Usage, DocumentsEveryFlag) {
  const std::string page = read_file(source("docs/commands.md"));
  for (const Variable& variable : variables()) {
    EXPECT_THAT(shunt({"run", "--help"}).out, AllOf(HasSubstr(variable.flag), HasSubstr(variable.name)));
    EXPECT_THAT(page, HasSubstr(variable.flag));
  }
}

}  // namespace
}  // namespace shunt::test
