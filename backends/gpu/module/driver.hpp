// The functions of CUDA's driver that Shunt calls. The runtime is not used: its current device and its last
// error belong to the program.
#pragma once

#include <cuda.h>

#include "backends/gpu/module/library.hpp"
#include "backends/gpu/trouble.hpp"

namespace shunt::gpu {

struct Driver {
  Library library;

  SHUNT_IMPORT(cuInit);
  SHUNT_IMPORT(cuGetErrorString);
  SHUNT_IMPORT(cuDeviceGetCount);
  SHUNT_IMPORT(cuDeviceGet);
  SHUNT_IMPORT(cuDeviceGetName);
  SHUNT_IMPORT(cuDeviceGetAttribute);
  SHUNT_IMPORT(cuDeviceTotalMem);
  SHUNT_IMPORT(cuDevicePrimaryCtxRetain);
  SHUNT_IMPORT(cuDevicePrimaryCtxRelease);
  SHUNT_IMPORT(cuCtxPushCurrent);
  SHUNT_IMPORT(cuCtxPopCurrent);
  SHUNT_IMPORT(cuThreadExchangeStreamCaptureMode);
  SHUNT_IMPORT(cuPointerGetAttribute);
  SHUNT_IMPORT(cuMemAlloc);
  SHUNT_IMPORT(cuMemFree);
  SHUNT_IMPORT(cuMemHostAlloc);
  SHUNT_IMPORT(cuMemFreeHost);
  SHUNT_IMPORT(cuMemsetD8Async);
  SHUNT_IMPORT(cuMemcpyHtoDAsync);
  SHUNT_IMPORT(cuMemcpyDtoHAsync);
  SHUNT_IMPORT(cuMemcpy2DAsync);
  SHUNT_IMPORT(cuStreamCreate);
  SHUNT_IMPORT(cuStreamWaitEvent);
  SHUNT_IMPORT(cuStreamSynchronize);
  SHUNT_IMPORT(cuEventCreate);
  SHUNT_IMPORT(cuEventRecord);
  SHUNT_IMPORT(cuEventSynchronize);

  // `doing` names the step, for the message.
  void require(CUresult result, const char* doing) const {
    if (result == CUDA_SUCCESS) return;
    const char* text = nullptr;
    if (cuGetErrorString(result, &text) != CUDA_SUCCESS) text = nullptr;
    const std::string problem = (text != nullptr ? text + std::string(", ") : "") + "CUDA error " +
                                std::to_string(static_cast<int>(result));
    throw Trouble{failure(result == CUDA_ERROR_OUT_OF_MEMORY ? Fault::no_memory : Fault::other, doing,
                          problem.c_str())};
  }
};

inline CUdeviceptr device_address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

}  // namespace shunt::gpu
