// Hands the products of all families to the planner, books them, and holds a share against the host.
#pragma once

#include <optional>

#include "policy/sparse/planner.hpp"
#include "shim/sparse/call.hpp"
#include "shim/sparse/operand.hpp"
#include "shim/sparse/results.hpp"

namespace shunt {

// Empty if the host has to take the routine's calls, or the planner cannot be had.
std::optional<sparse::Terms> terms_of(const SparseRoutine& routine, const SparseHost& host);

// Records a call that only the host can serve. Its sizes are those of `matrix`, if that is known.
Returned record_and_forward(const SparseCall& call, const SparseOperand* matrix = nullptr);

// The product's form is that of the program's matrix, and its sizes are valid. Gives what the host returned,
// if it was the host that ran the call. With `shuns_host`, that happens only if the policy says so.
std::optional<Returned> multiply_vectors(const SparseCall& call, const SparseOperand& matrix,
                                         const sparse::Product& product, bool shuns_host = false);

// `left` and `columns` name the call in the report. Null if it failed.
void* multiply_matrices(const SparseCall& call, const SparseOperand& left, const sparse::Form& form,
                        int64_t columns, sparse::MatrixProduct product, ResultMaker& maker);

}  // namespace shunt
