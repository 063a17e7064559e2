#include "tools/bench/programs/workload.hpp"

#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <regex>

#include "backends/system/text.hpp"
#include "tools/command/input.hpp"

namespace shunt::tools::programs {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Strings = std::vector<std::string>;

constexpr size_t most_mebibytes = 1;
constexpr size_t most_workloads = 1000;
// std::regex recurses for each character of both.
constexpr size_t longest_pattern = 200, longest_line = 1000;

// It has no flags within a pattern, and is given one line at a time anyway.
std::regex compiled(const std::string& pattern) {
  constexpr std::string_view by_line = "(?m)";
  return std::regex(pattern.substr(pattern.starts_with(by_line) ? by_line.size() : 0));
}

void require_usable_pattern(const std::string& pattern) try {
  if (pattern.size() > longest_pattern)
    throw Failure("\"result\" is longer than the limit of {} characters", longest_pattern);
  if (compiled(pattern).mark_count() == 0) throw Failure("\"result\" has no group in ( ) for the number");
} catch (const std::regex_error& error) {
  throw Failure("\"result\" is not a regular expression: {}", error.what());
}

template <class Value>
Value field(const Json& entry, const char* key, const char* kind) try {
  if (!entry.contains(key)) throw Failure("it has no \"{}\"", key);
  return entry[key].get<Value>();
} catch (const Json::type_error&) {
  throw Failure("\"{}\" is not {}", key, kind);
}

std::string with_folder(std::string word, const std::string& folder) {
  constexpr std::string_view placeholder = "{dir}";
  if (word.find('\0') != std::string::npos) throw Failure("\"command\" holds a zero byte");
  for (size_t at = 0; (at = word.find(placeholder, at)) != std::string::npos; at += folder.size())
    word.replace(at, placeholder.size(), folder);
  return word;
}

Workload workload_of(const Json& entry, const std::string& folder) {
  if (!entry.is_object()) throw Failure("it is not a JSON object");
  Workload workload;
  workload.name = printable(std::string(trimmed(field<std::string>(entry, "name", "a string"))));
  for (const std::string& word : field<Strings>(entry, "command", "a list of strings"))
    workload.command.push_back(with_folder(word, folder));
  workload.result = field<std::string>(entry, "result", "a string");
  workload.expected = field<double>(entry, "expected", "a number");
  workload.tolerance = field<double>(entry, "tolerance", "a number");
  if (!entry.value("packages", Json()).is_null())
    workload.packages = field<Strings>(entry, "packages", "a list of strings");

  if (workload.name.empty()) throw Failure("\"name\" is empty");
  if (workload.command.empty()) throw Failure("\"command\" is empty");
  if (workload.tolerance < 0 || workload.tolerance >= 1)
    throw Failure("\"tolerance\" is a relative error, from 0 to under 1, and not {}", workload.tolerance);
  require_usable_pattern(workload.result);
  return workload;
}

Json list_in(std::string_view text) try {
  if (trimmed(text).empty()) throw Failure("the file is empty");
  require_modest_json(text);
  Json list = Json::parse(text, nullptr, true, true);
  if (!list.is_array()) throw Failure("it is not a JSON list of programs");
  if (list.empty()) throw Failure("it lists no program");
  if (list.size() > most_workloads)
    throw Failure("it has more than the limit of {} programs", most_workloads);
  return list;
} catch (const Json::exception& error) {
  const std::string_view message = error.what();
  throw Failure("{:.200}", message.substr(message.find(' ') + 1));
}

// Fortran may write an exponent with a D.
std::optional<double> number_in(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  return end == text.c_str() ? std::nullopt : std::optional(number);
}

}  // namespace

std::vector<Workload> read_workloads(const std::string& file_or_folder) {
  std::error_code ignored;
  fs::path path = file_or_folder;
  if (is_directory(path, ignored)) path /= "workloads.json";
  const std::string text = read_text(path, most_mebibytes);
  std::vector<Workload> workloads;
  std::string place = path;
  try {
    for (const Json& entry : list_in(text)) {
      place = fmt::format("{}: entry {}", path.string(), workloads.size() + 1);
      Workload workload = workload_of(entry, absolute(path).parent_path());
      if (std::ranges::count(workloads, workload.name, &Workload::name) > 0)
        throw Failure("an earlier one is named {} too", in_quotes(workload.name));
      workloads.push_back(std::move(workload));
    }
  } catch (const Failure& failure) {
    throw Failure("{}: {}", place, failure.what());
  }
  return workloads;
}

std::optional<double> last_number(std::string_view text, const std::string& pattern) {
  const std::regex expression = compiled(pattern);
  while (!text.empty()) {
    const size_t start = text.find_last_of("\r\n") + 1;
    const std::string line(text.substr(start, longest_line));
    if (std::smatch match; std::regex_search(line, match, expression)) return number_in(match.str(1));
    text = text.substr(0, std::max<size_t>(start, 1) - 1);
  }
  return std::nullopt;
}

std::string fault_in_result(const Workload& workload, std::string_view output) {
  const std::optional<double> result = last_number(output, workload.result);
  if (!result) return fmt::format("its output has no number that matches {}", workload.result);
  if (std::abs(*result - workload.expected) <= workload.tolerance * std::abs(workload.expected)) return {};
  return fmt::format("{} in place of {}, with a tolerance of {}", *result, workload.expected,
                     workload.tolerance);
}

}  // namespace shunt::tools::programs
