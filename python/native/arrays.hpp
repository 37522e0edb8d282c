// Arrays that a framework owns, with any strides: copying, poisoning and comparing them where they
// lie. `_abi.py` mirrors these types.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <harness/sdk/compare.hpp>

#include "worker/kernels/contents.hpp"

namespace harness::worker {

inline constexpr int kMostDimensions = 12;

struct Array {
  void* data;
  std::int32_t unit_bytes;  // of a number; a complex one is a last dimension of two
  Real real;
  std::int32_t on_gpu;
  std::int32_t rank;
  std::int64_t shape[kMostDimensions];
  std::int64_t strides[kMostDimensions];  // in bytes
};

__host__ __device__ inline std::int64_t count_of(const Array& array) {
  std::int64_t count = 1;
  for (int axis = 0; axis < array.rank; ++axis) count *= array.shape[axis];
  return count;
}

// The two have one shape, and reals are rounded to the type of `to`. Between the host and the GPU,
// the one on the GPU is in C order. Work on the GPU is only queued. Both throw Error.
void copy_array(const Array& to, const Array& from, cudaStream_t stream);
void poison_array(const Array& array, cudaStream_t stream);

// What `Check::near` would find.
struct Likeness {
  unsigned long long mismatches = 0;
  unsigned long long inexact = 0;
  double worst_error = 0;
  detail::Zeros zeros;
};

// Of two arrays of reals in C order. It waits for the stream.
Likeness compare_on_gpu(const Array& actual, const void* expected, Tolerance tolerance,
                        cudaStream_t stream);

}  // namespace harness::worker
