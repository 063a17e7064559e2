#include "tools/compile/scan/unit.hpp"

#include <nlohmann/json.hpp>

#include "tools/command/failure.hpp"
#include "tools/command/input.hpp"

namespace shunt::tools {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr size_t most_database_mebibytes = 128;

// Errors in clang that gcc lets pass, and that old programs are full of.
constexpr const char* leniency =
    "-w -Wno-implicit-function-declaration -Wno-implicit-int -Wno-int-conversion -Wno-return-type "
    "-Wno-incompatible-function-pointer-types -Wno-narrowing -Wno-register";

bool has_meaning_in_c(const Argument& flag) {
  return (flag.starts_with_any({"-isystem",  "-iquote",   "-idirafter", "-include",    "-imacros",
                                "-isysroot", "--sysroot", "-std=",      "-stdlib=",    "-nostdinc",
                                "-Wp,-D",    "-Wp,-U",    "-march=",    "-mcpu=",      "-mavx",
                                "-msse",     "-mssse",    "-mbmi",      "-fsanitize=", "-ffp-model="}) &&
          !flag.starts_with_any({"-include-pch", "-mavx256"})) ||
         flag.is_any_of({"-ansi",
                         "-pthread",
                         "-mfma",
                         "-mf16c",
                         "-mpopcnt",
                         "-maes",
                         "-mpclmul",
                         "-fopenmp-simd",
                         "-frounding-math",
                         "-fno-strict-aliasing",
                         "-fwrapv",
                         "-fno-exceptions",
                         "-fno-rtti",
                         "-fsigned-char",
                         "-funsigned-char",
                         "-fms-extensions",
                         "-fgnu89-inline",
                         "-fchar8_t",
                         "-fno-char8_t",
                         "-fsized-deallocation",
                         "-fno-builtin",
                         "-ffreestanding",
                         "-fPIC",
                         "-fpic",
                         "-Og",
                         "-Os"});
}

bool has_meaning_in_fortran(const Argument& flag) {
  return flag.starts_with_any({"-ffixed-line-length", "-J", "-module-dir"}) ||
         flag.is_any_of({"-cpp", "-nocpp", "-ffixed-form", "-ffree-form", "-fdefault-real-8",
                         "-fdefault-double-8", "-fdefault-integer-8", "-fimplicit-none", "-fbackslash",
                         "-fno-underscoring"});
}

bool has_meaning(const Argument& flag, const Compiler& compiler) {
  return flag.starts_with_any({"-D", "-U", "-I"}) ||
         flag.is_any_of({"-O", "-O0", "-O1", "-O2", "-O3", "-Ofast", "-fopenmp", "-ffast-math", opt_out_flag,
                         opt_in_flag}) ||
         (&compiler == &fortran_compiler ? has_meaning_in_fortran(flag) : has_meaning_in_c(flag));
}

// Without this, a header would be precompiled and not looked at. flang knows Fortran by one name only.
Words language_flags(const Compiler& compiler, const std::string& language) {
  if (&compiler != &fortran_compiler) return {"-x", &compiler == &c_compiler ? "c" : "c++"};
  if (language.empty()) return {};
  Words flags{"-x", "f95"};
  if (language.starts_with("f77")) flags.emplace_back("-ffixed-form");
  if (language.ends_with("-cpp-input")) flags.emplace_back("-cpp");
  return flags;
}

std::string language_of(const std::vector<Argument>& arguments) {
  const auto last = std::find_if(arguments.rbegin(), arguments.rend(),
                                 [](const Argument& argument) { return !argument.language.empty(); });
  return last != arguments.rend() ? last->language : "";
}

const std::string& text_at(const json& entry, const char* key) {
  const auto value = entry.find(key);
  if (value == entry.end() || !value->is_string())
    throw Failure("\"{}\" is missing, or is not a string", key);
  return value->get_ref<const std::string&>();
}

Words command_of(const json& entry) {
  const auto list = entry.find("arguments");
  if (list == entry.end() || list->is_null()) return split_words(text_at(entry, "command"));
  if (!list->is_array() ||
      !std::all_of(list->begin(), list->end(), [](const json& word) { return word.is_string(); }))
    throw Failure("\"arguments\" is not a list of strings");
  return list->get<Words>();
}

// The words before the first flag are the compiler and its launchers, such as ccache.
bool is_cxx_driver(const Words& command) {
  const auto flags =
      std::ranges::find_if(command, [](const std::string& word) { return word.starts_with('-'); });
  return std::any_of(command.begin(), flags, [](const std::string& word) {
    return fs::path(word).filename().string().find("++") != std::string::npos;
  });
}

std::optional<Unit> unit_of_entry(const json& entry, const fs::path& base, const Words& more_flags) {
  if (!entry.is_object()) throw Failure("it is not an object");
  Unit unit{.compiler = nullptr,
            .folder = base / text_at(entry, "directory"),
            .file = text_at(entry, "file"),
            .flags = {}};
  Words command = expand_response_files(command_of(entry), unit.folder);
  if (command.size() < 2) throw Failure("its command is not a compiler followed by arguments");
  // CMake gives clang a precompiled header's source as -Xclang -include -Xclang FILE.
  std::erase(command, "-Xclang");
  const std::vector<Argument> arguments = parse_arguments(command);
  const std::string language = language_of(arguments);
  unit.compiler = compiler_for({{unit.file}, language});
  if (unit.compiler == nullptr) return std::nullopt;
  if (unit.compiler == &c_compiler && language.empty() && is_cxx_driver(command))
    unit.compiler = &cxx_compiler;
  if (unit.compiler != &fortran_compiler) unit.flags = split_words(leniency);
  for (const Argument& argument : arguments) {
    if (has_meaning(argument, *unit.compiler) && !argument.lacks_value()) append(unit.flags, argument.words);
  }
  append(unit.flags, more_flags);
  append(unit.flags, language_flags(*unit.compiler, language));
  return unit;
}

}  // namespace

