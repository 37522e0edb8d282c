// What the tests' workloads need in order to run alike on the GPU and the CPU.
#pragma once

#include <harness/plugin.hpp>

#include <cstdlib>
#include <functional>
#include <memory>
#include <vector>

using harness::Buffer;
using harness::Check;
using harness::Context;
using harness::Workload;
using Word = std::uint32_t;

constexpr std::size_t kCount = 64;

struct Mix {
  Word steps;

  __host__ __device__ Word operator()(Word value) const {
    for (Word step = 0; step < steps; ++step) value = (value ^ value >> 7) * 747796405 + step;
    return value | 1;
  }
};

template <class Body>
__global__ void each_kernel(Body body) {
  body(threadIdx.x);
}

// Calls body(i) for each element, on the case's device.
template <class Body>
void each(cudaStream_t stream, Body body) {
  if (stream != nullptr) return each_kernel<<<1, kCount, 0, stream>>>(body);
  for (std::size_t i = 0; i < kCount; ++i) body(i);
}

// Memory that the harness knows nothing of, zeroed.
inline std::shared_ptr<Word> own_words(const Context& ctx) {
  if (!ctx.on_gpu()) return {static_cast<Word*>(std::calloc(kCount, sizeof(Word))), std::free};
  Word* words = nullptr;
  harness::require(cudaMalloc(&words, kCount * sizeof(Word)), "cudaMalloc");
  harness::require(cudaMemset(words, 0, kCount * sizeof(Word)), "cudaMemset");
  return {words, cudaFree};
}

inline std::vector<Word> read(cudaStream_t stream, const Word* words) {
  std::vector<Word> copy(kCount);
  if (stream == nullptr) return {words, words + kCount};
  harness::require(cudaMemcpy(copy.data(), words, kCount * sizeof(Word), cudaMemcpyDefault),
                   "cudaMemcpy");
  return copy;
}

#define EACH(...) each(stream, [=] __host__ __device__(std::size_t i) { __VA_ARGS__; })

struct Parts {
  std::function<void(cudaStream_t)> launch{};
  std::function<void(Check&)> check{};
  std::function<void(cudaStream_t)> reset{};
};
