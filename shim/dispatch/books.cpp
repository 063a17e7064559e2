#include "shim/dispatch/books.hpp"

#include "backends/backend.hpp"
#include "backends/library/vendor_names.hpp"
#include "backends/library/version.hpp"
#include "backends/routine/fields.hpp"
#include "backends/system/real_path.hpp"
#include "policy/choose/decision.hpp"
#include "shim/dispatch/midway.hpp"
#include "shim/dispatch/sites.hpp"
#include "shim/dispatch/thread_state.hpp"
#include "shim/report/publisher.hpp"

namespace shunt {
namespace {

// Each shape that loses its slot costs about 300 ns, which made dsyevd 1.2 times slower.
constexpr size_t entries_before_merging = 1000;
// What a call pays on its way in is too short to time: 2 to 4 ns on Zen 5, and 12 to 27 on Skylake-SP.
constexpr double dispatch_ns = 10;

struct Books {
  Ledger ledger{};
  std::atomic<int> threads{0};
  std::atomic<Vendor> host{Vendor::other};
  std::atomic<bool> has_library{false};
  GrowingList<LibraryUse> hosts{};
  uint64_t checked_calls = 0;
  std::vector<std::string> retired{};
};

Books* books = nullptr;

void mark_booked(Slot& slot, uint64_t calls) {
  slot.booked_calls = slot.timed_calls = calls;
  slot.unbooked_ns = 0;
}

// Adds the slot's calls that the books lack, and returns them. Its thread may be running.
CallTally add_unbooked(Ledger& ledger, Slot& slot) {
  const auto now = [](auto& field) { return std::atomic_ref(field).load(std::memory_order_relaxed); };
  const uint64_t calls = now(slot.calls);
  const double unbooked_ns = now(slot.unbooked_ns);
  if (slot.routine == nullptr || calls < slot.booked_calls ||
      (calls == slot.booked_calls && unbooked_ns == 0) || (slot.key.tag & tag::inside_blas) != 0)
    return {};
  const uint64_t untimed_calls = calls - std::min(now(slot.timed_calls), calls);
  const auto count = static_cast<double>(calls - slot.booked_calls);
  const CallTally tally{
      .calls = calls - slot.booked_calls,
      .ns = unbooked_ns + static_cast<double>(untimed_calls) * now(slot.call_ns),
      .flops = count * slot.flops,
      .bytes = count * slot.bytes,
      .account = slot.decision != nullptr ? slot.decision->account(slot.plan) : Account{slot.reason}};
  const LedgerKey key{.routine = slot.routine,
                      .flags = static_cast<uint32_t>(slot.key.tag),
                      .nested = (slot.key.tag & tag::nested) != 0,
                      .merged = false,
                      .shape = slot.shape,
                      .plan = slot.plan,
                      .site = site_at(slot.key.site),
                      .parent = slot.parent};
  ledger.add((slot.key.tag & tag::merged) != 0 ? coarser(key) : key, tally);
  return tally;
}

double outer_ns(const Slot& slot, const CallTally& tally) {
  return (slot.key.tag & tag::nested) == 0 ? tally.ns : 0;
}

// Needs the bookkeeping mutex.
void read_threads(Ledger& ledger, Report& report) {
  double busiest_ns = 0, own_ns = 0;
  thread_states.for_each([&](ThreadState& thread) {
    double ns = thread.booked_ns;
    for (Slot& slot : thread.slots) {
      if (slot.routine != nullptr) ns += outer_ns(slot, add_unbooked(ledger, slot));
    }
    report.calling_threads += ns > 0 ? 1 : 0;
    busiest_ns = std::max(busiest_ns, ns);
    own_ns += static_cast<double>(thread.own_ns.load(std::memory_order_relaxed));
  });
  report.busiest_thread_seconds = busiest_ns / 1e9;
  report.own_seconds = own_ns / 1e9;
}

}  // namespace

void open_books() {
  books = new Books;
  switches.reporting = true;
}

void reopen_books() noexcept {
  // The parent's is dropped unread: freeing it would copy its pages, and another thread may have been in it.
  std::construct_at(&books->ledger);
  std::construct_at(&books->retired);
  books->checked_calls = 0;
  thread_states.for_each([](ThreadState& thread) {
    thread.booked_ns = 0;
    thread.own_ns = 0;
    for (Slot& slot : thread.slots) {
      if (slot.routine != nullptr) mark_booked(slot, slot.calls);
    }
  });
}

Report read_books(bool is_last) {
  Report report;
  Ledger ledger;
  {
    const std::lock_guard lock(bookkeeping_mutex);
    ledger = is_last ? std::exchange(books->ledger, Ledger()) : books->ledger;
    read_threads(ledger, report);
    report.checked_calls = books->checked_calls;
    report.retired = books->retired;
  }
  report.rows = ledger.rows();
  report.threads = books->threads;
  report.host = vendor_names.at(static_cast<size_t>(books->host.load()));
  double calls = 0;
  for (const ReportRow& row : report.rows) calls += static_cast<double>(row.calls);
  report.own_seconds = report.own_seconds.value_or(0) + calls * dispatch_ns / 1e9;
  books->hosts.for_each(
      [&](const LibraryUse& host) { report.libraries.insert(report.libraries.begin(), host); });
  for (const Backend* backend : ledger.backends()) {
    Origin origin = backend->origin();
    report.libraries.push_back({backend->name(), std::move(origin.path), std::move(origin.version)});
  }
  return report;
}

size_t ledger_entries() {
  const std::lock_guard lock(bookkeeping_mutex);
  return books->ledger.size();
}

void book_calls(const LedgerKey& key, const CallTally& tally) noexcept try {
  const Midway midway;
  {
    const std::lock_guard lock(bookkeeping_mutex);
    books->ledger.add(key, tally);
    if (!key.nested && this_thread != nullptr) this_thread->booked_ns += tally.ns;
  }
  if (!key.nested) after_outer_call(key.routine, tally.ns);
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
  // As below.
}

void book_calls(const char* routine, const SourceSite* site, const Call& call, bool nested, const Plan* plan,
                uint64_t calls, double ns) noexcept {
  const auto count = static_cast<double>(calls);
  book_calls({routine, packed_flags(call), nested, false, shape_of(call), plan, not_sparse, site},
             {calls, ns, count * flops_of(call), count * bytes_of(call), {Reason::queued}});
}

void book_host(const char* path, const SymbolLookup& find) noexcept try {
  if (books == nullptr) return;
  books->hosts.add(LibraryUse{"host", real_path(path).value_or(path), version_of(find)});
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
  // It goes unnamed.
}

void book_situation(const Situation& situation) noexcept {
  if (books == nullptr) return;
  const bool has_most_threads = situation.threads > books->threads;
  if (has_most_threads) books->threads = situation.threads;
  // The host of a program's loops has no build, and is named only if no library is.
  const bool is_library = situation.host_build != 0;
  if (books->has_library && !(is_library && has_most_threads)) return;
  books->host = situation.host;
  books->has_library = is_library;
}

void book_check(const std::string& retired) {
  if (books == nullptr) return;
  const Midway midway;
  const std::lock_guard lock(bookkeeping_mutex);
  ++books->checked_calls;
  if (!retired.empty()) books->retired.push_back(retired);
}

Slot& place_slot(Slot* set, const Slot& slot) noexcept {
  book_and_change(set[1], [&] {
    set[1] = set[0];
    set[0] = slot;
  });
  return set[0];
}

void book(Slot& slot) noexcept try {
  const CallTally tally = add_unbooked(books->ledger, slot);
  if (tally.calls == 0 && tally.ns == 0) return;
  mark_booked(slot, slot.calls);
  this_thread->booked_ns += outer_ns(slot, tally);
  if (books->ledger.size() == entries_before_merging) switches.merging = true;
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
  // These calls go unreported, and the program goes on.
}

}  // namespace shunt
