#include "tests/programs/workload.hpp"

#include <nlohmann/json.hpp>
#include <regex>
#include <stdexcept>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace shunt::test {

std::vector<Workload> read_workloads(const std::string& folder) {
  constexpr std::string_view placeholder = "{dir}";
  const std::string absolute = std::filesystem::absolute(folder);
  std::vector<Workload> workloads;
  for (const auto& json : nlohmann::json::parse(read_file(absolute + "/workloads.json"))) {
    Workload workload{json.at("name"),      json.at("command"),
                      json.at("result"),    json.at("expected"),
                      json.at("tolerance"), json.value("packages", std::vector<std::string>{})};
    workload.name = std::regex_replace(workload.name, std::regex("\\W"), "_");
    for (std::string& word : workload.command) {
      if (const size_t at = word.find(placeholder); at != std::string::npos)
        word.replace(at, placeholder.size(), absolute);
    }
    workloads.push_back(std::move(workload));
  }
  return workloads;
}

double last_number(const std::string& text, std::string pattern) {
  constexpr std::string_view by_line = "(?m)";  // which std::regex does not know, and which we do anyway
  if (pattern.starts_with(by_line)) pattern.erase(0, by_line.size());
  const std::regex expression(pattern);
  const std::vector<std::string> lines = lines_of(text);
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    if (std::smatch match; std::regex_search(*line, match, expression)) return std::stod(match.str(1));
  }
  throw std::runtime_error("no line matches " + pattern + " in:\n" + text);
}

}  // namespace shunt::test
