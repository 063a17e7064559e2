// A sparse call on its way into the report, if there is one.
#pragma once

#include <optional>

#include "backends/system/clock.hpp"
#include "shim/dispatch/books.hpp"
#include "shim/engine/runtime.hpp"
#include "shim/sparse/call.hpp"
#include "shim/sparse/operand.hpp"

namespace shunt {

inline uint32_t flags_of(const sparse::Form& form, bool by_rows) {
  using sparse::Structure;
  uint32_t flags = static_cast<uint8_t>(form.transposed ? (form.conjugated ? 'C' : 'T') : 'N');
  int shift = 0;
  const auto add = [&](char letter) { flags |= static_cast<uint32_t>(letter) << (shift += 8); };
  if (form.structure != Structure::general) add("GSHATD"[static_cast<size_t>(form.structure)]);
  if (form.structure != Structure::general && form.structure != Structure::diagonal)
    add(form.upper ? 'U' : 'L');
  if (by_rows) add('R');
  return flags;
}

class Booking {
 public:
  Booking(const SparseCall& call, const SparseOperand* matrix, uint32_t flags, int64_t k) {
    if (!switches.reporting || call.is_hosts_own) return;
    key_ = {call.routine.name.data(), flags, call.is_nested, false, {}, &host_plan, 0, call.site};
    if (matrix != nullptr) {
      key_->shape = matrix->shape();
      key_->shape.k = k;
      key_->nonzeros = matrix->entries();
    }
    // The planner tells its own reasons.
    const SparseRuling* ruling = runtime->sparse_ruling(call.routine);
    tally_.account.reason =
        ruling != nullptr && ruling->mode == Mode::host ? Reason::setting : Reason::only_host;
    start_ns_ = now_ns();
  }

  // Null without a report.
  Account* account() { return key_ ? &tally_.account : nullptr; }

  // The matrix's values and indices, and both sets of vectors.
  void describe(const SparseOperand& matrix, const sparse::Product& product) {
    if (!key_) return;
    unnoticed([&] {
      const auto entries = static_cast<double>(key_->nonzeros),
                 vectors = static_cast<double>(product.vectors);
      const auto value_bytes = static_cast<double>(element_bytes(matrix.precision()));
      const int index_bytes = std::visit([](const auto& each) { return each.wide ? 8 : 4; }, matrix.source);
      tally_.flops = entries * vectors * (is_complex(matrix.precision()) ? 8 : 2);
      tally_.bytes = entries * (value_bytes + index_bytes) +
                     static_cast<double>(key_->shape.m + key_->shape.n) * vectors * value_bytes;
    });
  }

  void add(const Plan* plan, uint64_t calls = 1) {
    if (!key_) return;
    const int64_t ns = now_ns() - start_ns_;
    key_->plan = plan;
    if (plan != &host_plan && tally_.account.reason == Reason::only_host) tally_.account = {};
    unnoticed([&] {
      tally_.calls = calls;
      tally_.ns = static_cast<double>(ns);
      book_calls(*key_, tally_);
    });
    start_ns_ = now_ns();
  }

 private:
  std::optional<LedgerKey> key_;
  CallTally tally_;
  int64_t start_ns_ = 0;
};

}  // namespace shunt
