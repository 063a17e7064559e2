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

size_t Ledger::Hash::operator()(const LedgerKey& key) const noexcept {
  uint64_t hash = reinterpret_cast<uintptr_t>(key.routine) + reinterpret_cast<uintptr_t>(key.site) +
                  (uint64_t{key.flags} << 24);
  for (const int64_t size : {key.shape.m, key.shape.n, key.shape.k, key.nonzeros})
    hash = (hash ^ size) * 0x9e3779b97f4a7c15;
  return hash >> 20;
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
  entries_[key].add({.calls = tally.calls,
                     .ns = tally.ns,
                     .flops = tally.flops,
                     .bytes = tally.bytes,
                     .saved_ns = is_compared ? tally.ns * (tally.account.host_ratio - 1) : 0,
                     .reason = tally.account.reason,
                     .is_compared = is_compared,
                     .is_measured = tally.account.is_measured});
  if (entries_.size() > capacity_) make_room();
}

void Ledger::make_room() {
  std::vector<decltype(entries_)::iterator> order;
  order.reserve(entries_.size());
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) order.push_back(entry);
  const auto half = order.begin() + static_cast<ptrdiff_t>(order.size() / 2);
  std::ranges::nth_element(order, half, {}, [](const auto& entry) {
    return entry->second.ns + static_cast<double>(entry->second.calls) * ns_worth_one_call;
  });
  // Classes are merged further only when they take up the room themselves.
  const bool crowded = std::count_if(order.begin(), half, [](const auto& entry) {
                         return entry->first.merged;
                       }) > static_cast<ptrdiff_t>(capacity_ / 4);
  std::vector<decltype(entries_)::node_type> nodes;
  nodes.reserve(order.size() / 2);
  std::for_each(order.begin(), half, [&](const auto& entry) {
    if (crowded || !entry->first.merged) nodes.push_back(entries_.extract(entry));
  });
  for (auto& node : nodes) {
    node.key() = coarser(node.key());
    const auto [position, inserted, rest] = entries_.insert(std::move(node));
    if (!inserted) position->second.add(rest.mapped());
  }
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
  std::vector<const std::pair<const LedgerKey, Sums>*> sorted;
  sorted.reserve(entries_.size());
  for (const auto& entry : entries_) sorted.push_back(&entry);
  std::ranges::sort(sorted, [](const auto* first, const auto* second) {
    return std::is_lt(compare_rows(first->first, second->first));
  });

  std::vector<ReportRow> rows;
  rows.reserve(sorted.size());
  const LedgerKey* previous = nullptr;
  for (const auto* entry : sorted) {
    const auto& [key, sums] = *entry;
    if (previous == nullptr || std::is_neq(compare_rows(*previous, key))) {
      rows.push_back(
          {key.routine, letters_of(key.flags), key.shape, key.nested, key.merged, 0, 0, {}, key.nonzeros});
      if (key.site != nullptr) rows.back().site = *key.site;
    }
    previous = &key;
    add_to_row(rows.back(), key, sums);
  }
  for (ReportRow& row : rows) {
    std::ranges::sort(row.plans, std::greater{}, &PlanUse::calls);
    std::ranges::sort(row.parents, std::greater{}, &ParentUse::seconds);
    if (row.host) row.host->seconds = std::max(row.host->seconds + row.seconds, 0.0);
  }
  std::ranges::sort(rows, std::greater{}, &ReportRow::seconds);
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
