// The man page and bash's completion, held to `shunt ... --help`.
#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

using Names = std::set<std::string>;
using testing::IsSupersetOf;

// The words of the text that start with `start`.
Names names_starting(const std::string& start, std::string text) {
  for (char& c : text) c = std::isalnum(c) != 0 || c == '-' || c == '_' ? c : ' ';
  Names names;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (word.starts_with(start) && word.size() > start.size()) names.insert(word);
  }
  return names;
}

struct Help {
  Names commands, flags, variables;
};

// Without what a compiler adds of its own.
Help help_of(const std::string& command) {
  std::string text = run({.argv = {"sh", "-c", "\"$0\" " + command + " --help", built("bin/shunt")}}).out;
  text = text.substr(0, text.find("OVERVIEW:"));
  Help help{.commands = {}, .flags = {}, .variables = names_starting("SHUNT_", text)};
  bool lists_commands = false;
  for (const std::string& line : lines_of(text)) {
    if (!line.starts_with(' ')) lists_commands = line == "Subcommands:";
    if (!line.starts_with("  ") || line[2] == ' ') continue;
    const std::string first = line.substr(2, line.find(' ', 2) - 2);
    if (lists_commands) help.commands.insert(first);
    if (first.starts_with('-')) help.flags.merge(names_starting("-", first));
  }
  return help;
}

// The text under each heading, without changes of font.
std::map<std::string, std::string> manual_sections() {
  const Outcome plain =
      run({.argv = {"sed", R"(s/\\f[BIR]//g; s/\\-/-/g)", built("share/man/man1/shunt.1")}});
  std::map<std::string, std::string> sections;
  std::string heading;
  for (const std::string& line : lines_of(plain.out)) {
    if (line.starts_with(".SH ") || line.starts_with(".SS ")) {
      heading = line.substr(4) + ",";
      EXPECT_FALSE(sections.contains(heading)) << "the man page has it twice: " << line;
    }
    sections[heading] += line + "\n";
  }
  return sections;
}

TEST(ManPage, HasEachCommandStepAndFlagOfTheHelpAndNoOther) {
  const auto sections = manual_sections();
  const Names common = names_starting("-", sections.at("OPTIONS,") + sections.at("SETTINGS,"));
  const Help top = help_of("");
  ASSERT_THAT(top.commands, IsSupersetOf({"run", "model", "c++"}));
  EXPECT_THAT(common, IsSupersetOf(top.flags));
  for (const std::string& command : top.commands) {
    SCOPED_TRACE(command);
    const auto section = std::ranges::find_if(sections, [&](const auto& each) {
      return each.first.find("shunt " + command + ",") != std::string::npos;
    });
    ASSERT_TRUE(section != sections.end()) << "the man page has no section for it";
    Help help = help_of(command);
    for (const std::string& step : help.commands) {
      EXPECT_THAT(section->second, HasSubstr(".TP\n" + step + " "));
      help.flags.merge(help_of((command + " ").append(step)).flags);
    }
    EXPECT_THAT(help.flags, IsSupersetOf(names_starting("--", section->second)));
    Names described = names_starting("-", section->second);
    described.insert(common.begin(), common.end());
    EXPECT_THAT(described, IsSupersetOf(help.flags));
  }
}

TEST(ManPage, HasEachVariable) {
  const Names variables = help_of("run").variables;
  EXPECT_THAT(variables, Contains("SHUNT_POLICY"));
  EXPECT_EQ(names_starting("SHUNT_", manual_sections().at("SETTINGS,")), variables);
}

// What bash is offered after `shunt` and these words, which are broken as bash breaks them. "<files>" stands
// for its own completion of file names.
Names completions(const std::string& typed) {
  const Outcome outcome = run({.argv = {"bash", "-c", R"sh(
        source "$0"
        compopt() { [[ $2 != default ]] || echo '<files>'; }
        COMP_LINE="shunt $1" COMP_POINT=${#COMP_LINE}
        read -ra COMP_WORDS <<<"${COMP_LINE//=/ = }"
        [[ $COMP_LINE != *' ' ]] || COMP_WORDS+=('')
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _shunt
        for word in "${COMPREPLY[@]}"; do echo "$word"; done)sh",
                                        built("share/bash-completion/completions/shunt"), typed},
                               .env = {{"PATH", built("bin") + ":/usr/bin:/bin"}}});
  EXPECT_EQ(outcome.err, "") << typed;
  const auto lines = lines_of(outcome.out);
  return {lines.begin(), lines.end()};
}

TEST(Completion, OffersTheCommandsStepsAndFlagsOfTheHelp) {
  EXPECT_EQ(completions(""), help_of("").commands);
  EXPECT_THAT(completions("r"), ElementsAre("report", "run"));
  EXPECT_THAT(completions("help model t"), ElementsAre("train"));
  EXPECT_THAT(completions("model "), ElementsAre("bench", "compare", "measure", "train"));
  for (const std::string command : {"run", "report", "scan", "model bench"}) {
    EXPECT_EQ(completions(command + " -"), help_of(command).flags) << command;
  }
  EXPECT_THAT(completions("report --rows=5 --all a.json --ht"), ElementsAre("--html"));
  EXPECT_THAT(completions("cc -fno-sh"), Contains("-fno-shunt"));
}

TEST(Completion, OffersFilesButNotForANumber) {
  for (const char* typed : {"report ", "report --diff a", "report --html ", "run --report=r", "model train ",
                            "scan a.c -- ", "run -- csdp ", "run csdp --thr"}) {
    EXPECT_THAT(completions(typed), ElementsAre("<files>")) << typed;
  }
  EXPECT_THAT(completions("report --rows "), IsEmpty());
}

TEST(Completion, OffersProgramsToRun) {
  for (const char* typed :
       {"run -- mkdi", "run mkdi", "doctor mkdi", "run --threads 2 --policy=auto,dgemm=blis -- mkdi"}) {
    EXPECT_THAT(completions(typed), Contains("mkdir")) << typed;
  }
}

}  // namespace
}  // namespace shunt::test
