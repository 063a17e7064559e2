#include "tests/support/files.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace shunt::test {

namespace fs = std::filesystem;

std::string built(std::string_view relative_path) {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / relative_path;
}

std::string fixture(std::string_view file_name) { return built("tests/fixtures/" + std::string(file_name)); }

std::string source(std::string_view relative_path) { return fs::path(SHUNT_SOURCE_DIR) / relative_path; }

std::string system_library(std::string_view relative_path) {
  return fs::path(SHUNT_SYSTEM_LIBDIR) / relative_path;
}

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

void write_file(const fs::path& path, std::string_view content) {
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  file << content << std::flush;
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

TempDir::TempDir() : path_(fs::temp_directory_path() / "shunt-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::system_error(errno, std::generic_category(), path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace shunt::test
