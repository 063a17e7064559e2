// The other ways to get a dgemm onto the GPU. Each gives a Fortran entry point, or throws `gpu::Trouble`.
#pragma once

#include <string>

namespace shunt::tools {

// Copies the operands from pageable memory, calls cuBLAS once, and copies C back. It keeps its handle and its
// device memory between calls, and takes only square, tight, untransposed matrices that never grow.
void* copy_and_call_dgemm(const std::string& cuda);

// NVBLAS_CONFIG_FILE must be set.
void* nvblas_dgemm(const std::string& cuda);

}  // namespace shunt::tools
