#include "backends/library/version.hpp"

#include <array>

#include "backends/system/text.hpp"

namespace shunt {
namespace {

using Text = const char* (*)();

// Its configuration is its name and version, and then every build option.
std::string openblas_version(Text configuration, Text kernels) {
  const auto words = split_items(configuration(), ' ');
  std::string version = "OpenBLAS";
  if (words.size() > 1 && words[0] == version) version.append(" ").append(words[1]);
  return kernels != nullptr ? version + " " + kernels() : version;
}

// The number is the word after "Version".
std::string mkl_version(void (*describe)(char*, int)) {
  std::array<char, 256> text{};
  describe(text.data(), text.size() - 1);
  const auto words = split_items(text.data(), ' ');
  const auto label = std::ranges::find(words, "Version");
  if (words.end() - label < 2) return "MKL";
  return "MKL " + std::string(label[1].substr(0, label[1].find('-')));
}

}  // namespace

std::string version_of(const SymbolLookup& find) {
  const auto text = [&](const char* name) { return reinterpret_cast<Text>(find(name)); };
  if (const Text configuration = text("openblas_get_config"))
    return openblas_version(configuration, text("openblas_get_corename"));
  if (void* describe = find("MKL_Get_Version_String"))
    return mkl_version(reinterpret_cast<void (*)(char*, int)>(describe));
  if (const Text blis = text("bli_info_get_version_str")) return std::string("BLIS ") + blis();
  const auto ilaver = reinterpret_cast<void (*)(int64_t*, int64_t*, int64_t*)>(find("ilaver_"));
  if (ilaver == nullptr) return {};
  // Room for integers of either width.
  int64_t major = 0, minor = 0, patch = 0;
  ilaver(&major, &minor, &patch);
  return "LAPACK " + std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(patch);
}

}  // namespace shunt
