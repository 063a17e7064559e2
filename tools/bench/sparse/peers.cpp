#include "tools/bench/sparse/peers.hpp"

#include <filesystem>

#include "backends/system/text.hpp"
#include "policy/settings/paths.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 3> peer_names{"mkl", "cxsparse", "cholmod"};

std::string name_in(std::string_view item) { return lower_case(trimmed(item.substr(0, item.find('=')))); }

// `place` is the library, its folder, or the prefix above that.
Contestant find_suitesparse(const std::string& name, const fs::path& place) {
  if (is_regular_file(place)) return {name, {place}, {}};
  std::error_code ignored;
  for (const fs::path& folder : {place, place / "lib"}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      if (entry.path().filename().string().starts_with("lib" + name + ".so"))
        return {name, {entry.path()}, {}};
    }
  }
  throw Failure(
      "{0} was not found in {1}: install libsuitesparse-dev, or give its place as --against {0}=/path", name,
      place.string());
}

Contestant find_sparse_peer(std::string_view item) {
  const std::string name = name_in(item);
  if (name == "mkl") return find_peers({std::string(item)}).front();
  const size_t equals = item.find('=');
  return find_suitesparse(name, equals == std::string_view::npos
                                    ? SHUNT_SYSTEM_LIBDIR
                                    : absolute_path(trimmed(item.substr(equals + 1))));
}

}  // namespace

SparsePeers find_sparse_peers(const std::vector<std::string>& lists) {
  SparsePeers peers;
  for (const std::string& list : lists) {
    for (const std::string_view item : split_items(list, ',')) {
      if (std::ranges::count(peer_names, name_in(item)) == 0 || item.ends_with('=')) {
        throw UsageError(
            "--against {} is not valid: with --sparse it accepts {}, each alone or as name=/path",
            in_quotes(item), fmt::join(peer_names, ", "));
      }
      if (std::ranges::count(peers.found, name_in(item), &Contestant::name) > 0)
        throw UsageError("--against names {} twice", name_in(item));
      peers.found.push_back(find_sparse_peer(item));
    }
  }
  if (!peers.found.empty()) return peers;
  for (const std::string_view name : peer_names) {
    try {
      peers.found.push_back(find_sparse_peer(name));
    } catch (const Failure& failure) {
      peers.missing.emplace_back(failure.what());
    }
  }
  return peers;
}

}  // namespace shunt::tools
