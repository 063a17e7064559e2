#include "tools/compile/compile.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/command/failure.hpp"
#include "tools/compile/link.hpp"

namespace shunt::tools {
namespace {

namespace fs = std::filesystem;

void print_help(const Compiler& compiler) {
  fmt::print(
      "Usage: shunt {0} [ARGUMENTS OF {1}...]\n\n"
      "Compiles {2} with {1}, and hands the linear algebra in its loops to Shunt.\n"
      "Sums are reordered, as in any BLAS. Programs find Shunt with no setting.\n\n"
      "  -fno-shunt            Leave this file as it is written\n"
      "  -Rpass=shunt          Say what was replaced\n"
      "  -Rpass-missed=shunt   Say what was not, and why\n\n"
      "A comment `shunt: off` in or above a function leaves that alone, and `shunt: off file` the file.\n\n"
      "Examples:\n  make CC='shunt cc' CXX='shunt c++' FC='shunt fc'\n"
      "  cmake -DCMAKE_C_COMPILER=shunt-cc -B build\n  shunt {0} -O2 -Rpass=shunt solver.{3} -o solver\n\n",
      compiler.command, compiler.program, compiler.language,
      &compiler == &c_compiler     ? "c"
      : &compiler == &cxx_compiler ? "cpp"
                                   : "f90");
  std::fflush(stdout);
}

// The compiler's own help follows Shunt's, since build systems search that for flags.
[[noreturn]] void help(const Compiler& compiler, bool adds_compilers_own) try {
  print_help(compiler);
  if (adds_compilers_own) become(compiler, {compiler.program, "--help"});
  std::exit(0);
} catch (const Failure& missing) {
  complain(missing.what());
  std::exit(0);
}

[[noreturn]] void compile(const Compiler& compiler, Words words) {
  const Words expanded = expand_response_files(words);
  const std::vector<Argument> arguments = parse_arguments(expanded);
  // Response files stay closed, unless they hold a flag that the compiler must not see.
  if (std::ranges::count_if(expanded, is_own_flag) > std::ranges::count_if(words, is_own_flag))
    words = expanded;
  std::erase_if(words, is_own_flag);
  if (words == Words{"--help"} || words == Words{"-h"}) help(compiler, words[0] == "--help");

  // flang warns of a flag for the plugin if it has nothing to compile.
  const bool has_source = std::ranges::any_of(arguments, [&](const Argument& argument) {
    return argument.is_input() && (&compiler != &fortran_compiler || compiler_for(argument) != nullptr ||
                                   argument.text().starts_with('@'));
  });
  Words command = command_start(compiler, has_source && !opts_out(arguments));
  append(command, can_link_library(arguments) ? with_library(words, arguments) : words);
  export_variables(plugin_variables(arguments));
  become(compiler, command);
}

}  // namespace

void compile_if_asked(int argc, char** argv) {
  if (argc < 1) return;
  const std::string name = fs::path(argv[0]).filename();
  for (const Compiler& compiler : compilers) {
    if (name == std::string("shunt-") + compiler.command) compile(compiler, Words(argv + 1, argv + argc));
  }
  for (const Compiler& compiler : compilers) {
    if (argc > 1 && std::string_view(argv[1]) == compiler.command)
      compile(compiler, Words(argv + 2, argv + argc));
    if (argc == 3 && Words(argv + 1, argv + argc) == Words{"help", compiler.command}) help(compiler, false);
  }
}

}  // namespace shunt::tools