Words harmless_flags(const Words& flags) {
  Words kept;
  for (const Argument& flag : parse_arguments(expand_response_files(flags))) {
    if (flag.lacks_value()) throw UsageError("{} needs a value", flag.text());
    const bool is_harmful =
        flag.is_any_of({"-c", "-S", "-E", "-fsyntax-only", "--coverage", "-coverage", "-ftest-coverage",
                        "-fstack-usage"}) ||
        flag.starts_with_any({"-o", "--output", "-M", "-Wp,-M", "-save-", "--save-", "-ftime-trace",
                              "-gsplit-dwarf", "-fsave-optimization-record", "-foptimization-record",
                              "-fproc-stat-report", "-serialize-diagnostics", "--serialize-diagnostics"});
    if (!is_harmful) append(kept, flag.words);
  }
  return kept;
}

Unit unit_of_file(const std::string& file, const Words& flags) {
  std::error_code error;
  if (!exists(fs::status(file, error))) throw Failure("{}: {}", file, error.message());
  Words words = flags;
  words.push_back(file);
  const std::string language = parse_arguments(words).back().language;
  const Compiler* compiler = compiler_for({{file}, language});
  if (compiler == nullptr)
    throw Failure("{}: its suffix is not of C, C++ or Fortran; name the language, as in `-- -x c`", file);
  // Regions are proved on optimised code. A level among the flags comes later, and wins.
  Unit unit{compiler, fs::current_path(), file, {"-O2"}};
  append(unit.flags, flags);
  append(unit.flags, language_flags(*compiler, language));
  return unit;
}

std::vector<Unit> read_database(const std::string& path, const Words& more_flags) {
  const std::string text = read_text(path, most_database_mebibytes);
  json entries;
  try {
    require_modest_json(text);
    entries = json::parse(text, nullptr, true, true);
  } catch (const json::exception& error) {
    const std::string_view message = error.what();
    throw Failure("{}: {:.200}", path, message.substr(message.find(' ') + 1));
  } catch (const Failure& failure) {
    throw Failure("{}: {}", path, failure.what());
  }
  if (!entries.is_array())
    throw Failure("{}: a compile_commands.json is a list of commands, and this is not", path);
  std::vector<Unit> units;
  for (size_t i = 0; i < entries.size(); ++i) {
    try {
      if (auto unit = unit_of_entry(entries[i], fs::absolute(path).parent_path(), more_flags))
        units.push_back(std::move(*unit));
    } catch (const Failure& failure) {
      throw Failure("{}: entry {}: {}", path, i + 1, failure.what());
    }
  }
  if (units.empty()) throw Failure("{}: it has no command for a C, C++ or Fortran file", path);
  return units;
}

}  // namespace shunt::tools
