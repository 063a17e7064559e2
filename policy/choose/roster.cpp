#include "policy/choose/roster.hpp"

#include <algorithm>

#include "backends/registry.hpp"
#include "backends/system/hash.hpp"
#include "policy/choose/forcing.hpp"

namespace shunt {

Roster::Roster(const Settings& settings) : gpu_(settings.gpu) {
  std::vector<NamedBackend> names = settings.backends.value_or(std::vector<NamedBackend>{});
  if (!settings.backends) {
    for (const std::string_view name : backend_names()) names.push_back({std::string(name), {}});
  }
  auto last = candidate_entries_.before_begin();
  for (const NamedBackend& named : names) {
    last = candidate_entries_.emplace_after(last);
    const bool wanted = settings.backends || forces(settings.policy, named.name);
    last->backend = make_backend({named.name, named.path, wanted, gpu_, &candidates_});
    // If `shunt_set_policy` later names one that was left out without a word, it is made anew, and says why.
    if (wanted || !last->backend->left_out()) last->name = named.name;
    candidates_.push_back(last->backend.get());
  }
}

// A sum, so that their order makes no difference.
uint32_t Roster::builds() const {
  uint32_t sum = 0;
  for (const Backend* backend : candidates_)
    sum += backend->left_out() ? 0 : stable_hash(backend->name(), backend->build_id());
  return sum;
}

Backend* Roster::forced(const std::string& name) {
  for (const auto* entries : {&candidate_entries_, &forced_entries_}) {
    const auto found = std::ranges::find(*entries, name, &Entry::name);
    if (found != entries->end()) return found->backend.get();
  }
  Entry& entry = forced_entries_.emplace_front();
  entry.name = name;
  entry.backend = make_backend({name, {}, true, gpu_, &candidates_});
  return entry.backend.get();
}

}  // namespace shunt
