// Where the built files are, and scratch files for a test.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace shunt::test {

// All of these are absolute.
std::string built(std::string_view relative_path);           // built("lib/libshunt.so")
std::string fixture(std::string_view file_name);             // fixture("gemm"), fixture("libmock.so")
std::string source(std::string_view relative_path);          // source("tests/programs/fixtures/x.py")
std::string system_library(std::string_view relative_path);  // system_library("blas/libblas.so.3")

// These throw on failure. Writing creates the folders above the file.
std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view content);

// A new empty folder, removed with its content at the end of the scope.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

}  // namespace shunt::test
