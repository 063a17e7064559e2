// The counts and times of a process's calls, in bounded memory.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "backends/plan.hpp"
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
  bool operator==(const LedgerKey&) const = default;
};

// A shape's class, and a class's routine.
LedgerKey coarser(LedgerKey key);

// For one thread at a time.
class Ledger {
 public:
  // Real programs have shown up to 17,000 shapes. An entry takes about 100 bytes.
  static constexpr size_t default_capacity = 24576;

  explicit Ledger(size_t capacity = default_capacity) : capacity_(capacity) {}

  // When it is full, the rarer and cheaper half of its entries is merged by class. Totals stay exact.
  void add(const LedgerKey& key, uint64_t calls, double ns);

  // Costliest first.
  std::vector<ReportRow> rows() const;

  size_t size() const { return entries_.size(); }

 private:
  struct Tally {
    uint64_t calls = 0;
    double ns = 0;
  };
  struct Hash {
    size_t operator()(const LedgerKey& key) const noexcept;
  };

  void make_room();

  size_t capacity_;
  std::unordered_map<LedgerKey, Tally, Hash> entries_;
};

}  // namespace shunt
