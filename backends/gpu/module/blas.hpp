// Level 3 by cuBLAS. Failures throw `Trouble`.
#pragma once

#include <cublas_v2.h>

#include <array>
#include <functional>
#include <map>
#include <string_view>

#include "backends/gpu/module/library.hpp"
#include "backends/routine/call.hpp"

namespace shunt::gpu {

constexpr cublasFillMode_t fill_mode(char uplo) {
  return uplo == 'U' ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
}

constexpr cudaDataType data_type(Precision precision) {
  constexpr std::array types{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
  return types[static_cast<size_t>(precision)];
}

class Blas {
 public:
  Blas(const std::string& place, bool tf32);

  const char* path() const { return library.path(); }
  std::array<int, 3> version() const;

  // Creates `handle` if it is null, and sets it to work on `stream`. A handle for each stream makes cuBLAS
  // give the same bits whatever the other streams do.
  void prepare(cublasHandle_t& handle, cudaStream_t stream) const;

  void run(cublasHandle_t handle, const Call& call) const;

 private:
  template <class... Parameters>
  void add(std::string_view routine, cublasStatus_t (*function)(cublasHandle_t, Parameters...));
  void require(cublasStatus_t status, const char* doing) const;

  Library library;
  SHUNT_IMPORT(cublasCreate);
  SHUNT_IMPORT(cublasSetStream);
  SHUNT_IMPORT(cublasSetMathMode);
  SHUNT_IMPORT(cublasGetStatusString);
  SHUNT_IMPORT(cublasGetProperty);

  bool tf32_;
  std::map<std::string_view, std::function<cublasStatus_t(cublasHandle_t, const Call&)>> kernels_;
};

}  // namespace shunt::gpu
