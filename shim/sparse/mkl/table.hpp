// The matrices of all handles. It takes no lock, and so is whole at any fork.
#pragma once

#include <memory>

#include "shim/sparse/mkl/matrix.hpp"

namespace shunt {

MklMatrix* find_matrix(const void* handle);
std::unique_ptr<MklMatrix> take_matrix(const void* handle);
// In place of any that the address had. Without memory it leaves `matrix` as it is, and returns false.
bool put_matrix(const void* handle, std::unique_ptr<MklMatrix>& matrix);

// The matrix that a call's handle stands for, or null.
MklMatrix* matrix_at(const SparseCall& call, size_t place);

// Starts to keep a handle that MKL has made, if it has compressed rows or columns.
void adopt(const Mkl& mkl, void* handle, Precision precision) noexcept;

}  // namespace shunt
