// The real types that a buffer may hold, as bits and as doubles, on the host and the GPU alike.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstring>

#include "worker/kernels/contents.hpp"

namespace harness::worker {

template <class To, class From>
__host__ __device__ To bits_as(From from) {
  To to{};
  memcpy(static_cast<void*>(&to), &from, sizeof to < sizeof from ? sizeof to : sizeof from);
  return to;
}

__host__ __device__ inline std::uint64_t bits_of(double value, Real type) {
  const auto single = static_cast<float>(value);
  switch (type) {
    case Real::float32:
      return bits_as<std::uint64_t>(single);
    case Real::float16:
      return bits_as<std::uint64_t>(__float2half(single));
    case Real::bfloat16:
      return bits_as<std::uint64_t>(__float2bfloat16(single));
    case Real::fp8_e4m3:
      return __nv_fp8_e4m3(single).__x;
    case Real::fp8_e5m2:
      return __nv_fp8_e5m2(single).__x;
    default:
      return bits_as<std::uint64_t>(value);
  }
}

__host__ __device__ inline double value_of(std::uint64_t bits, Real type) {
  switch (type) {
    case Real::float32:
      return bits_as<float>(bits);
    case Real::float16:
      return __half2float(bits_as<__half>(bits));
    case Real::bfloat16:
      return __bfloat162float(bits_as<__nv_bfloat16>(bits));
    case Real::fp8_e4m3:
      return static_cast<float>(bits_as<__nv_fp8_e4m3>(bits));
    case Real::fp8_e5m2:
      return static_cast<float>(bits_as<__nv_fp8_e5m2>(bits));
    default:
      return bits_as<double>(bits);
  }
}

}  // namespace harness::worker
