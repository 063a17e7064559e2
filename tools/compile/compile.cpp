#include "tools/compile/compile.hpp"

#include <sys/utsname.h>

#include <algorithm>

#include "tools/launch/layout.hpp"

namespace shunt::tools {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<Argument>;

bool is_header(const Argument& input) {
  if (!input.language.empty()) return input.language.ends_with("-header");
  return std::ranges::count(std::array{".h", ".H", ".hh", ".hpp", ".hxx"},
                            fs::path(input.text()).extension()) > 0;
}

bool is_for_linker(const Argument& argument) {
  if (argument.is_input()) return !is_header(argument);
  return argument.starts_with_any({"-l", "-Wl,", "-Xlinker"});
}

bool is_other_machine(const Argument& argument) {
  if (argument.is_any_of({"-m16", "-m32", "-mx32"})) return true;
  if (!argument.starts_with_any({"-target", "--target="})) return false;
  utsname system{};
  uname(&system);
  return !argument.value_after("--target").starts_with(system.machine);
}

bool rules_out_library(const Argument& argument) {
  return argument.is_any_of({"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "--precompile", "--analyze",
                             "-emit-ast", "--compile", "--assemble", "--preprocess", "-r", "-Wl,-r",
                             "-static", "--static", "-static-pie", "-ffreestanding"}) ||
         is_other_machine(argument) || argument.lacks_value();
}

bool names_library(const Argument& argument) {
  if (argument.is_input()) return fs::path(argument.text()).filename().string().starts_with("libshunt.so");
  return argument.text().starts_with("-l") && argument.value_after("-l") == "shunt";
}

// Generated code refers to the library weakly, which --as-needed does not count as a need.
Words needed(const fs::path& library) {
  return {"-Wl,--push-state,--no-as-needed", library, "-Wl,--pop-state"};
}

// The stub comes first, so that Shunt is loaded ahead of any BLAS. It has no BLAS routines, so the linker
// still needs the user's library for them, and that becomes the host. Folders come last, behind the user's.
Words with_library(Words words, const Arguments& arguments) {
  const fs::path library = installed_file("lib/libshunt.so");
  if (library.string().find_first_of(":$") != std::string::npos)
    throw Failure("programs cannot find {}, since a run path cannot hold ':' or '$'", library.string());
  const bool is_named = std::ranges::any_of(arguments, names_library);
  Words folders{"-rpath", library.parent_path()};
  if (is_named) folders.push_back("-L" + library.parent_path().string());
  words.insert(std::ranges::find(words, "--"), folders.begin(), folders.end());
  Words linked = needed(is_named ? library : installed_file("lib/shunt/private/link-stub.so"));
  append(linked, words);
  return linked;
}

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
      "  cmake -DCMAKE_C_COMPILER=shunt-cc -B build\n\n",
      compiler.command, compiler.program, compiler.language);
  std::fflush(stdout);
}

[[noreturn]] void compile(const Compiler& compiler, Words words) {
  const Words expanded = expand_response_files(words);
  const Arguments arguments = parse_arguments(expanded);
  // Response files stay closed, unless they hold a flag that the compiler must not see.
  if (std::ranges::count_if(expanded, is_own_flag) > std::ranges::count_if(words, is_own_flag))
    words = expanded;
  std::erase_if(words, is_own_flag);
  if (words == Words{"--help"}) print_help(compiler);

  // flang warns of a flag for the plugin if it has nothing to compile.
  const bool has_source = std::ranges::any_of(arguments, [&](const Argument& argument) {
    return argument.is_input() && (&compiler != &fortran_compiler || compiler_for(argument) != nullptr ||
                                   argument.text().starts_with('@'));
  });
  Words command = command_start(compiler, has_source && !opts_out(arguments));
  const bool links =
      std::ranges::any_of(arguments, is_for_linker) && std::ranges::none_of(arguments, rules_out_library);
  append(command, links ? with_library(words, arguments) : words);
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
  }
}

}  // namespace shunt::tools
