#include "tools/model/setup.hpp"

#include "backends/library/build_id.hpp"
#include "backends/machine/asked_threads.hpp"
#include "backends/machine/budget.hpp"
#include "policy/variables/variables.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {
namespace {

Contestant host_of(const SetupOptions& options, const Environment& environment) {
  std::vector<std::string> names = options.host;
  if (const auto named = environment.find("SHUNT_HOST"); names.empty() && named != environment.end())
    names = {"other=" + named->second};
  // The bundle brings its own OpenBLAS.
  const std::vector<std::string> files = find_library_files(Vendor::openblas, {}).paths;
  if (names.empty())
    names = {files.empty()                                            ? "reference"
             : files[0].starts_with(SHUNT_SYSTEM_LIBDIR "/openblas-") ? "openblas"
                                                                      : "openblas=" + files[0]};
  const std::vector<Contestant> hosts = find_peers(names);
  if (hosts.size() > 1) throw UsageError("--against takes one library here, as the host");
  return hosts.front();
}

Vendor vendor_of(const Contestant& host) {
  for (const auto& [word, vendor] :
       {std::pair{"openblas", Vendor::openblas}, {"mkl", Vendor::mkl}, {"blis", Vendor::blis}}) {
    if (host.name == word || host.libraries.back().find(word) != std::string::npos) return vendor;
  }
  return host.name == "reference" ? Vendor::reference : Vendor::other;
}

}  // namespace

Setup::Setup(const SetupOptions& options) : environment_(shunt_settings(options.settings)) {
  export_variables(environment_);
  settings_ = settings_from_environment();
  host_ = host_of(options, environment_);
  const int threads = thread_budget(settings_.threads, threads_asked_by_environment(), usable_cores());
  const Vendor vendor = vendor_of(host_);
  const bool is_serial =
      vendor == Vendor::reference || host_.libraries.back().find("-serial/") != std::string::npos;
  situation_ = {.host = vendor,
                .host_build = build_id_of(host_.libraries.at(vendor == Vendor::mkl ? 1 : 0)),
                .host_threads = is_serial ? 1 : threads,
                .threads = threads};
  adviser_ = new Adviser(settings_);
}

std::string Setup::description() const {
  return fmt::format("{} thread{}, over {}", situation_.threads, situation_.threads == 1 ? "" : "s",
                     host_.name);
}

void Setup::load_backends() const {
  for (Backend* backend : adviser_->roster().candidates()) backend->load();
}

Contestant Setup::contestant(const std::string& policy) const {
  Environment environment = environment_;
  environment["SHUNT_POLICY"] = policy;
  environment["SHUNT_REPORT"] = environment["SHUNT_VERIFY"] = "";
  // This process has said what there is to say.
  if (settings_.log == LogLevel::warn) environment["SHUNT_LOG"] = "error";
  for (const char* name : thread_count_variables) environment[name] = std::to_string(situation_.threads);
  Contestant contestant = shunt_over(host_, environment);
  contestant.name = policy;
  return contestant;
}

}  // namespace shunt::tools
