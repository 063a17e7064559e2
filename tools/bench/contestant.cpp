#include "tools/bench/contestant.hpp"

#include <filesystem>

#include "backends/library/vendor.hpp"
#include "backends/system/text.hpp"
#include "policy/settings/paths.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {
namespace {

namespace fs = std::filesystem;
using Libraries = std::vector<std::string>;

// The entry points as a program would link them, else a library that has BLAS and LAPACK in one.
Libraries libraries_in(const fs::path& folder, const std::string& name) {
  Libraries libraries;
  for (const char* file : {"libblas.so.3", "liblapack.so.3"}) {
    if (exists(folder / file)) libraries.push_back(folder / file);
  }
  // A conda environment holds several libraries, and its libblas.so.3 is any one of them.
  const bool is_known = name == "mkl" || name == "openblas" || name == "blis";
  if (!libraries.empty() && !is_known) return libraries;
  const std::string stem = name == "mkl" || !is_known ? "libmkl_rt.so" : "lib" + name + ".so";
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with(stem)) return {entry.path()};
  }
  return name == "mkl" ? Libraries{} : libraries;
}

Libraries libraries_at(std::string_view paths, const std::string& name) {
  Libraries libraries;
  for (const std::string_view item : split_items(paths, ':')) {
    const fs::path path = absolute_path(item);
    if (!exists(path)) throw Failure("--against {}: {} does not exist", name, path.string());
    const fs::path folder = is_directory(path / "lib") ? path / "lib" : path;
    const Libraries found = is_directory(path) ? libraries_in(folder, name) : Libraries{path};
    if (found.empty())
      throw Failure("--against {}: no such library is in the folder {}", name, path.string());
    libraries.insert(libraries.end(), found.begin(), found.end());
  }
  return libraries;
}

// Debian's layout, with the builds in the order of its alternatives' priorities.
Libraries system_libraries(const std::string& name) {
  const fs::path system = SHUNT_SYSTEM_LIBDIR;
  if (name == "mkl") {
    const std::vector<std::string> layers = find_library_files(Vendor::mkl, {}).paths;
    Libraries found = layers.empty() ? Libraries{} : libraries_in(fs::path(layers[0]).parent_path(), name);
    if (found.empty())
      throw Failure("mkl was not found: set MKLROOT, or give its place as --against mkl=/path");
    return found;
  }
  std::vector<std::string> folders{"blas"};
  std::string package = "libblas3";
  if (name == "openblas") {
    folders = {"openblas-pthread", "openblas-openmp", "openblas-serial"};
    package = "libopenblas0-pthread";
  } else if (name == "blis") {
    folders = {"blis-openmp", "blis-pthread", "blis-serial"};
    package = "libblis4-pthread";
  } else if (name != "reference") {
    throw UsageError(
        "--against {} is not valid: it accepts openblas, blis, reference, mkl or name=/path/lib.so",
        in_quotes(name));
  }
  for (const std::string& folder : folders) {
    if (!exists(system / folder / "libblas.so.3")) continue;
    Libraries libraries{system / folder / "libblas.so.3"};
    const fs::path lapack = system / (name == "openblas" ? folder : "lapack") / "liblapack.so.3";
    if (exists(lapack)) libraries.push_back(lapack);
    return libraries;
  }
  throw Failure("{0} is not installed: install {1}, or give its place as --against {0}=/path/lib.so", name,
                package);
}

Contestant find_peer(std::string_view item) {
  const size_t equals = item.find('=');
  Contestant peer;
  peer.name = printable(lower_case(trimmed(item.substr(0, equals))));
  peer.libraries = equals == std::string_view::npos ? system_libraries(peer.name)
                                                    : libraries_at(item.substr(equals + 1), peer.name);
  if (peer.name.empty() || peer.libraries.empty()) {
    throw UsageError("--against {} needs both a name and a path, as in name=/path/lib.so", in_quotes(item));
  }
  const auto is_mkl = [](const fs::path& path) {
    std::error_code ignored;
    return fs::weakly_canonical(path, ignored).filename().string().starts_with("libmkl");
  };
  if (std::ranges::any_of(peer.libraries, is_mkl)) {
    // By default MKL returns complex values as Intel's compilers do, and wants Intel's OpenMP. Its GNU
    // threading layer does not load libgomp itself.
    peer.environment = {{"MKL_INTERFACE_LAYER", "GNU,LP64"}, {"MKL_THREADING_LAYER", "gnu"}};
    peer.libraries.insert(peer.libraries.begin(), "libgomp.so.1");
  }
  return peer;
}

}  // namespace

std::vector<Contestant> find_peers(const std::vector<std::string>& lists) {
  std::vector<Contestant> peers;
  for (const std::string& list : lists) {
    for (const std::string_view item : split_items(list, ',')) {
      Contestant peer = find_peer(item);
      if (peer.name == "shunt" || std::ranges::count(peers, peer.name, &Contestant::name) > 0) {
        throw UsageError("--against: two contestants are named {}; rename one, as in other=/path/lib.so",
                         in_quotes(peer.name));
      }
      peers.push_back(std::move(peer));
    }
  }
  if (peers.empty()) peers.push_back(find_peer("openblas"));
  return peers;
}

Contestant shunt_over(const Contestant& host, const Environment& settings) {
  Contestant shunt{"shunt", host.libraries, shunt_preload(), true};
  shunt.environment.insert(settings.begin(), settings.end());
  shunt.environment.insert(host.environment.begin(), host.environment.end());
  return shunt;
}

}  // namespace shunt::tools
