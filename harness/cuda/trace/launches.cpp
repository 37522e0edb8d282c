#include "cuda/trace/launches.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "base/text.hpp"

namespace harness {
namespace {

// The driver's plain and extended launches name these fields alike.
template <class Shape>
CUfunction read_launch(const Shape& shape, CUfunction function, RefusedLaunch& launch) {
  launch.grid = {shape.gridDimX, shape.gridDimY, shape.gridDimZ};
  launch.block = {shape.blockDimX, shape.blockDimY, shape.blockDimZ};
  launch.shared_bytes = shape.sharedMemBytes;
  return function;
}

// Returns the driver's handle, where the call has one.
CUfunction read_launch(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* arguments,
                       RefusedLaunch& launch) {
  if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) {
    const auto& asked = *static_cast<const cudaLaunchKernel_v7000_params*>(arguments);
    launch.grid = {asked.gridDim.x, asked.gridDim.y, asked.gridDim.z};
    launch.block = {asked.blockDim.x, asked.blockDim.y, asked.blockDim.z};
    launch.shared_bytes = static_cast<std::int64_t>(asked.sharedMem);
    return nullptr;
  }
  if (id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel ||
      id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz) {
    const auto& asked = *static_cast<const cuLaunchKernel_params*>(arguments);
    return read_launch(asked, asked.f, launch);
  }
  const auto& asked = *static_cast<const cuLaunchKernelEx_params*>(arguments);
  return asked.config == nullptr ? nullptr : read_launch(*asked.config, asked.f, launch);
}

// A launch takes a function or a kernel by the same handle.
int local_bytes_of(CUfunction handle) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  static const auto of_function =
      reinterpret_cast<decltype(&cuFuncGetAttribute)>(dlsym(driver, "cuFuncGetAttribute"));
  static const auto of_kernel =
      reinterpret_cast<decltype(&cuKernelGetAttribute)>(dlsym(driver, "cuKernelGetAttribute"));
  int bytes = 0;
  if (of_function(&bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, handle) != CUDA_SUCCESS) {
    of_kernel(&bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, reinterpret_cast<CUkernel>(handle), 0);
  }
  return bytes;
}

}  // namespace

bool Launches::can_read(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  // What `<<<>>>` calls from CUDA 13 on, and the forms for a default stream on each thread. They
  // take the arguments of cudaLaunchKernel, and older headers have no names for the first two.
  constexpr std::array<CUpti_CallbackId, 3> kAlike{
      505, 506, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_ptsz_v7000};
  return std::ranges::contains(kLaunchCallbacks, std::pair(domain, id)) ||
         (domain == CUPTI_CB_DOMAIN_RUNTIME_API && std::ranges::contains(kAlike, id));
}

CUfunction Launches::function_of(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const CUpti_CallbackData& call) {
  RefusedLaunch shape;
  return read_launch(domain, id, call.functionParams, shape);
}

void Launches::see(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                   const CUpti_CallbackData& call) {
  if (call.callbackSite != CUPTI_API_EXIT) return;
  const char* name = call.symbolName == nullptr ? "" : call.symbolName;
  RefusedLaunch launch;
  CUfunction handle = read_launch(domain, id, call.functionParams, launch);
  if (*static_cast<const int*>(call.functionReturnValue) != 0) {
    launch.kernel = demangled(name);
    if (!refused) refused = launch;
  } else if (handle != nullptr && !local_bytes.contains(name)) {
    local_bytes[name] = local_bytes_of(handle);
  }
}

}  // namespace harness
