#include "tools/compile/scan/modules.hpp"

#include <map>
#include <set>

#include "backends/system/text.hpp"
#include "tools/command/input.hpp"

namespace shunt::tools {
namespace {

struct Modules {
  std::set<std::string> defined, used;
};

void note_statement(std::string_view statement, Modules& modules) {
  std::string text = lower_case(statement);
  std::ranges::replace_if(
      text, [](char c) { return is_blank(c) || std::string_view(",:()&").find(c) != std::string::npos; },
      ' ');
  const std::vector<std::string_view> words = split_items(text, ' ');
  if (words.size() < 2) return;
  if (words[0] == "module" && words.size() == 2) modules.defined.emplace(words[1]);
  if (words[0] == "use") modules.used.emplace(words[words[1] == "non_intrinsic" && words.size() > 2 ? 2 : 1]);
  if (words[0] == "submodule") {
    modules.used.insert(words.begin() + 1, words.end() - 1);
    modules.defined.emplace(words.back());
  }
}

// A file that cannot be read has none, and gets the compiler's message later.
Modules modules_of(const Unit& unit) try {
  constexpr size_t most_mebibytes = 256;
  Modules modules;
  TextFile source(unit.path(), most_mebibytes);
  while (const auto line = source.next_line()) {
    const std::string_view code = line->substr(0, line->find('!'));
    for (const std::string_view statement : split_items(code, ';')) note_statement(statement, modules);
  }
  return modules;
} catch (const FileFailure&) {
  return {};
}

}  // namespace

std::vector<std::vector<size_t>> module_providers(const std::vector<Unit>& units) {
  std::vector<Modules> modules(units.size());
  std::map<std::string, std::vector<size_t>> definers;
  for (size_t i = 0; i < units.size(); ++i) {
    if (units[i].compiler == &fortran_compiler) modules[i] = modules_of(units[i]);
    for (const std::string& name : modules[i].defined) definers[name].push_back(i);
  }
  std::vector<std::vector<size_t>> providers(units.size());
  for (size_t i = 0; i < units.size(); ++i) {
    const auto shared_folders = [&, folder = units[i].path().parent_path()](size_t other) {
      const std::filesystem::path other_folder = units[other].path().parent_path();
      return std::distance(folder.begin(), std::ranges::mismatch(folder, other_folder).in1);
    };
    for (const std::string& name : modules[i].used) {
      if (definers.contains(name) && !modules[i].defined.contains(name))
        providers[i].push_back(std::ranges::max(definers[name], {}, shared_folders));
    }
  }
  return providers;
}

}  // namespace shunt::tools
