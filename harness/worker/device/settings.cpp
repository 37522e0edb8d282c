#include "worker/device/settings.hpp"

#include <cstring>

namespace harness::worker {

// A GPU that lacks a setting has none to pass on.
DeviceSettings::DeviceSettings(cudaStream_t stream) : stream_(stream) {
  for (const cudaLimit limit : {cudaLimitStackSize, cudaLimitPrintfFifoSize,
                                cudaLimitMallocHeapSize, cudaLimitDevRuntimePendingLaunchCount,
                                cudaLimitMaxL2FetchGranularity, cudaLimitPersistingL2CacheSize}) {
    std::size_t value = 0;
    if (cudaDeviceGetLimit(&value, limit) == cudaSuccess) limits_[limit] = value;
  }
  for (const cudaStreamAttrID id :
       {cudaStreamAttributeAccessPolicyWindow, cudaStreamAttributeSynchronizationPolicy,
        cudaStreamAttributeMemSyncDomainMap, cudaStreamAttributeMemSyncDomain,
        cudaStreamAttributePriority}) {
    cudaStreamAttrValue value{};
    if (cudaStreamGetAttribute(stream, id, &value) == cudaSuccess) attributes_[id] = value;
  }
  cudaDeviceGetCacheConfig(&cache_);
  if (cudaDeviceGetDefaultMemPool(&pool_, 0) == cudaSuccess) {
    cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &threshold_);
  }
  cudaGetLastError();
}

bool DeviceSettings::restore() {
  bool restored = true;
  for (const auto& [id, was] : attributes_) {
    cudaStreamAttrValue is{};
    cudaStreamGetAttribute(stream_, id, &is);
    if (std::memcmp(is.pad, was.pad, sizeof is.pad) != 0) {
      restored &= cudaStreamSetAttribute(stream_, id, &was) == cudaSuccess;
    }
  }
  for (const auto& [limit, was] : limits_) {
    std::size_t is = was;
    cudaDeviceGetLimit(&is, limit);
    if (is != was) restored &= cudaDeviceSetLimit(limit, was) == cudaSuccess;
  }
  cudaFuncCache cache = cache_;
  cudaDeviceGetCacheConfig(&cache);
  if (cache != cache_) restored &= cudaDeviceSetCacheConfig(cache_) == cudaSuccess;
  if (pool_ != nullptr) {
    cudaDeviceSetMemPool(0, pool_);
    cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &threshold_);
    cudaMemPoolTrimTo(pool_, 0);
  }
  cudaGetLastError();
  return restored;
}

}  // namespace harness::worker
