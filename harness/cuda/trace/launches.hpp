// What CUPTI's callbacks on kernel launches show that its activity records do not: the shape of a
// launch that was refused, and a kernel's local memory, which the records give as 0.
#pragma once

#include <cupti.h>

#include <array>
#include <map>
#include <optional>
#include <string>

#include "protocol/messages.hpp"

namespace harness {

// The runtime may refuse a launch before the driver sees it.
inline constexpr std::array<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>, 5> kLaunchCallbacks{{
    {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000},
    {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel},
    {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz},
    {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx},
    {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz},
}};

struct Launches {
  std::optional<RefusedLaunch> refused;                 // the first, without the device's limits
  std::map<std::string, int, std::less<>> local_bytes;  // by mangled name

  // Whether `see` knows the call's arguments.
  static bool can_read(CUpti_CallbackDomain domain, CUpti_CallbackId id);
  // The driver's handle of the kernel, or null. `can_read` must hold.
  static CUfunction function_of(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const CUpti_CallbackData& call);
  void see(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call);
};

}  // namespace harness
