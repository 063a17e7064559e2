#include "policy/variables/variables.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "backends/machine/asked_threads.hpp"
#include "backends/registry.hpp"
#include "backends/system/setting_value.hpp"
#include "policy/choose/policy.hpp"
#include "policy/settings/paths.hpp"

namespace shunt {
namespace {

constexpr size_t longest_quoted_value = 200;

bool is_backend_name(std::string_view name) { return std::ranges::count(backend_names(), name) > 0; }

// People copy a routine's name from a symbol table as well as from a report.
std::optional<std::string> parse_pattern(std::string_view text) {
  if (text.starts_with("cblas_")) text.remove_prefix(6);
  if (text.ends_with('_')) text.remove_suffix(1);
  if (text.empty() ||
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_*?") != std::string_view::npos) {
    return std::nullopt;
  }
  return std::string(text);
}

bool parse_policy(std::string_view value, Settings& settings) {
  PolicyRules policy;
  const std::string lower = lower_case(value);
  for (const std::string_view item : split_items(lower, ',')) {
    const size_t equals = item.find('=');
    const bool is_override = equals != std::string_view::npos;
    const std::string name(is_override ? trimmed(item.substr(equals + 1)) : item);
    if (!is_policy_name(name)) return false;
    if (is_override) {
      const std::optional<std::string> pattern = parse_pattern(trimmed(item.substr(0, equals)));
      if (!pattern) return false;
      policy.overrides.push_back({*pattern, name});
    } else {
      if (policy.general) return false;
      policy.general = name;
    }
  }
  settings.policy = std::move(policy);
  return true;
}

bool parse_backends(std::string_view value, Settings& settings) {
  std::vector<NamedBackend> backends;
  for (const std::string_view item : split_items(value, ',')) {
    const size_t equals = item.find('=');
    NamedBackend backend{lower_case(trimmed(item.substr(0, equals))), {}};
    if (equals != std::string_view::npos) backend.path = trimmed(item.substr(equals + 1));
    if (!is_backend_name(backend.name)) return false;
    if (std::ranges::count(backends, backend) == 0) backends.push_back(std::move(backend));
  }
  if (!backends.empty()) settings.backends = std::move(backends);
  return true;
}

// As SHUNT_THREADS=$OMP_NUM_THREADS may give it, the counts of inner levels can follow. But 1,024 is no list.
bool parse_threads(std::string_view value, Settings& settings) {
  const std::vector<std::string_view> levels = split_items(value, ',');
  const auto is_count = [&](std::string_view level) {
    const int64_t count = leading_number(level).value_or(0);
    return level.find_first_not_of("0123456789") == std::string_view::npos && count >= 1 &&
           count <= most_threads && (levels.size() == 1 || level[0] != '0');
  };
  if (value.starts_with(',') || !std::ranges::all_of(levels, is_count)) return false;
  settings.threads = static_cast<int>(leading_number(value).value_or(0));
  return true;
}

bool parse_report(std::string_view value, Settings& settings) {
  for (size_t at = value.find('%'); at != std::string_view::npos; at = value.find('%', at + 2)) {
    if (at + 1 == value.size() || std::string_view("pr%").find(value[at + 1]) == std::string_view::npos)
      return false;
  }
  const std::string word = lower_case(value);
  if (word == "off") return true;
  // None of these is meant as a file's name. ./stdout is one.
  for (const char* slip : {"stdout", "0", "1", "on", "no", "yes", "none", "true", "false"}) {
    if (word == slip) return false;
  }
  settings.report = word == "stderr" ? "stderr" : value;
  return true;
}

bool parse_cache(std::string_view value, Settings& settings) {
  const std::vector<std::string_view> folders = split_items(value, ':');
  const auto is_off = [](std::string_view folder) { return lower_case(folder) == "off"; };
  if (folders.size() > 1 && std::ranges::any_of(folders, is_off)) return false;
  if (folders.empty()) return true;
  // As $UNSET:/site gives it. The site's folder was not meant to be written.
  if (value.starts_with(':')) return false;
  settings.cache.emplace(is_off(folders[0]) ? folders.end() : folders.begin(), folders.end());
  return true;
}

bool parse_objective(std::string_view value, Settings& settings) {
  const std::string word = lower_case(value);
  if (word != "time" && word != "cpu") return false;
  settings.objective = word == "cpu" ? Objective::cpu : Objective::time;
  return true;
}

bool parse_verify(std::string_view value, Settings& settings) {
  double share = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), share);
  const std::string_view unit = trimmed({end, value.end()});
  if (unit == "%") share /= 100;
  if (error != std::errc{} || !(unit.empty() || unit == "%") || !(share >= 0 && share <= 1)) return false;
  settings.verified_share = share;
  return true;
}

bool parse_log(std::string_view value, Settings& settings) {
  constexpr std::array<std::string_view, 4> names{"error", "warn", "info", "debug"};
  const auto* found = std::ranges::find(names, lower_case(value));
  if (found == names.end()) return false;
  settings.log = static_cast<LogLevel>(found - names.begin());
  return true;
}

