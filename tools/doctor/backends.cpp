// Loads each backend as the engine would, in a process apart.
#include <map>

#include "backends/registry.hpp"
#include "policy/choose/forcing.hpp"
#include "tools/doctor/apart.hpp"
#include "tools/doctor/checks.hpp"

namespace shunt::tools {
namespace {

// For a backend whose files were not found.
std::string how_to_get(const std::string& backend) {
  static const std::map<std::string, std::string> advice{
      {"openblas", "install libopenblas0-pthread"},
      {"blis", "install libblis4-serial"},
      {"reference", "install libblas3 and liblapack3"},
      {"mkl", "install MKL, as by `pip install mkl`, and set MKLROOT to the folder above its lib"}};
  const auto found = advice.find(backend);
  return found != advice.end() ? ", or " + found->second : "";
}

// A backend that is left out is a problem only if a setting names it. One that takes a process down always
// is.
void check_backend(Sheet& sheet, Backend& backend, bool is_named) {
  const char* label = "Backends";
  const Errand errand = run_apart([&]() -> Answer {
    if (!backend.load()) return {backend.why_left_out()};
    return {backend.origin().path, backend.origin().version};
  });
  const Answer& answer = errand.answer;
  if (answer.empty()) {
    return sheet.problem(
        label, fmt::format("{} ({}) fails when it is loaded: {}. Mend it, or leave it out of SHUNT_BACKENDS.",
                           backend.name(), backend.origin().path, errand.failure()));
  }
  if (answer.size() == 2) {
    return sheet.note(label,
                      fmt::format("{:<10} {}{}{}", backend.name(), answer[0].empty() ? "built in" : answer[0],
                                  answer[1].empty() ? "" : ", ", answer[1]));
  }
  const std::string reason =
      answer[0] + (answer[0].ends_with("SHUNT_BACKENDS") ? how_to_get(backend.name()) : "");
  if (is_named) return sheet.problem(label, fmt::format("{} is refused: {}", backend.name(), reason));
  sheet.note(label, fmt::format("{:<10} left out: {}", backend.name(), reason));
}

}  // namespace

void check_backends(Sheet& sheet, const Settings& settings, Roster& roster) {
  for (Backend* backend : roster.candidates())
    check_backend(sheet, *backend, settings.backends || forces(settings.policy, backend->name()));
  for (const std::string_view name : backend_names()) {
    if (std::ranges::count(roster.candidates(), name, &Backend::name) > 0) continue;
    if (forces(settings.policy, name)) {
      check_backend(sheet, *roster.forced(std::string(name)), true);
    } else {
      sheet.note("Backends", fmt::format("{:<10} left out: SHUNT_BACKENDS does not name it", name));
    }
  }
}

}  // namespace shunt::tools
