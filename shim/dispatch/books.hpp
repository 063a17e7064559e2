// Moves the slots' counts into the process's ledger, and that into the report. All of it does nothing unless
// a report was asked for.
#pragma once

#include <mutex>
#include <string>

#include "backends/system/bookkeeping.hpp"
#include "policy/record/ledger.hpp"
#include "shim/dispatch/slot.hpp"

namespace shunt {

void open_books(const std::string& report_setting, int64_t start_ns);

// In the child of a fork, whose report has its own calls alone.
void reopen_books() noexcept;

// Writes the report, once, if there were calls.
void close_books() noexcept;

// Needs the bookkeeping mutex.
void book(Slot& slot) noexcept;

// Calls that had no slot.
void book_calls(const LedgerKey& key, uint64_t calls, double ns) noexcept;
void book_calls(const char* routine, const SourceSite* site, const Call& call, bool nested, const Plan* plan,
                uint64_t calls, double ns) noexcept;

void book_situation(const Situation& situation) noexcept;

// A call was held against the host. `retired` names its routine and plan if that ended them.
void book_check(const std::string& retired);

// Makes a slot the newer of its set, and books the one that has to go.
Slot& place_slot(Slot* set, const Slot& slot) noexcept;

// Books a slot's calls under its present shape and plan, and then lets `change` alter those.
template <class Change>
void book_and_change(Slot& slot, Change change) {
  if (!switches.reporting) return change();
  const std::lock_guard lock(bookkeeping_mutex);
  book(slot);
  change();
}

}  // namespace shunt
