#include "shim/dispatch/books.hpp"

#include "backends/library/vendor_names.hpp"
#include "backends/machine/cpu.hpp"
#include "backends/routine/fields.hpp"
#include "backends/system/clock.hpp"
#include "backends/system/log.hpp"
#include "policy/record/report_target.hpp"
#include "shim/dispatch/sites.hpp"
#include "shim/dispatch/thread_state.hpp"

namespace shunt {
namespace {

// Each shape that loses its slot costs about 300 ns, which made dsyevd 1.2 times slower.
constexpr size_t entries_before_merging = 1000;

struct Books {
  ReportTarget target;
  int64_t start_ns;
  Ledger ledger{};
  std::atomic<int> threads{0};
  std::atomic<Vendor> host{Vendor::other};
  std::atomic<bool> has_library{false};
  uint64_t checked_calls = 0;
  std::vector<std::string> retired{};
  bool closed = false;
};

Books* books = nullptr;

template <class Visit>
void for_each_used_slot(Visit visit) {
  thread_states.for_each([&](ThreadState& thread) {
    for (Slot& slot : thread.slots) {
      if (slot.routine != nullptr) visit(slot);
    }
  });
}

void mark_booked(Slot& slot, uint64_t calls) {
  slot.booked_calls = slot.timed_calls = calls;
  slot.unbooked_ns = 0;
}

void publish() {
  Report report;
  {
    const std::lock_guard lock(bookkeeping_mutex);
    if (books->closed) return;
    for_each_used_slot(book);
    books->closed = true;
    report.rows = books->ledger.rows();
    report.threads = books->threads;
    report.host = vendor_names.at(static_cast<size_t>(books->host.load()));
    report.checked_calls = books->checked_calls;
    report.retired = books->retired;
  }
  report.wall_seconds = static_cast<double>(now_ns() - books->start_ns) / 1e9;
  if (!report.rows.empty()) books->target.publish(std::move(report));
}

}  // namespace

void open_books(const std::string& report_setting, int64_t start_ns) {
  if (report_setting.empty()) return;
  books = new Books{ReportTarget(report_setting), start_ns};
  switches.reporting = true;
}

void reopen_books() noexcept {
  if (books == nullptr) return;
  // The parent's is dropped unread: freeing it would copy its pages, and another thread may have been in it.
  std::construct_at(&books->ledger);
  std::construct_at(&books->retired);
  books->checked_calls = 0;
  books->start_ns = now_ns();
  for_each_used_slot([](Slot& slot) { mark_booked(slot, slot.calls); });
}

void close_books() noexcept {
  if (books == nullptr) return;
  unnoticed([] {
    try {
      publish();
    } catch (const std::exception& error) {
      log(LogLevel::error, "cannot write the report: %s", error.what());
    }
  });
}

void book_calls(const LedgerKey& key, uint64_t calls, double ns) noexcept try {
  const std::lock_guard lock(bookkeeping_mutex);
  books->ledger.add(key, calls, ns);
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
  // As below.
}

void book_calls(const char* routine, const SourceSite* site, const Call& call, bool nested, const Plan* plan,
                uint64_t calls, double ns) noexcept {
  book_calls({routine, packed_flags(call), nested, false, shape_of(call), plan, not_sparse, site}, calls, ns);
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
  const uint64_t calls = std::atomic_ref(slot.calls).load(std::memory_order_relaxed);
  if (slot.routine == nullptr || calls < slot.booked_calls ||
      (calls == slot.booked_calls && slot.unbooked_ns == 0) || (slot.key.tag & tag::inside_blas) != 0)
    return;
  const double ns =
      slot.unbooked_ns + static_cast<double>(calls - std::min(slot.timed_calls, calls)) * slot.call_ns;
  const uint64_t unbooked_calls = calls - slot.booked_calls;
  mark_booked(slot, calls);
  const bool nested = (slot.key.tag & tag::nested) != 0;
  const LedgerKey key{slot.routine, static_cast<uint32_t>(slot.key.tag),
                      nested,       false,
                      slot.shape,   slot.plan,
                      not_sparse,   site_at(slot.key.site)};
  books->ledger.add((slot.key.tag & tag::merged) != 0 ? coarser(key) : key, unbooked_calls, ns);
  if (books->ledger.size() == entries_before_merging) switches.merging = true;
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
  // These calls go unreported, and the program goes on.
}

}  // namespace shunt
