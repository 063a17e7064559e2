// The step csr_mv: a product of compressed rows in the program's own arrays.
#pragma once

#include <optional>

#include "backends/loop/abi.hpp"
#include "backends/loop/csr_reach.hpp"

namespace shunt::loop {

class CsrStep {
 public:
  // The step's views exist, and its numbers have one precision.
  CsrStep(const Site& site, const Step& step, const View* views);

  // Reads no element.
  bool lies_plainly() const;

  // For a copy of the starts, where they are not as wide as the column indices.
  uint64_t scratch_bytes() const;

  // Reads the integers. Empty if the step is declined. Otherwise `read` gets the bytes of the values, the
  // column indices and the vector that it reaches.
  std::optional<Columns> survey(char* scratch, View* read) const;
  static constexpr int read_count = 3;

  void run(char* scratch, Columns columns, double alpha, double beta) const;

 private:
  sparse::Csr starts_alone() const;
  sparse::Csr matrix(char* scratch) const;

  const Step& step_;
  const View &c_, &a_, &b_, &starts_, &columns_;
  int64_t bytes_, start_bytes_, index_bytes_;
};

}  // namespace shunt::loop
