#include "backends/gpu/module/blas.hpp"

#include <utility>

#include "backends/gpu/trouble.hpp"
#include "backends/routine/fields.hpp"

namespace shunt::gpu {
namespace {

// cuBLAS takes the Fortran arguments in their order. trmm then wants an output, and gets B and ldb again.
template <class Parameter>
Parameter argument(const Call& call, size_t position) {
  const Signature& args = call.operation().args;
  const Arg arg = args[position < args.size() ? position : position - 2];
  if constexpr (std::is_same_v<Parameter, cublasOperation_t>) {
    const char letter = flag_field(call, arg);
    return letter == 'N'                                   ? CUBLAS_OP_N
           : letter == 'C' && is_complex(call.precision()) ? CUBLAS_OP_C
                                                           : CUBLAS_OP_T;
  } else if constexpr (std::is_same_v<Parameter, cublasSideMode_t>) {
    return call.side == 'L' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
  } else if constexpr (std::is_same_v<Parameter, cublasFillMode_t>) {
    return fill_mode(call.uplo);
  } else if constexpr (std::is_same_v<Parameter, cublasDiagType_t>) {
    return call.diag == 'U' ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
  } else if constexpr (std::is_same_v<Parameter, int>) {
    return static_cast<int>(integer_field(call, arg));
  } else {
    return static_cast<Parameter>(is_scalar(arg) ? const_cast<void*>(scalar_field(call, arg))
                                                 : array_field(call, arg));
  }
}

template <class... Parameters, size_t... I>
cublasStatus_t call_with(cublasStatus_t (*function)(cublasHandle_t, Parameters...), cublasHandle_t handle,
                         const Call& call, std::index_sequence<I...> /*positions*/) {
  return function(handle, argument<Parameters>(call, I)...);
}

}  // namespace

template <class... Parameters>
void Blas::add(std::string_view routine, cublasStatus_t (*function)(cublasHandle_t, Parameters...)) {
  kernels_[routine] = [function](cublasHandle_t handle, const Call& call) {
    return call_with(function, handle, call, std::index_sequence_for<Parameters...>{});
  };
}

Blas::Blas(const std::string& place, bool tf32)
    : library(Library::of_toolkit("libcublas.so." SHUNT_EXPANDED_TEXT(CUBLAS_VER_MAJOR), place)),
      tf32_(tf32) {
  add("sgemm", SHUNT_FIND(library, cublasSgemm));
  add("dgemm", SHUNT_FIND(library, cublasDgemm));
  add("cgemm", SHUNT_FIND(library, cublasCgemm));
  add("zgemm", SHUNT_FIND(library, cublasZgemm));
  add("ssymm", SHUNT_FIND(library, cublasSsymm));
  add("dsymm", SHUNT_FIND(library, cublasDsymm));
  add("csymm", SHUNT_FIND(library, cublasCsymm));
  add("zsymm", SHUNT_FIND(library, cublasZsymm));
  add("chemm", SHUNT_FIND(library, cublasChemm));
  add("zhemm", SHUNT_FIND(library, cublasZhemm));
  add("strmm", SHUNT_FIND(library, cublasStrmm));
  add("dtrmm", SHUNT_FIND(library, cublasDtrmm));
  add("ctrmm", SHUNT_FIND(library, cublasCtrmm));
  add("ztrmm", SHUNT_FIND(library, cublasZtrmm));
  add("strsm", SHUNT_FIND(library, cublasStrsm));
  add("dtrsm", SHUNT_FIND(library, cublasDtrsm));
  add("ctrsm", SHUNT_FIND(library, cublasCtrsm));
  add("ztrsm", SHUNT_FIND(library, cublasZtrsm));
  add("ssyrk", SHUNT_FIND(library, cublasSsyrk));
  add("dsyrk", SHUNT_FIND(library, cublasDsyrk));
  add("csyrk", SHUNT_FIND(library, cublasCsyrk));
  add("zsyrk", SHUNT_FIND(library, cublasZsyrk));
  add("cherk", SHUNT_FIND(library, cublasCherk));
  add("zherk", SHUNT_FIND(library, cublasZherk));
  add("ssyr2k", SHUNT_FIND(library, cublasSsyr2k));
  add("dsyr2k", SHUNT_FIND(library, cublasDsyr2k));
  add("csyr2k", SHUNT_FIND(library, cublasCsyr2k));
  add("zsyr2k", SHUNT_FIND(library, cublasZsyr2k));
  add("cher2k", SHUNT_FIND(library, cublasCher2k));
  add("zher2k", SHUNT_FIND(library, cublasZher2k));
}

std::array<int, 3> Blas::version() const {
  const auto part = [&](libraryPropertyType property) {
    int value = 0;
    require(cublasGetProperty(property, &value), "starting cuBLAS");
    return value;
  };
  return {part(MAJOR_VERSION), part(MINOR_VERSION), part(PATCH_LEVEL)};
}

void Blas::prepare(cublasHandle_t& handle, cudaStream_t stream) const {
  if (handle == nullptr) {
    cublasHandle_t created = nullptr;
    require(cublasCreate(&created), "starting cuBLAS");
    handle = created;
  }
  require(cublasSetStream(handle, stream), "starting cuBLAS");
  // The default keeps the full precision of every type, and still uses FP64 tensor cores.
  require(cublasSetMathMode(handle, tf32_ ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH),
          "starting cuBLAS");
}

void Blas::run(cublasHandle_t handle, const Call& call) const {
  require(kernels_.at(call.routine->name)(handle, call), "in cuBLAS");
}

void Blas::require(cublasStatus_t status, const char* doing) const {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Trouble{failure(status == CUBLAS_STATUS_ALLOC_FAILED ? Fault::no_memory : Fault::other, doing,
                        cublasGetStatusString(status))};
}

}  // namespace shunt::gpu
