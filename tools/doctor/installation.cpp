// Shunt's own files, the hosts that they would find, and the libraries and compilers that it can do without.
#include <array>

#include "backends/library/private_space.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/private_files.hpp"
#include "tools/compile/compiler.hpp"
#include "tools/doctor/apart.hpp"
#include "tools/doctor/checks.hpp"
#include "tools/doctor/program.hpp"
#include "tools/launch/layout.hpp"

namespace shunt::tools {
namespace {

constexpr std::array own_libraries{
    "lib/libshunt.so",           "lib/libshunt.so.1",           "lib/shunt/libblas.so.3",
    "lib/shunt/liblapack.so.3",  "lib/shunt/private/engine.so", "lib/shunt/private/bridge.so",
    "lib/shunt/private/spare.so"};
constexpr std::array other_own_files{"lib/shunt/private/bench-worker", "lib/shunt/private/sparse-worker",
                                     "lib/shunt/private/link-stub.so", "share/shunt/shapes.txt",
                                     "include/shunt.h"};

void check_drop_in_host(Sheet& sheet, const char* kind, const HostFacts& host) {
  const char* label = "Drop-in host";
  if (!host.problem.empty()) return sheet.problem(label, fmt::format("no {}: {}", kind, host.problem));
  if (host.integer_bits == 64)
    return sheet.problem(label, host.description() + ", but programs for libblas.so.3 pass 32-bit ones");
  sheet.note(label, fmt::format("{} ({})", host.description(), kind));
}

// Empty if it loads.
std::string problem_with_loading(const std::string& library) {
  const Errand errand = run_apart([&]() -> Answer { return {open_private({library}).problem}; });
  return errand.answer.empty() ? errand.failure() : errand.answer[0];
}

void check_optional(Sheet& sheet, const char* label, const std::string& library, const char* name,
                    const char* package) {
  const std::string problem = problem_with_loading(library);
  sheet.note(label, problem.empty() ? fmt::format("yes, by {}", name)
                                    : fmt::format("no: {} (install {})", problem, package));
}

void check_plugin(Sheet& sheet) {
  const char* label = "Plugin";
  const std::string plugin = installation() / "lib/shunt/private/plugin.so";
  if (!std::filesystem::exists(plugin))
    return sheet.note(label, "not built: for `shunt cc`, install llvm-19-dev and build Shunt again");
  if (const char* problem = problem_with_library(plugin.c_str()))
    return sheet.problem(label, plugin + ": " + problem);
  for (const Compiler& compiler : compilers) {
    try {
      find_program(compiler.program);
      sheet.note(label, fmt::format("`shunt {}` has {}", compiler.command, compiler.program));
    } catch (const Failure& missing) {
      sheet.note(label, fmt::format("`shunt {}` has no compiler: {} (install {})", compiler.command,
                                    missing.what(), compiler.package));
    }
  }
}

}  // namespace

bool check_files(Sheet& sheet) {
  std::vector<std::string> problems;
  for (const char* name : own_libraries) {
    if (const char* problem = problem_with_library((installation() / name).c_str()))
      problems.push_back(fmt::format("{}: {}", name, problem));
  }
  const bool has_libraries = problems.empty();
  for (const char* name : other_own_files) {
    if (!exists(installation() / name)) problems.push_back(fmt::format("{} is missing", name));
  }
  sheet.note("Shunt", fmt::format("{} in {}, {}", SHUNT_VERSION, installation().string(),
                                  problems.empty() ? "whole" : "not whole: install it again"));
  for (const std::string& problem : problems) sheet.problem("Shunt", problem);
  return has_libraries;
}

void check_hosts(Sheet& sheet, const DropInHosts& drop_in) {
  for (const char* name : {"libblas.so.3", "liblapack.so.3"}) {
    const HostFacts host = probe_host({name});
    sheet.note("System BLAS", host.problem.empty() ? fmt::format("{} is {}", name, host.description())
                                                   : fmt::format("no {} loads: {}", name, host.problem));
  }
  const bool is_one =
      drop_in.blas.path == drop_in.lapack.path && drop_in.blas.problem == drop_in.lapack.problem;
  check_drop_in_host(sheet, is_one ? "BLAS and LAPACK" : "BLAS", drop_in.blas);
  if (!is_one) check_drop_in_host(sheet, "LAPACK", drop_in.lapack);
}

void check_extras(Sheet& sheet) {
  check_optional(sheet, "Call sites", "libunwind.so.8", "libunwind", "libunwind8");
  check_optional(sheet, "Task arenas", private_file("tbb.so"), "oneTBB",
                 "libtbb-dev before building, libtbb12 to run");
  check_plugin(sheet);
}

}  // namespace shunt::tools