// As people write sizes for Slurm, Docker and nvidia-smi: 8G, 8gb, 8 GiB, 1.5G. All count in powers of 1024.
bool parse_gpu_memory(std::string_view value, Settings& settings) {
  double count = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), count, std::chars_format::fixed);
  const std::string unit = lower_case(trimmed({end, value.end()}));
  const size_t power = unit.empty() ? std::string_view::npos : std::string_view("kmgt").find(unit[0]);
  if (error != std::errc{} || power == std::string_view::npos) return false;
  if (unit.size() > 1 && unit.substr(1) != "b" && unit.substr(1) != "ib") return false;
  const double bytes = count * static_cast<double>(size_t{1024} << (10 * power));
  if (!(bytes >= GpuOptions::least_memory_bytes && bytes <= 0x1p50)) return false;
  settings.gpu.memory_bytes = static_cast<size_t>(bytes);
  return true;
}

bool parse_gpu_math(std::string_view value, Settings& settings) {
  const std::string word = lower_case(value);
  if (word != "full" && word != "tf32") return false;
  settings.gpu.tf32 = word == "tf32";
  return true;
}

// SHUNT_HOST is read where hosts are opened, which has to work without the engine.
bool parse_host(std::string_view /*value*/, Settings& /*settings*/) { return true; }

// The log level comes first, since it decides whether the others may complain.
constexpr std::array table{
    Variable{"SHUNT_LOG", "--log", "How much Shunt says on stderr (default: warn)",
             "error, warn, info or debug", parse_log},
    Variable{"SHUNT_POLICY", "--policy", "How plans are chosen (default: auto, or static under MPI)",
             "auto, static, host, random[:SEED], a backend (native, xsmm, openblas, blis, mkl, cublas, "
             "reference) or a plan (as `shunt explain` names it), then routine=policy items, with commas",
             parse_policy},
    Variable{"SHUNT_BACKENDS", "--backends", "The candidate backends (default: all that are found)",
             "name or name=/path/lib.so items with commas, of native, xsmm, openblas, blis, mkl, cublas and "
             "reference",
             parse_backends},
    Variable{"SHUNT_HOST", "--host", "The libraries behind the drop-in", "paths of libraries, with colons",
             parse_host},
    Variable{"SHUNT_THREADS", "--threads", "The most threads to use", "a whole number from 1 to 1024",
             parse_threads},
    Variable{"SHUNT_REPORT", "--report", "Where the report goes",
             "stderr, or a path in which % is followed by p, r or %", parse_report},
    Variable{"SHUNT_CACHE", "--cache", "Where models and what is learned are kept (default: ~/.cache/shunt)",
             "off, or a folder and then any that are only read, with colons", parse_cache},
    Variable{"SHUNT_OBJECTIVE", "--objective", "What plans should save (default: time)", "time or cpu",
             parse_objective},
    Variable{"SHUNT_VERIFY", "--verify", "The share of calls to check against the host (default: 0)",
             "a number from 0 to 1, such as 0.01 or 1%", parse_verify},
    Variable{"SHUNT_GPU_MEMORY", "--gpu-memory", "The most memory to take on the GPU (default: half of it)",
             "a size from 64K to 1024T with its unit, such as 512M or 1.5G", parse_gpu_memory},
    Variable{"SHUNT_GPU_MATH", "--gpu-math",
             "Whether the GPU may round single precision to TF32 (default: full)", "full or tf32",
             parse_gpu_math},
};

std::string refusal(const char* name, std::string_view value, const char* accepts) {
  return std::string(name) + "=\"" + std::string(value.substr(0, longest_quoted_value)) +
         "\" is not valid: it accepts " + accepts;
}

// They are not Shunt's own, but it reads them. The libraries take 0, and BLIS -1, for their default.
void warn_of_bad_thread_variables() {
  for (const char* name : thread_count_variables) {
    const char* typed = secure_getenv(name);
    const std::string_view value = setting_value(typed != nullptr ? typed : "");
    const int64_t count = leading_number(value).value_or(INT64_MIN);
    if (!value.empty() && (count < -1 || count > INT32_MAX))
      log(LogLevel::warn, "%s; Shunt ignores it", refusal(name, value, "a number in plain digits").c_str());
  }
}

}  // namespace

std::span<const Variable> variables() { return table; }

std::optional<std::string> apply(const Variable& variable, std::string_view value, Settings& settings) {
  value = setting_value(value);
  if (value.size() > longest_setting) {
    return std::string(variable.name) + " is too long: it accepts up to " + std::to_string(longest_setting) +
           " characters";
  }
  if (value.empty() || variable.parse(value, settings)) return std::nullopt;
  return refusal(variable.name, value, variable.accepts);
}

Settings settings_from_environment() {
  Settings settings;
  for (const Variable& variable : table) {
    const char* value = secure_getenv(variable.name);
    if (const auto complaint = apply(variable, value != nullptr ? value : "", settings)) {
      log(LogLevel::warn, "%s; using the default", complaint->c_str());
    }
    set_log_level(settings.log);
  }
  warn_of_bad_thread_variables();
  // A backend is loaded when it pays, and by then the program may be in another folder.
  if (settings.backends) {
    for (NamedBackend& backend : *settings.backends) {
      if (!backend.path.empty()) backend.path = absolute_path(backend.path);
    }
  }
  return settings;
}

}  // namespace shunt
