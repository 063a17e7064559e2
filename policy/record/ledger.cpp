#include "policy/record/ledger.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "backends/backend.hpp"
#include "backends/routine/fields.hpp"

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
auto row_identity(const LedgerKey& key) {
  using Place = std::tuple<std::string_view, int, std::string_view, std::string_view>;
  const SourceSite* site = key.site;
  return std::tuple(
      std::string_view(key.routine), key.flags, key.shape.m, key.shape.n, key.shape.k, key.nonzeros,
      key.nested, key.merged,
      site != nullptr ? Place(site->file, site->line, site->function, site->loop_operator) : Place());
}

// 0 if they are not known.
double flops_of_one_call(const LedgerKey& key) {
  if (key.merged) return 0;
  if (key.nonzeros != not_sparse) return 2 * static_cast<double>(key.nonzeros);
  Call call{.routine = find_routine(key.routine)};
  if (call.routine == nullptr) return 0;
  const Signature& args = call.operation().args;
  for (size_t i = 0; i < args.flags(); ++i)
    flag_field(call, args[i]) = static_cast<char>(key.flags >> (8 * i));
  // A size of 1 shows in the shape at the place that holds it.
  Call sized = call;
  for (const auto size : {&Call::m, &Call::n, &Call::k}) {
    Call probe = call;
    probe.*size = 1;
    const Shape place = shape_of(probe);
    sized.*size = std::max<int64_t>(place.m * key.shape.m + place.n * key.shape.n + place.k * key.shape.k, 0);
  }
  return flops_of(sized);
}

void add_use(ReportRow& row, const Plan& plan, uint64_t calls) {
  const std::string backend = plan.backend != nullptr ? plan.backend->name() : "host";
  const auto same = std::ranges::find_if(row.plans, [&](const PlanUse& use) {
    return use.backend == backend && use.algorithm == plan.algorithm && use.threads == plan.threads;
  });
  if (same != row.plans.end()) {
    same->calls += calls;
  } else {
    row.plans.push_back({backend, plan.algorithm, plan.threads, calls});
  }
}

}  // namespace

LedgerKey coarser(LedgerKey key) {
  key.shape =
      key.merged ? Shape{} : Shape{bound_of(key.shape.m), bound_of(key.shape.n), bound_of(key.shape.k)};
  if (key.nonzeros != not_sparse) key.nonzeros = key.merged ? 0 : bound_of(key.nonzeros);
  if (key.merged) key.flags = 0, key.site = nullptr;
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

void Ledger::add(const LedgerKey& key, uint64_t calls, double ns) {
  Tally& tally = entries_[key];
  tally.calls += calls;
  tally.ns += ns;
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
    if (inserted) continue;
    position->second.calls += rest.mapped().calls;
    position->second.ns += rest.mapped().ns;
  }
}

std::vector<ReportRow> Ledger::rows() const {
  std::vector<const std::pair<const LedgerKey, Tally>*> sorted;
  sorted.reserve(entries_.size());
  for (const auto& entry : entries_) sorted.push_back(&entry);
  std::ranges::sort(sorted, {}, [](const auto* entry) { return row_identity(entry->first); });

  std::vector<ReportRow> rows;
  rows.reserve(sorted.size());
  const LedgerKey* previous = nullptr;
  for (const auto* entry : sorted) {
    const auto& [key, tally] = *entry;
    if (previous == nullptr || row_identity(*previous) != row_identity(key)) {
      rows.push_back(
          {key.routine, letters_of(key.flags), key.shape, key.nested, key.merged, 0, 0, {}, key.nonzeros});
      if (key.site != nullptr) rows.back().site = *key.site;
    }
    previous = &key;
    rows.back().calls += tally.calls;
    rows.back().seconds += tally.ns / 1e9;
    if (key.site != nullptr) rows.back().flops += flops_of_one_call(key) * static_cast<double>(tally.calls);
    add_use(rows.back(), *key.plan, tally.calls);
  }
  for (ReportRow& row : rows) std::ranges::sort(row.plans, std::greater{}, &PlanUse::calls);
  std::ranges::sort(rows, std::greater{}, &ReportRow::seconds);
  return rows;
}

}  // namespace shunt
