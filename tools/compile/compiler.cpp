#include "tools/compile/compiler.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "tools/launch/layout.hpp"
#include "tools/plugin/pass/channel.hpp"

namespace shunt::tools {
namespace {

std::string plugin_path() {
  const std::filesystem::path path = installed_file("lib/shunt/private") / "plugin.so";
  if (!exists(path)) {
    throw Failure(
        "this Shunt was built without its compiler plugin: install llvm-19-dev, and build it again");
  }
  return path;
}

}  // namespace

const Compiler* compiler_for(const Argument& input) {
  if (input.language.starts_with("c++")) return &cxx_compiler;
  if (input.language == "c" || input.language == "c-header" || input.language == "cpp-output")
    return &c_compiler;
  if (input.language.starts_with('f')) return &fortran_compiler;
  if (!input.language.empty()) return nullptr;
  std::string suffix = std::filesystem::path(input.text()).extension();
  const auto is_among = [&](std::string_view list) {
    return std::ranges::count(split_words(list), suffix) > 0;
  };
  if (is_among(".c .i .h")) return &c_compiler;
  for (char& c : suffix) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (is_among(".c .cc .cp .cpp .cxx .c++ .ii .h .hh .hpp .hxx")) return &cxx_compiler;
  if (is_among(".f .for .ftn .fpp .f77 .f90 .f95 .f03 .f08 .f18")) return &fortran_compiler;
  return nullptr;
}

bool opts_out(const std::vector<Argument>& arguments) {
  bool is_out = false;
  for (const Argument& argument : arguments) {
    if (argument.is_any_of({opt_out_flag, opt_in_flag})) is_out = argument.text() == opt_out_flag;
  }
  return is_out;
}

Words command_start(const Compiler& compiler, bool loads_plugin) {
  Words flags;
  // Asking for remarks, of no pass, makes the compiler track lines without emitting debugging information.
  if (loads_plugin) flags = {"-fpass-plugin=" + plugin_path(), "-Rpass=^$"};
  if (&compiler != &fortran_compiler) {
    flags.insert(flags.begin(), "--start-no-unused-arguments");
    flags.insert(flags.end(), {"-idirafter", installed_file("include"), "--end-no-unused-arguments"});
  }
  flags.insert(flags.begin(), compiler.program);
  return flags;
}

Environment plugin_variables(const std::vector<Argument>& arguments) {
  Environment variables;
  for (const Argument& argument : arguments) {
    if (argument.starts_with_any({"-ffile-prefix-map=", "-fdebug-prefix-map="}))
      variables[plugin::channel::prefix_maps] += argument.text().substr(argument.text().find('=') + 1) + '\n';
  }
  if (opts_out(arguments)) variables[plugin::channel::opted_out] = "1";
  return variables;
}

void become(const Compiler& compiler, const Words& command) {
  std::vector<const char*> words;
  for (const std::string& word : command) words.push_back(word.c_str());
  words.push_back(nullptr);
  execvp(compiler.program, const_cast<char**>(words.data()));
  if (errno == ENOENT)
    throw Failure("{} is not in PATH: install the package {}", compiler.program, compiler.package);
  throw Failure("cannot run {}: {}", compiler.program, std::strerror(errno));
}

}  // namespace shunt::tools
