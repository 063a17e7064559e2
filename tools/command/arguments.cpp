#include "tools/command/arguments.hpp"

#include <span>

#include "policy/variables/variables.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {
namespace {

// After `--report=` with nothing behind it, CLI11 would take the next word for the value.
void add_word(std::vector<std::string>& words, std::string_view word) {
  // A script with Windows line ends leaves one on the last word of each command.
  if (word.ends_with('\r')) word.remove_suffix(1);
  const bool is_emptied = word.starts_with("--") && word.find('=') == word.size() - 1;
  words.emplace_back(word.substr(0, word.size() - (is_emptied ? 1 : 0)));
  if (is_emptied) words.emplace_back();
}

}  // namespace

Arguments divide_arguments(int argc, char** argv) {
  const std::string_view command = argc < 2 ? "" : argv[1];
  const auto divided = [&](int own_end, int rest) {
    Arguments arguments{{}, argv + rest};
    for (int i = 1; i < own_end; ++i) add_word(arguments.own, argv[i]);
    return arguments;
  };
  if (command == "help" && (argc == 2 || argv[2][0] != '-')) {
    Arguments arguments{{argv + 2, argv + argc}, argv + argc};
    arguments.own.emplace_back("--help");
    return arguments;
  }
  for (int i = 2; i < argc && (command == "run" || command == "scan"); ++i) {
    const std::string_view word = argv[i];
    if (word == "--") return divided(i, i + 1);
    if (command == "scan") continue;
    if (!word.starts_with('-')) return divided(i, i);
    const bool takes_value = std::ranges::any_of(variables(), [&](const auto& v) { return word == v.flag; });
    if (takes_value && i + 1 < argc && !std::string_view(argv[i + 1]).starts_with("--")) ++i;
  }
  return divided(argc, argc);
}

void require_one_of(const std::vector<std::string>& names, const char* kind, const std::string& word) {
  if (std::ranges::count(names, word) > 0) return;
  throw UsageError("{}name a {}: {} or {} (see --help)",
                   word.empty() ? "" : fmt::format("{} is no {}; ", in_quotes(word), kind), kind,
                   fmt::join(std::span(names).first(names.size() - 1), ", "), names.back());
}

}  // namespace shunt::tools
