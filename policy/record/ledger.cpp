#include "policy/record/ledger.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "backends/backend.hpp"

namespace shunt {
namespace {

// A shape keeps its row for being frequent as well as for being slow.
constexpr double ns_worth_one_call = 1000;

int64_t bound_of(int64_t size) {
  return size <= 0
             ? 0
             : static_cast<int64_t>(std::bit_ceil(std::min(static_cast<uint64_t>(size), uint64_t{1} << 62)));
}

size_t hash_of(const LedgerKey& key) {
  uint64_t hash = reinterpret_cast<uintptr_t>(key.routine) + reinterpret_cast<uintptr_t>(key.site) +
                  (uint64_t{key.flags} << 24);
  for (const int64_t size : {key.shape.m, key.shape.n, key.shape.k, key.nonzeros})
    hash = (std::rotl(hash, 32) ^ size) * 0x9e3779b97f4a7c15;
  return hash >> 32;
}

// A program can pass anything as a flag to a routine that is only forwarded.
std::string letters_of(uint32_t flags) {
  std::string letters;
  for (; flags != 0; flags >>= 8) {
    const auto letter = static_cast<char>(flags & 0xff);
    letters += letter > ' ' && letter <= '~' ? letter : '?';
  }
  return letters;
}

// Copies of one line, as inlining makes them, share their rows.
std::strong_ordering compare_rows(const LedgerKey& first, const LedgerKey& second) {
  const auto numbers = [](const LedgerKey& key) {
    return std::tie(key.shape.m, key.shape.n, key.shape.k, key.flags, key.nonzeros, key.nested, key.merged);
  };
  const auto names = [](const LedgerKey& key) {
    using Place = std::tuple<std::string_view, int, std::string_view, std::string_view>;
    const SourceSite* site = key.site;
    return std::pair(
        std::string_view(key.routine),
        site != nullptr ? Place(site->file, site->line, site->function, site->loop_operator) : Place());
  };
  const std::strong_ordering order = numbers(first) <=> numbers(second);
  return std::is_eq(order) ? names(first) <=> names(second) : order;
}

PlanUse& use_of(ReportRow& row, const Plan& plan) {
  const std::string backend = plan.backend != nullptr ? plan.backend->name() : "host";
  const auto same = std::ranges::find_if(row.plans, [&](const PlanUse& use) {
    return use.backend == backend && use.algorithm == plan.algorithm && use.threads == plan.threads;
  });
  return same != row.plans.end() ? *same
                                 : row.plans.emplace_back(PlanUse{backend, plan.algorithm, plan.threads});
}

ParentUse& use_of(ReportRow& row, const char* parent) {
  const auto same = std::ranges::find(row.parents, parent, &ParentUse::routine);
  return same != row.parents.end() ? *same : row.parents.emplace_back(ParentUse{parent});
}

}  // namespace

LedgerKey coarser(LedgerKey key) {
  key.shape =
      key.merged ? Shape{} : Shape{bound_of(key.shape.m), bound_of(key.shape.n), bound_of(key.shape.k)};
  if (key.nonzeros != not_sparse) key.nonzeros = key.merged ? 0 : bound_of(key.nonzeros);
  if (key.merged) key.flags = 0, key.site = nullptr, key.parent = nullptr;
  key.merged = true;
  return key;
}

uint32_t& Ledger::place_of(const LedgerKey& key) {
  for (size_t at = hash_of(key);; ++at) {
    uint32_t& place = places_[at & (places_.size() - 1)];
    if (place == 0 || entries_[place - 1].key == key) return place;
  }
}

Ledger::Sums& Ledger::sums_of(const LedgerKey& key) {
  if (2 * entries_.size() >= places_.size()) {
    std::vector<uint32_t> places(std::max<size_t>(4 * places_.size(), 256));
    entries_.reserve(std::min(places.size() / 2, capacity_ + 1));
    places_ = std::move(places);
    for (size_t i = 0; i < entries_.size(); ++i) place_of(entries_[i].key) = i + 1;
  }
  uint32_t& place = place_of(key);
  if (place == 0) {
    entries_.push_back({key, {}});
    place = entries_.size();
  }
  return entries_[place - 1].sums;
}

void Ledger::Sums::add(const Sums& later) {
  if (later.is_compared && (!is_compared || later.ns > ns)) is_measured = later.is_measured;
  is_compared = is_compared || later.is_compared;
  if (later.reason) reason = later.reason;
  calls += later.calls;
  ns += later.ns;
  flops += later.flops;
  bytes += later.bytes;
  saved_ns += later.saved_ns;
}

void Ledger::add(const LedgerKey& key, const CallTally& tally) {
  const bool is_compared = key.plan != &host_plan && std::isnormal(tally.account.host_ratio);
  sums_of(key).add({.calls = tally.calls,
                    .ns = tally.ns,
                    .flops = tally.flops,
                    .bytes = tally.bytes,
                    .saved_ns = is_compared ? tally.ns * (tally.account.host_ratio - 1) : 0,
                    .reason = tally.account.reason,
                    .is_compared = is_compared,
                    .is_measured = tally.account.is_measured});
  if (entries_.size() > capacity_) make_room();
}

// Allocates nothing, so it cannot fail midway.
void Ledger::make_room() {
  const auto half = entries_.begin() + static_cast<ptrdiff_t>(entries_.size() / 2);
  std::ranges::nth_element(entries_, half, std::greater{}, [](const Entry& entry) {
    return entry.sums.ns + static_cast<double>(entry.sums.calls) * ns_worth_one_call;
  });
  // Classes are merged further only when they take up the room themselves.
  const bool crowded = std::count_if(half, entries_.end(), [](const Entry& entry) {
                         return entry.key.merged;
                       }) > static_cast<ptrdiff_t>(capacity_ / 4);
  std::for_each(half, entries_.end(), [&](Entry& entry) {
    if (crowded || !entry.key.merged) entry.key = coarser(entry.key);
  });
  std::ranges::fill(places_, 0);
  uint32_t kept = 0;
  for (const Entry& entry : entries_) {
    if (uint32_t& place = place_of(entry.key); place != 0) {
      entries_[place - 1].sums.add(entry.sums);
    } else {
      entries_[kept] = entry;
      place = ++kept;
    }
  }
  entries_.erase(entries_.begin() + kept, entries_.end());
}

// Until `rows` completes it, a row's `host` holds the saving.
void Ledger::add_to_row(ReportRow& row, const LedgerKey& key, const Sums& sums) {
  const double seconds = sums.ns / 1e9;
  PlanUse& use = use_of(row, *key.plan);
  if (sums.reason && (use.why.empty() || sums.calls > use.calls)) use.why = word_for(*sums.reason);
  use.calls += sums.calls;
  use.seconds += seconds;
  if (key.parent != nullptr) use_of(row, key.parent).seconds += seconds;
  if (sums.is_compared) {
    if (!row.host) row.host.emplace().is_measured = sums.is_measured;
    if (seconds > row.seconds) row.host->is_measured = sums.is_measured;
    row.host->seconds += sums.saved_ns / 1e9;
  }
  row.calls += sums.calls;
  row.seconds += seconds;
  if (!key.merged) row.flops += sums.flops, row.bytes += sums.bytes;
}

std::vector<ReportRow> Ledger::rows() const {
  std::vector<const Entry*> sorted;
  sorted.reserve(entries_.size());
  for (const Entry& entry : entries_) sorted.push_back(&entry);
  std::ranges::sort(sorted, [](const Entry* first, const Entry* second) {
    return std::is_lt(compare_rows(first->key, second->key));
  });

  // These are put in order, since rows are slow to move.
  struct Group {
    size_t first, end;
    double seconds;
  };
  std::vector<Group> groups;
  for (size_t i = 0; i < sorted.size(); ++i) {
    if (i == 0 || std::is_neq(compare_rows(sorted[i - 1]->key, sorted[i]->key))) groups.push_back({i, i, 0});
    ++groups.back().end;
    groups.back().seconds += sorted[i]->sums.ns / 1e9;
  }
  std::ranges::sort(groups, std::greater{}, &Group::seconds);

  std::vector<ReportRow> rows;
  rows.reserve(groups.size());
  for (const Group& group : groups) {
    const LedgerKey& key = sorted[group.first]->key;
    ReportRow& row = rows.emplace_back(ReportRow{
        key.routine, letters_of(key.flags), key.shape, key.nested, key.merged, 0, 0, {}, key.nonzeros});
    if (key.site != nullptr) row.site = *key.site;
    for (size_t i = group.first; i < group.end; ++i) add_to_row(row, sorted[i]->key, sorted[i]->sums);
    std::ranges::sort(row.plans, std::greater{}, &PlanUse::calls);
    std::ranges::sort(row.parents, std::greater{}, &ParentUse::seconds);
    if (row.host) row.host->seconds = std::max(row.host->seconds + row.seconds, 0.0);
  }
  return rows;
}

std::vector<const Backend*> Ledger::backends() const {
  std::vector<const Backend*> backends;
  for (const auto& [key, sums] : entries_) {
    const Backend* backend = key.plan->backend;
    if (backend != nullptr && std::ranges::count(backends, backend) == 0) backends.push_back(backend);
  }
  std::ranges::sort(backends, {}, &Backend::name);
  backends.erase(std::ranges::unique(backends, {}, &Backend::name).begin(), backends.end());
  return backends;
}

}  // namespace shunt
