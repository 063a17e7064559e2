// The C API, and the variables, values and flags of interface.txt.
#include "policy/variables/variables.hpp"
#include "tests/promises/listing.hpp"

namespace shunt::test {
namespace {

// A declaration that differs from the header's does not compile.
TEST(Promised, DeclarationsOfTheCApi) {
  const std::string path = source("tests/promises/released_api.c");
  const Outcome outcome = run({.argv = {"gcc", "-std=c11", "-Wall", "-Wstrict-prototypes", "-Werror",
                                        "-fsyntax-only", "-I", built("include"), path}});
  EXPECT_EQ(outcome.status, 0) << outcome;
  const auto names_in_file = [](const std::string& file) {
    const std::vector<std::string> names = lines_of(
        run({.argv = {"sh", "-c", R"(gcc -fpreprocessed -E "$0" | grep -oiE '\bshunt_\w+')", file}}).out);
    return Names(names.begin(), names.end());
  };
  Names declared = names_in_file(built("include/shunt.h"));
  ASSERT_EQ(declared.erase("SHUNT_H"), 1);
  expect_as_listed(declared, names_in_file(path));
}

TEST(Promised, VariablesAndTheirValues) {
  Names known, listed;
  for (const Variable& variable : variables()) known.insert(variable.name);
  for (const auto& [heading, values] : sections_of("interface.txt")) {
    if (heading[0] != "variable") continue;
    listed.insert(heading[1]);
    const auto variable = std::ranges::find(variables(), heading[1], &Variable::name);
    for (const std::string& value : variable != variables().end() ? values : std::vector<std::string>{}) {
      Settings settings;
      EXPECT_EQ(apply(*variable, value, settings), std::nullopt);
    }
  }
  expect_as_listed(known, listed);
}

// As "shunt model train --epochs", and with "=" after a flag that takes a value.
void add_flags_of(const std::string& command, Names& flags) {
  const std::string help =
      run({.argv = {"sh", "-c", "\"$0\" help " + command.substr(5), built("bin/shunt")}}).out;
  bool lists_commands = false;
  for (const std::string& line : lines_of(help)) {
    if (!line.starts_with(' ')) lists_commands = line == "Subcommands:";
    if (!line.starts_with("  ") || line[2] == ' ') continue;
    const size_t end = std::min(line.find(' ', 2), line.size());
    std::istringstream names(line.substr(2, end - 2));
    const std::string rest = line.substr(end);
    const bool takes_value = rest.size() > 2 && std::isupper(rest[1]) != 0 &&
                             !rest.starts_with(" Excludes") && !rest.starts_with(" Needs");
    for (std::string name; std::getline(names, name, ',');) {
      const std::string words = (command + " ").append(name);
      if (lists_commands) add_flags_of(words, flags);
      if (name.starts_with('-')) flags.insert(words + (takes_value ? "=" : ""));
    }
  }
}

TEST(Promised, CommandsAndTheirFlags) {
  Names flags;
  add_flags_of("shunt", flags);
  expect_as_listed(flags, promised("flags"));
}

}  // namespace
}  // namespace shunt::test
