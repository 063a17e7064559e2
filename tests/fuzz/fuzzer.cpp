// libFuzzer's entry points. FUZZ_TARGET names the parser.
#include "tests/fuzz/fuzzer.hpp"

#include <filesystem>
#include <fstream>

#include "tools/command/failure.hpp"
#include "tools/command/scratch_folder.hpp"
#include "tools/launch/environment.hpp"

namespace shunt::fuzz {
namespace {

namespace fs = std::filesystem;

Targets::mapped_type chosen_target = nullptr;

}  // namespace

const std::string& scratch_folder() {
  static const tools::ScratchFolder folder;
  return folder.path().native();
}

std::string file_with(std::string_view content, const std::string& name) {
  const fs::path path = fs::path(scratch_folder()) / name;
  // Some file systems write a file out when it is truncated.
  if (!fs::remove(path)) fs::create_directories(path.parent_path());
  require((std::ofstream(path, std::ios::binary) << content << std::flush).good(),
          "the input can be written");
  return path;
}

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  Targets targets = library_targets();
  targets.merge(command_targets());
  targets.merge(process_targets());
  const std::string name = tools::inherited("FUZZ_TARGET");
  require(targets.contains(name), "FUZZ_TARGET names a target");
  chosen_target = targets[name];
  scratch_folder();  // later, a failure to make it would pass for a refusal of the input
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  chosen_target({reinterpret_cast<const char*>(data), size});
  return 0;
} catch (const tools::Failure&) {
  return 0;
}

}  // namespace shunt::fuzz
