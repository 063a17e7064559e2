// The counts and times of a process's calls, in bounded memory.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "backends/plan.hpp"
#include "policy/choose/account.hpp"
#include "policy/record/report.hpp"

namespace shunt {

struct LedgerKey {
  const char* routine;  // lasts as long as the process, and is the same pointer for the same name
  uint32_t flags;       // up to four letters, the first in the lowest byte
  bool nested;
  bool merged;
  Shape shape;
  const Plan* plan;
  int64_t nonzeros = not_sparse;
  const SourceSite* site = nullptr;  // lasts as long as the process
  const char* parent = nullptr;      // like `routine`
  bool operator==(const LedgerKey&) const = default;
};

// The totals of some calls.
struct CallTally {
  uint64_t calls = 0;
  double ns = 0;
  double flops = 0, bytes = 0;
  Account account{};
};

// A shape's class, and a class's routine.
LedgerKey coarser(LedgerKey key);

// For one thread at a time.
class Ledger {
 public:
  // Real programs have shown up to 17,000 shapes. An entry takes about 150 bytes.
  static constexpr size_t default_capacity = 24576;

  explicit Ledger(size_t capacity = default_capacity) : capacity_(capacity) {}

  // When it is full, the rarer and cheaper half of its entries is merged by class. Totals stay exact.
  void add(const LedgerKey& key, const CallTally& tally);

  // Costliest first.
  std::vector<ReportRow> rows() const;

  // Those that ran a call, one of each name.
  std::vector<const Backend*> backends() const;

  size_t size() const { return entries_.size(); }

 private:
  struct Sums {
    uint64_t calls = 0;
    double ns = 0;
    double flops = 0, bytes = 0;
    double saved_ns = 0;  // against the host
    std::optional<Reason> reason{};
    bool is_compared = false, is_measured = false;

    // The later reason counts, and `is_measured` follows the greater part of the time.
    void add(const Sums& later);
  };
  struct Entry {
    LedgerKey key;
    Sums sums;
  };

  uint32_t& place_of(const LedgerKey& key);
  Sums& sums_of(const LedgerKey& key);
  static void add_to_row(ReportRow& row, const LedgerKey& key, const Sums& sums);
  void make_room();

  size_t capacity_;
  // Not a map of nodes, whose cache misses cost a sparse solver 1% of its run.
  std::vector<Entry> entries_;
  std::vector<uint32_t> places_;  // a hash table of positions in `entries_`, counted from 1
};

}  // namespace shunt
