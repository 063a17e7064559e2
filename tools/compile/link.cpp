#include "tools/compile/link.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <ranges>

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

// MemorySanitizer faults on any library that was not built with it.
bool rules_out_library(const Argument& argument) {
  return argument.is_any_of({"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "--precompile", "--analyze",
                             "-emit-ast", "--compile", "--assemble", "--preprocess", "-r", "-static",
                             "--static", "-static-pie", "-ffreestanding"}) ||
         (argument.text().starts_with("-fsanitize=") &&
          argument.text().find("memory") != std::string::npos) ||
         is_other_machine(argument) || argument.lacks_value();
}

// Those of -Wl and -Xlinker.
Words linker_words(const Arguments& arguments) {
  Words all;
  for (const Argument& argument : arguments) {
    if (argument.is_any_of({"-Xlinker", "-rpath"})) all.push_back(argument.words.back());
    if (!argument.text().starts_with("-Wl,")) continue;
    for (const auto word : std::views::split(argument.text(), ',') | std::views::drop(1))
      all.emplace_back(word.begin(), word.end());
  }
  return all;
}

bool is_partial_or_static(const Words& linker) {
  bool is_static = false;
  for (const std::string& word : linker) {
    if (word == "-r" || word == "--relocatable") return true;
    if (word == "-static" || word == "-Bdynamic") is_static = word == "-static";
  }
  return is_static;
}

// Such as "blas", for -lblas or a path to libblas.so.3. Empty for any other argument.
std::string library_of(const Argument& argument) {
  if (argument.text().starts_with("-l")) return argument.value_after("-l");
  const std::string file = fs::path(argument.text()).filename();
  return argument.is_input() && file.starts_with("lib") && file.find(".so") != std::string::npos
             ? file.substr(3, file.find('.') - 3)
             : "";
}

bool is_served_library(const Argument& argument) {
  const std::string name = library_of(argument);
  return std::ranges::any_of(
      split_words(
          "blas cblas openblas flexiblas f77blas satlas tatlas blis mkl armpl lapack cxsparse cholmod"),
      [&](const std::string& start) { return name.starts_with(start); });
}

}  // namespace

bool can_link_library(const Arguments& arguments) {
  return std::ranges::any_of(arguments, is_for_linker) &&
         std::ranges::none_of(arguments, rules_out_library) && !is_partial_or_static(linker_words(arguments));
}

// Shunt is loaded just ahead of the BLAS, and so behind a library of the user's that has a dscal of its own.
// The stub has no BLAS routines, so the linker still needs the user's BLAS for them, and that becomes the
// host.
Words with_library(Words words, const Arguments& arguments) {
  const fs::path library = installed_file("lib/libshunt.so");
  if (library.string().find_first_of(":$") != std::string::npos)
    throw Failure("programs cannot find {}, since a run path cannot hold ':' or '$'", library.string());
  const auto is_shunt = [](const Argument& argument) { return library_of(argument) == "shunt"; };
  const bool is_named = std::ranges::any_of(arguments, is_shunt);
  const auto end = [&] { return std::ranges::find(words, "--"); };

  // Generated code refers to the library weakly, which --as-needed does not count as a need.
  Words needed{"-Wl,--push-state,--no-as-needed,-Bdynamic",
               is_named ? library : installed_file("lib/shunt/private/link-stub.so"), "-Wl,--pop-state"};
  const auto blas = std::ranges::find_if(arguments, is_served_library);
  auto place = is_named                  ? words.begin()
               : blas == arguments.end() ? end()
                                         : std::ranges::search(words, blas->words).begin();
  // The BLAS is in a response file, or a -x is in force that later files may need.
  if (blas != arguments.end() && (place >= end() || !blas->language.empty())) place = words.begin();
  if (place == end() && !arguments.back().language.empty()) needed.insert(needed.begin(), {"-x", "none"});
  words.insert(place, needed.begin(), needed.end());

  // Folders come behind the user's. But CMake ends its own with a colon, and takes them out as it installs:
  // that would leave an empty entry, which means the working folder.
  const bool is_padded = std::ranges::any_of(linker_words(arguments),
                                             [](const std::string& word) { return word.ends_with(':'); });
  words.insert(is_padded ? words.begin() : end(), {"-rpath", library.parent_path()});
  if (is_named) words.insert(end(), "-L" + library.parent_path().string());
  return words;
}

}  // namespace shunt::tools
