#include "tools/compile/scan/scan.hpp"

#include "backends/system/text.hpp"
#include "tools/command/failure.hpp"
#include "tools/compile/scan/listing.hpp"

namespace shunt::tools {
namespace {

namespace fs = std::filesystem;

std::vector<Unit> units_at(const std::string& path, const Words& flags) {
  std::error_code error;
  if (fs::is_directory(path, error)) return read_database(fs::path(path) / "compile_commands.json", flags);
  if (lower_case(path).ends_with(".json")) return read_database(path, flags);
  return {unit_of_file(path, flags)};
}

}  // namespace

int scan(const ScanOptions& options) {
  const Words flags = harmless_flags(options.flags);
  int status = 0;
  std::set<Unit> distinct;
  for (const std::string& path : options.paths) {
    try {
      for (Unit& unit : units_at(path, flags)) distinct.insert(std::move(unit));
    } catch (const Failure& failure) {
      complain(failure.what());
      status = failure_status;
    }
  }
  if (distinct.empty()) return status;

  const std::vector<Unit> units(distinct.begin(), distinct.end());
  const std::vector<Compilation> compilations = compile_units(units, options.jobs);
  Listing listing;
  std::set<std::string_view> shown;
  for (size_t i = 0; i < units.size(); ++i) {
    listing.add(units[i], compilations[i]);
    if (!compilations[i].has_failed) continue;
    if (shown.insert(compilations[i].messages).second) std::fputs(compilations[i].messages.c_str(), stderr);
    status = failure_status;
  }
  fmt::print("{}", options.as_json ? listing.json() : listing.text());
  return status;
}

}  // namespace shunt::tools
