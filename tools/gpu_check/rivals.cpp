#include "tools/gpu_check/rivals.hpp"

#include "backends/gpu/module/blas.hpp"
#include "backends/gpu/module/driver.hpp"
#include "backends/routine/table.hpp"

namespace shunt::tools {
namespace {

using gpu::Library;

class CopyAndCall {
 public:
  explicit CopyAndCall(const std::string& cuda) : driver_{Library::of_driver(cuda)}, blas_(cuda, false) {
    CUdevice card = 0;
    CUcontext context = nullptr;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    require(driver_.cuInit(0));
    require(driver_.cuDeviceGet(&card, 0));
    require(driver_.cuDevicePrimaryCtxRetain(&context, card));
    require(driver_.cuCtxPushCurrent(context));
    require(driver_.cuThreadExchangeStreamCaptureMode(&mode));
    blas_.prepare(handle_, nullptr);
  }

  void multiply(Call call) {
    const size_t bytes = call.n * call.n * sizeof(double);
    void* const host_c = call.c.data;
    const std::array operands{&call.a, &call.b, &call.c};
    for (size_t i = 0; i < operands.size(); ++i) {
      if (blocks_[i] == 0) require(driver_.cuMemAlloc(&blocks_[i], bytes));
      require(upload_(blocks_[i], operands[i]->data, bytes));
      operands[i]->data = reinterpret_cast<void*>(blocks_[i]);
    }
    blas_.run(handle_, call);
    require(download_(host_c, blocks_[2], bytes));
  }

 private:
  void require(CUresult result) const { driver_.require(result, "in CUDA"); }

  gpu::Driver driver_;
  gpu::Blas blas_;
  decltype(&cuMemcpyHtoD) upload_ = SHUNT_FIND(driver_.library, cuMemcpyHtoD);
  decltype(&cuMemcpyDtoH) download_ = SHUNT_FIND(driver_.library, cuMemcpyDtoH);
  cublasHandle_t handle_ = nullptr;
  std::array<CUdeviceptr, 3> blocks_{};
};

CopyAndCall* copy_and_call = nullptr;

void dgemm(const char* /*trans_a*/, const char* /*trans_b*/, const int& m, const int& n, const int& k,
           const double* alpha, double* a, const int& lda, double* b, const int& ldb, const double* beta,
           double* c, const int& ldc, size_t /*length_a*/, size_t /*length_b*/) {
  static constexpr const Routine* routine = find_routine("dgemm");
  copy_and_call->multiply({.routine = routine,
                           .trans_a = 'N',
                           .trans_b = 'N',
                           .m = m,
                           .n = n,
                           .k = k,
                           .alpha = alpha,
                           .beta = beta,
                           .a = {a, lda},
                           .b = {b, ldb},
                           .c = {c, ldc}});
}

}  // namespace

void* copy_and_call_dgemm(const std::string& cuda) {
  copy_and_call = new CopyAndCall(cuda);
  return reinterpret_cast<void*>(dgemm);
}

void* nvblas_dgemm(const std::string& cuda) {
  return Library::of_toolkit("libnvblas.so." SHUNT_EXPANDED_TEXT(CUBLAS_VER_MAJOR), cuda)
      .find<void>("dgemm_");
}

}  // namespace shunt::tools
