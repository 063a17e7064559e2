#include "tests/support/under_shunt.hpp"

#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <stdexcept>

#include "tests/support/files.hpp"

namespace shunt::test {

namespace fs = std::filesystem;

std::ostream& operator<<(std::ostream& stream, Way way) {
  return stream << (way == Way::preloaded ? "preloaded" : way == Way::drop_in ? "drop_in" : "without_shunt");
}

Host reference_host() {
  return {system_library("blas/libblas.so.3"), system_library("lapack/liblapack.so.3")};
}

Host openblas_host() {
  return {system_library("openblas-pthread/libblas.so.3"), system_library("openblas-pthread/liblapack.so.3")};
}

Environment environment_for(Way way, const std::string& prefix) {
  if (way == Way::without_shunt) return {};
  if (way == Way::preloaded) return {{"LD_PRELOAD", fs::path(prefix) / "lib/libshunt.so"}};
  return {{"LD_LIBRARY_PATH", fs::path(prefix) / "lib/shunt"}};
}

Environment splitting() { return {{"SHUNT_POLICY", "openblas"}, {"SHUNT_THREADS", "2"}}; }

Environment operator|(Environment base, const Environment& more) {
  for (const auto& [name, value] : more) base[name] = value;
  return base;
}

Outcome run_under(Way way, Command command, const Host& host) {
  const TempDir scratch;
  Environment env = environment_for(way, built(""));
  env["XDG_CACHE_HOME"] = scratch / "cache";
  if (way == Way::drop_in && !host.blas.empty()) {
    env["SHUNT_HOST"] = host.lapack.empty() ? host.blas : host.blas + ":" + host.lapack;
  } else if (!host.blas.empty()) {
    fs::create_symlink(host.blas, scratch / "libblas.so.3");
    if (!host.lapack.empty()) fs::create_symlink(host.lapack, scratch / "liblapack.so.3");
    env["LD_LIBRARY_PATH"] = scratch.path();
  }
  if (env.contains("LD_PRELOAD") && command.env.contains("LD_PRELOAD")) {
    command.env["LD_PRELOAD"] += ":" + env["LD_PRELOAD"];
  }
  command.env = env | command.env;
  return run(command);
}

Recorded record(Way way, Command command, const Host& host) {
  const TempDir scratch;
  const std::string path = command.env["SHUNT_REPORT"] = scratch / "report.json";
  const Outcome outcome = run_under(way, command, host);
  if (outcome.status != 0 || !fs::exists(path)) {
    std::ostringstream message;
    for (const std::string& word : command.argv) message << word << ' ';
    message << (outcome.status != 0 ? "failed: " : "left no report: ") << outcome;
    throw std::runtime_error(message.str());
  }
  return {outcome, read_report(path)};
}

std::string mkl_library(const std::string& stem) {
  const char* root = std::getenv("MKLROOT");
  if (root == nullptr) return {};
  std::error_code no_folder;
  for (const auto& entry : fs::directory_iterator(fs::path(root) / "lib", no_folder)) {
    if (entry.path().filename().string().starts_with(stem)) return entry.path();
  }
  return {};
}

std::string mkl_root() { return fs::path(mkl_library("libmkl_core.so")).parent_path().parent_path(); }

std::string EachPolicy::case_name(const testing::TestParamInfo<ParamType>& info) {
  return testing::PrintToString(std::get<0>(info.param)) + "_" + std::get<1>(info.param);
}

void EachPolicy::SetUp() {
  if (policy() == "mkl" && mkl_root().empty()) GTEST_SKIP() << "MKLROOT names no MKL";
}

Environment EachPolicy::settings() {
  Environment env{{"SHUNT_POLICY", policy()}, {"SHUNT_THREADS", "2"}};
  if (policy() == "mkl") env["MKLROOT"] = mkl_root();
  return env;
}

}  // namespace shunt::test
