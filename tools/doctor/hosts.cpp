#include "tools/doctor/hosts.hpp"

#include <dlfcn.h>

#include "backends/library/version.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/text.hpp"
#include "policy/variables/variables.hpp"
#include "tools/doctor/apart.hpp"
#include "tools/launch/in_force.hpp"
#include "tools/launch/layout.hpp"

namespace shunt::tools {
namespace {

// pip's builds of OpenBLAS put "scipy_" before every name, "64_" after it, or both. MKL has its routines with
// that suffix too, and the rest without.
Answer ask_host(const link_map* host, const std::string& routine) {
  const std::string prefix = routine.starts_with("scipy_") ? "scipy_" : "";
  const std::string suffix = routine.ends_with("64_") ? "64_" : "";
  const SymbolLookup find = [&](const char* name) {
    void* symbol = symbol_near(host, (prefix + name + suffix).c_str());
    if (symbol == nullptr) symbol = symbol_near(host, name);
    // A LAPACK may lie on the drop-in, which answers to OpenBLAS's functions whatever its host is.
    const bool is_drop_ins = symbol != nullptr && std::string_view(name).starts_with("openblas_") &&
                             symbol_in(object_at(symbol), "shunt_version") != nullptr;
    return is_drop_ins ? nullptr : symbol;
  };
  const auto count = [&](const char* name) {
    const auto getter = reinterpret_cast<int (*)()>(find(name));
    return getter != nullptr ? getter() : 0;
  };
  const std::string path = std::filesystem::canonical(host->l_name);
  if (symbol_in(host, "shunt_version") != nullptr) return {path, "Shunt", "32", "0"};
  const IntegerWidth width = probe_integer_width(find);
  const int threads =
      count(count("openblas_get_parallel") != 0 ? "openblas_get_num_threads" : "MKL_Get_Max_Threads");
  return {path, version_of(find),
          width == IntegerWidth::bits64   ? "64"
          : width == IntegerWidth::bits32 ? "32"
                                          : "0",
          std::to_string(threads)};
}

// An answer is that of `ask_host`, or else only a problem.
HostFacts facts_from(const Errand& errand) {
  const Answer& answer = errand.answer;
  if (answer.size() <= 1) return {answer.empty() ? errand.failure() : answer[0]};
  return {{}, answer[0], answer[1], std::stoi(answer[2]), std::stoi(answer[3]), answer[1] == "Shunt"};
}

// The integers read the same in either width.
void make_small_call(void* function, bool is_lapack) {
  const int64_t one = 1;
  int64_t info = 0;
  double number = 1;
  if (is_lapack) {
    reinterpret_cast<void (*)(const char*, const void*, double*, const void*, void*, size_t)>(function)(
        "L", &one, &number, &one, &info, 1);
  } else {
    reinterpret_cast<double (*)(const void*, double*, const void*, double*, const void*)>(function)(
        &one, &number, &one, &number, &one);
  }
}

Answer ask_drop_in(bool is_lapack) {
  // Only the engine knows which routines there are, and so whether an override matches one.
  std::string policy = "host";
  const Settings settings = settings_in_force();
  for (const auto& each : settings.policy.overrides) policy += "," + each.pattern + "=host";
  for (const Variable& variable : variables()) {
    if (std::string_view(variable.name) != "SHUNT_HOST") unsetenv(variable.name);
  }
  export_variables({{"SHUNT_POLICY", policy}, {"SHUNT_CACHE", "off"}});
  const std::string blas = installed_file("lib/shunt/libblas.so.3");
  const std::string lapack = installed_file("lib/shunt/liblapack.so.3");
  void* fronts = open_group(LM_ID_BASE, std::array{blas.c_str(), lapack.c_str()}.data(), 2);
  if (fronts == nullptr) return {dlerror()};
  const char* routine = is_lapack ? "dpotrf_" : "ddot_";
  void* function = symbol_from(fronts, routine);
  if (function == nullptr) return {fmt::format("the drop-in has no {}", routine)};
  make_small_call(function, is_lapack);
  // Hosts are opened best first, and only until one has the routine.
  for (const link_map* object = object_at(function); object != nullptr; object = object->l_next) {
    if (symbol_in(object, routine) != nullptr && symbol_in(object, "shunt_version") == nullptr)
      return ask_host(object, routine);
  }
  return {fmt::format("no library has {}", routine)};
}

}  // namespace

std::string HostFacts::description() const {
  return path + (version.empty() ? "" : ", " + version) + (integer_bits == 64 ? ", 64-bit integers" : "");
}

HostFacts probe_host(const std::vector<std::string>& files, const std::string& routine) {
  return facts_from(run_apart([&]() -> Answer {
    std::vector<const char*> paths(files.size());
    std::ranges::transform(files, paths.begin(), &std::string::c_str);
    void* group = open_group(LM_ID_BASE, paths.data(), paths.size());
    if (group == nullptr) return {dlerror()};
    link_map* first = nullptr;
    dlinfo(dlopen(paths.front(), RTLD_LAZY | RTLD_NOLOAD), RTLD_DI_LINKMAP, &first);
    return ask_host(first, routine);
  }));
}

DropInHosts probe_drop_in() {
  const Errand blas = run_apart([] { return ask_drop_in(false); });
  DropInHosts hosts{facts_from(blas), facts_from(run_apart([] { return ask_drop_in(true); }))};
  constexpr std::string_view own = "shunt: ";
  for (const std::string_view line : split_items(blas.printed, '\n')) {
    if (blas.succeeded && line.starts_with(own)) hosts.complaints.emplace_back(line.substr(own.size()));
  }
  return hosts;
}

}  // namespace shunt::tools
