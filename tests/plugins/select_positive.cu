#include "select_positive.hpp"

#include <cub/device/device_select.cuh>

struct IsPositive {
  __device__ bool operator()(float value) const { return value > 0; }
};

cudaError_t select_positive(void* storage, size_t& bytes, const float* from, float* to, int* count,
                            int n, cudaStream_t stream) {
  return cub::DeviceSelect::If(storage, bytes, from, to, count, n, IsPositive{}, stream);
}
