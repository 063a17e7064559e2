// LAPACK by cuSOLVER's generic interface, on one stream. Failures throw `Trouble`.
#pragma once

#include <cusolverDn.h>

#include <vector>

#include "backends/gpu/module/library.hpp"
#include "backends/routine/call.hpp"

namespace shunt::gpu {

class Solver {
 public:
  // Opens the library, which with those that it needs is larger than cuBLAS.
  Solver(const std::string& place, cudaStream_t stream);

  // As in `Queue`.
  void size_workspace(const Call& call);
  void run(const Call& call);

 private:
  void prepare();

  Library library;
  SHUNT_IMPORT(cusolverDnCreate);
  SHUNT_IMPORT(cusolverDnCreateParams);
  SHUNT_IMPORT(cusolverDnSetStream);
  SHUNT_IMPORT(cusolverDnSetDeterministicMode);
  SHUNT_IMPORT(cusolverDnXpotrf_bufferSize);
  SHUNT_IMPORT(cusolverDnXpotrf);
  SHUNT_IMPORT(cusolverDnXgetrf_bufferSize);
  SHUNT_IMPORT(cusolverDnXgetrf);
  SHUNT_IMPORT(cusolverDnXgeqrf_bufferSize);
  SHUNT_IMPORT(cusolverDnXgeqrf);
  SHUNT_IMPORT(cusolverDnXsyevd_bufferSize);
  SHUNT_IMPORT(cusolverDnXsyevd);

  cudaStream_t stream_;
  cusolverDnHandle_t handle_ = nullptr;
  cusolverDnParams_t params_ = nullptr;
  bool prepared_ = false;
  std::vector<char> host_workspace_;  // in use until the stream has finished
};

}  // namespace shunt::gpu
