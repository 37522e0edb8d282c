// The settings of the context and of the given stream that one set-up must not pass on to the next.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <map>

namespace harness::worker {

class DeviceSettings {
 public:
  // Notes them as they are now.
  explicit DeviceSettings(cudaStream_t stream);

  // Returns false where one cannot be put back, as the heap's size cannot once a kernel has used
  // it.
  bool restore();

 private:
  cudaStream_t stream_;
  std::map<cudaLimit, std::size_t> limits_;
  std::map<cudaStreamAttrID, cudaStreamAttrValue> attributes_;
  cudaFuncCache cache_ = cudaFuncCachePreferNone;
  cudaMemPool_t pool_ = nullptr;
  std::uint64_t threshold_ = 0;
};

}  // namespace harness::worker
