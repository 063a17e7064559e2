#include "tools/doctor/doctor.hpp"

#include <unistd.h>

#include "backends/system/text.hpp"
#include "backends/system/watchers.hpp"
#include "policy/variables/variables.hpp"
#include "tools/doctor/checks.hpp"
#include "tools/doctor/prospects.hpp"
#include "tools/launch/in_force.hpp"

namespace shunt::tools {
namespace {

bool is_known_variable(std::string_view name) {
  return name == watchers_variable || std::ranges::count(variables(), name, &Variable::name) > 0;
}

// To the loader, an empty one is the working folder.
bool has_relative_item(std::string_view search_path) {
  for (size_t start = 0; !search_path.empty();) {
    if (search_path.substr(start).find_first_of("/$") != 0) return true;
    const size_t end = search_path.find_first_of(":;", start);
    if (end == std::string_view::npos) break;
    start = end + 1;
  }
  return false;
}

void check_settings(Sheet& sheet, const Settings& settings) {
  const char* label = "Settings";
  if (!settings.policy.general) {
    sheet.note(label, fmt::format("the policy is {}", PolicyRules().policy_for("") == "auto"
                                                          ? "auto, by default"
                                                          : "static, by default under MPI"));
  }
  for (const Variable& variable : variables()) {
    const std::string value(trimmed(inherited(variable.name)));
    Settings ignored;
    if (const auto complaint = apply(variable, value, ignored)) {
      sheet.problem(label, *complaint + "; the default applies");
    } else if (!value.empty()) {
      sheet.note(label, fmt::format("{}={}", variable.name, value));
    }
  }
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry, name = assignment.substr(0, assignment.find('='));
    if (name.starts_with("SHUNT_") && !is_known_variable(name))
      sheet.note(label, fmt::format("{} is no setting of Shunt's, and has no effect", name));
  }
  if (has_relative_item(inherited("LD_LIBRARY_PATH")))
    sheet.note(label,
               "LD_LIBRARY_PATH has an empty or relative item, so the loader looks in the working folder");
}

// Says whether the program is worth running under Shunt.
bool show_prospects(Sheet& sheet, const Prospects& prospects) {
  constexpr std::array words{"yes", "maybe", "only in part", "no"};
  fmt::print("\n");
  for (const auto& [label, text] : prospects.findings) sheet.note(label, text);
  sheet.note("Intercepted", fmt::format("{}{}{}", words.at(static_cast<size_t>(prospects.chance)),
                                        prospects.reason.empty() ? "" : ": ", prospects.reason));
  sheet.note("What to do", prospects.advice);
  return prospects.chance <= Prospects::Chance::maybe;
}

}  // namespace

int doctor(const DoctorOptions& options) {
  const auto program = options.program ? std::optional(find_program(*options.program)) : std::nullopt;
  export_variables(shunt_settings(options.settings));
  const Settings settings = settings_in_force();
  // The sheet has what would be logged.
  set_log_level(LogLevel::error);

  Sheet sheet;
  const bool has_libraries = check_files(sheet);
  const auto prospects = program && has_libraries ? std::optional(prospects_of(*program)) : std::nullopt;
  const DropInHosts drop_in = probe_drop_in();
  check_processor(sheet);
  check_threads(sheet, settings, prospects && prospects->host ? *prospects->host : drop_in.blas);
  Roster roster(settings);
  check_backends(sheet, settings, roster);
  check_hosts(sheet, drop_in);
  check_settings(sheet, settings);
  for (const std::string& complaint : drop_in.complaints) sheet.problem("Settings", complaint);
  check_report(sheet, settings);
  check_cache(sheet, settings, roster);
  check_extras(sheet);
  const bool is_reachable = !prospects || show_prospects(sheet, *prospects);
  return is_reachable && !sheet.has_problems() ? 0 : failure_status;
}

}  // namespace shunt::tools
