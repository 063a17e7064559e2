#include "tests/plugin/builds.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace shunt::test {
namespace {

using Words = std::vector<std::string>;

struct Compilers {
  std::string plain, subcommand;
};

Compilers compilers_for(const std::string& path) {
  if (is_fortran(path)) return {"flang-new-19", "fc"};
  return path.ends_with(".c") ? Compilers{"clang-19", "cc"} : Compilers{"clang++-19", "c++"};
}

void build_library(Words command, const std::string& path, const Words& flags, const std::string& library) {
  command.insert(command.end(), flags.begin(), flags.end());
  command.insert(command.end(), {"-shared", "-fPIC", path, "-o", library, "-lm"});
  const Outcome outcome = run({.argv = command, .timeout_s = 240});
  if (outcome.status == 0) return;
  std::ostringstream message;
  message << testing::PrintToString(command) << " failed: " << outcome;
  throw std::runtime_error(message.str());
}

std::string requests(const std::vector<Entry>& entries, bool fortran) {
  std::ostringstream lines;
  for (const Entry& entry : entries) {
    lines << entry.name << (fortran ? "_ " : " ") << entry.shape << ' ' << entry.name.ends_with("_f32") << ' '
          << fortran << ' ' << entry.takes_nan << '\n';
  }
  return lines.str();
}

}  // namespace

bool is_fortran(const std::string& path) { return path.ends_with(".f") || path.ends_with(".f90"); }

std::vector<std::set<std::string>> compare_builds(const std::string& path, const Words& flags,
                                                  const std::vector<Entry>& entries) {
  const TempDir scratch;
  const Compilers compilers = compilers_for(path);
  build_library({compilers.plain}, path, flags, scratch / "plain.so");
  build_library({built("bin/shunt"), compilers.subcommand}, path, flags, scratch / "shunted.so");
  const Outcome outcome =
      run({.argv = {fixture("compare_builds"), scratch / "plain.so", scratch / "shunted.so"},
           .env = {{"SHUNT_REPORT", scratch / "report.json"}, {"SHUNT_CACHE", "off"}},
           .input = requests(entries, is_fortran(path)),
           .timeout_s = 240});
  const Words verdicts = lines_of(outcome.out);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(verdicts.size(), entries.size());
  for (size_t i = 0; i < verdicts.size(); i++) {
    EXPECT_TRUE(verdicts[i].ends_with(" ok")) << verdicts[i] << '\n' << entries.at(i).text;
  }

  std::vector<std::set<std::string>> operators(entries.size());
  // A program that never reaches Shunt leaves no report.
  if (!std::filesystem::exists(scratch / "report.json")) return operators;
  const auto report = nlohmann::json::parse(read_file(scratch / "report.json"));
  for (const nlohmann::json& row : report.at("rows")) {
    if (!row.contains("site")) continue;
    const nlohmann::json& site = row.at("site");
    if (std::filesystem::path(site.at("file")).filename() != std::filesystem::path(path).filename()) continue;
    for (size_t i = 0; i < entries.size(); i++) {
      if (entries[i].holds(site.at("line"))) operators[i].emplace(site.at("operator"));
    }
  }
  return operators;
}

void PluginTest::SetUp() {
  if (!std::filesystem::exists(built("lib/shunt/private/plugin.so"))) {
    GTEST_SKIP() << "the compiler plugin was not built: it needs LLVM 19";
  }
}

}  // namespace shunt::test
