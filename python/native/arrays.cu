#include "arrays.hpp"

#include <cstring>
#include <vector>

#include "worker/kernels/reals.cuh"
#include "worker/kernels/words.cuh"

namespace harness::worker {
namespace {

__device__ Likeness found;

bool is_in_c_order(const Array& array) {
  std::int64_t step = array.unit_bytes;
  for (int axis = array.rank - 1; axis >= 0; step *= array.shape[axis--]) {
    if (array.shape[axis] > 1 && array.strides[axis] != step) return false;
  }
  return true;
}

Array in_c_order(Array array, void* data) {
  array.data = data;
  std::int64_t step = array.unit_bytes;
  for (int axis = array.rank - 1; axis >= 0; step *= array.shape[axis--])
    array.strides[axis] = step;
  return array;
}

__host__ __device__ void* address_of(const Array& array, std::int64_t index) {
  std::int64_t offset = 0;
  for (int axis = array.rank - 1; axis > 0; index /= array.shape[axis--]) {
    offset += index % array.shape[axis] * array.strides[axis];
  }
  return static_cast<char*>(array.data) + offset + (array.rank > 0 ? index * array.strides[0] : 0);
}

__host__ __device__ void store(void* place, int unit_bytes, std::uint64_t bits) {
  if (unit_bytes == 8) *static_cast<std::uint64_t*>(place) = bits;
  if (unit_bytes == 4) *static_cast<std::uint32_t*>(place) = static_cast<std::uint32_t>(bits);
  if (unit_bytes == 2) *static_cast<std::uint16_t*>(place) = static_cast<std::uint16_t>(bits);
  if (unit_bytes == 1) *static_cast<std::uint8_t*>(place) = static_cast<std::uint8_t>(bits);
}

// With no `from.data`, it stores poison.
__host__ __device__ void copy_element(const Array& to, const Array& from, std::int64_t index) {
  std::uint64_t bits =
      to.real != Real::none && to.unit_bytes == 1 ? 0xFF : repeated(HARNESS_POISON);
  if (from.data != nullptr) {
    bits = unit_at(address_of(from, index), from.unit_bytes, 0);
    if (from.real != to.real) bits = bits_of(value_of(bits, from.real), to.real);
  }
  store(address_of(to, index), to.unit_bytes, bits);
}

__global__ void copy_elements(const Array to, const Array from, std::int64_t count) {
  const std::int64_t step = std::int64_t{gridDim.x} * blockDim.x;
  for (std::int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += step) {
    copy_element(to, from, i);
  }
}

void copy_each(const Array& to, const Array& from, cudaStream_t stream) {
  const std::int64_t count = count_of(to);
  if (to.on_gpu == 0) {
    for (std::int64_t i = 0; i < count; ++i) copy_element(to, from, i);
  } else if (count > 0) {
    copy_elements<<<grid_for(8 * count), kThreads, 0, stream>>>(to, from, count);
    require(cudaGetLastError(), "copying an array");
  }
}

template <class Count>
__device__ void add_to(Count& total, unsigned long long own) {
  for (int lanes = warpSize / 2; lanes > 0; lanes /= 2) own += __shfl_down_sync(~0U, own, lanes);
  if (threadIdx.x % warpSize == 0 && own > 0)
    atomicAdd(reinterpret_cast<unsigned long long*>(&total), own);
}

__global__ void compare_elements(const Array actual, const void* expected, std::int64_t count,
                                 Tolerance tolerance) {
  Likeness own;
  const std::int64_t step = std::int64_t{gridDim.x} * blockDim.x;
  for (std::int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += step) {
    const double got = value_of(unit_at(actual.data, actual.unit_bytes, i), actual.real);
    const double wanted = value_of(unit_at(expected, actual.unit_bytes, i), actual.real);
    own.mismatches += detail::within(got, wanted, tolerance) ? 0 : 1;
    own.inexact += got != wanted ? 1 : 0;
    own.worst_error = fmax(own.worst_error, fabs(got - wanted));
    own.zeros.see(got, wanted, tolerance);
  }
  add_to(found.mismatches, own.mismatches);
  add_to(found.inexact, own.inexact);
  add_to(found.zeros.nonzero, own.zeros.nonzero);
  add_to(found.zeros.tolerated, own.zeros.tolerated);
  add_to(found.zeros.found, own.zeros.found);
  add_to(found.zeros.lost, own.zeros.lost);
  for (int lanes = warpSize / 2; lanes > 0; lanes /= 2)
    own.worst_error = fmax(own.worst_error, __shfl_down_sync(~0U, own.worst_error, lanes));
  // The bits of doubles that are not negative have the doubles' order.
  if (threadIdx.x % warpSize == 0)
    atomicMax(reinterpret_cast<long long*>(&found.worst_error),
              __double_as_longlong(own.worst_error));
}

}  // namespace

void copy_array(const Array& to, const Array& from, cudaStream_t stream) {
  const auto bytes = static_cast<std::size_t>(count_of(to) * to.unit_bytes);
  if (bytes == 0) return;
  if (to.real == from.real && is_in_c_order(to) && is_in_c_order(from)) {
    if (to.on_gpu == 0 && from.on_gpu == 0) return void(std::memmove(to.data, from.data, bytes));
    return require(cudaMemcpyAsync(to.data, from.data, bytes, cudaMemcpyDefault, stream),
                   "copying an array");
  }
  if (to.on_gpu == from.on_gpu) return copy_each(to, from, stream);
  if (to.on_gpu == 0 || !is_in_c_order(to))
    throw Error("the function and its reference must change their arguments on one device");
  std::vector<std::uint64_t> staging(words_in(bytes));
  Array staged = in_c_order(to, staging.data());
  staged.on_gpu = 0;
  copy_each(staged, from, stream);
  copy_array(to, staged, stream);  // which has read pageable memory when it returns
}

void poison_array(const Array& array, cudaStream_t stream) {
  const Array flat{array.data, array.unit_bytes,  array.real,        array.on_gpu,
                   1,          {count_of(array)}, {array.unit_bytes}};
  copy_each(is_in_c_order(array) ? flat : array, {}, stream);
}

Likeness compare_on_gpu(const Array& actual, const void* expected, Tolerance tolerance,
                        cudaStream_t stream) {
  Likeness likeness;
  const std::int64_t count = count_of(actual);
  require(cudaMemcpyToSymbolAsync(found, &likeness, sizeof likeness, 0, cudaMemcpyDefault, stream),
          "comparing");
  compare_elements<<<grid_for(count), kThreads, 0, stream>>>(actual, expected, count, tolerance);
  require(cudaGetLastError(), "comparing");
  require(
      cudaMemcpyFromSymbolAsync(&likeness, found, sizeof likeness, 0, cudaMemcpyDefault, stream),
      "comparing");
  require(cudaStreamSynchronize(stream), "comparing");
  return likeness;
}

}  // namespace harness::worker
