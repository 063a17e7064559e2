// Moves the slots' counts into the process's ledger. All of it does nothing unless a report was asked for.
#pragma once

#include <mutex>
#include <string>

#include "backends/library/probe.hpp"
#include "backends/system/bookkeeping.hpp"
#include "policy/record/ledger.hpp"
#include "shim/dispatch/slot.hpp"

namespace shunt {

void open_books();

// In the child of a fork, whose report has its own calls alone.
void reopen_books() noexcept;

// The calls so far, and what the books know of the run. `is_last` spares a copy, and empties them.
Report read_books(bool is_last);

size_t ledger_entries();

// One of the calling thread's slots. Needs the bookkeeping mutex.
void book(Slot& slot) noexcept;

// Calls that had no slot, and have just ended. The second form is for those of a batch or a queue.
void book_calls(const LedgerKey& key, const CallTally& tally) noexcept;
void book_calls(const char* routine, const SourceSite* site, const Call& call, bool nested, const Plan* plan,
                uint64_t calls, double ns) noexcept;

void book_situation(const Situation& situation) noexcept;

void book_host(const char* path, const SymbolLookup& find) noexcept;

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
