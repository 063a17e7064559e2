#include "tools/run/silence.hpp"

#include <array>
#include <filesystem>

#include "tools/command/failure.hpp"
#include "tools/doctor/blas_signs.hpp"
#include "tools/doctor/program.hpp"

namespace shunt::tools {
namespace {

bool has_static_blas(const ElfFile& executable) {
  const BlasSigns signs(executable, intercepted_routines());
  return signs.imported.empty() && !signs.own_blas(true).empty();
}

// These complete "PROGRAM ...". They are empty if there is nothing to say.
std::string certain_cause(const ElfFile& executable) {
  if (executable.loader().empty())
    return has_static_blas(executable) ? "is linked statically, with its BLAS" : "";
  const Privilege privilege = privilege_of(executable.path());
  return privilege.in_effect ? privilege.kind + ", so the loader ignores the preload" : "";
}

std::string likely_cause(const ElfFile& executable) {
  if (const std::string kind = executable.foreignness(); !kind.empty()) return "is " + kind;
  if (executable.loader().empty()) return "is linked statically";
  return has_static_blas(executable) ? "has its BLAS linked statically" : "";
}

std::string cause_by(std::string (*judge)(const ElfFile&), const std::string& name) try {
  const Program program = find_program(name);
  const std::string cause = judge(program.executable);
  if (cause.empty()) return {};
  return fmt::format("{} {}", program.scripts.empty() ? name : program.executable.path(), cause);
} catch (const Failure&) {
  // It may run all the same, as a script without #! does, or a file that may only be executed.
  return {};
}

std::string with_pointer(const char* opening, const std::string& cause, const std::string& program) {
  return fmt::format("{}: {} (see `shunt doctor {}`)", opening, cause, shell_word(program));
}

}  // namespace

std::string foreseen_silence(const std::string& program) {
  const std::string cause = cause_by(certain_cause, program);
  return cause.empty() ? "" : with_pointer("nothing will be intercepted", cause, program);
}

std::string explained_silence(const std::string& program) {
  constexpr std::array launchers{"mpirun", "mpiexec", "srun"};
  if (std::ranges::count(launchers, std::filesystem::path(program).stem()) > 0) {
    return "nothing was intercepted on this machine: no rank here made a BLAS or LAPACK call that reached "
           "Shunt (run `shunt doctor` on the ranks' program)";
  }
  const std::string cause = cause_by(likely_cause, program);
  return with_pointer("nothing was intercepted",
                      cause.empty() ? "no BLAS or LAPACK call reached Shunt" : cause, program);
}

}  // namespace shunt::tools
