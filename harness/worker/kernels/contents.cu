#include "worker/kernels/contents.hpp"

#include <atomic>
#include <cmath>

#include "worker/kernels/reals.cuh"
#include "worker/kernels/words.cuh"

namespace harness::worker {
namespace {

// The finaliser of SplitMix64, which is one to one.
__host__ __device__ std::uint64_t mix(std::uint64_t value, std::uint64_t place) {
  std::uint64_t bits = value + (place + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

__host__ __device__ std::uint64_t element(const Pattern& pattern, std::uint64_t index) {
  if (pattern.kind == Pattern::Kind::scaled) {
    const std::uint64_t from = index < pattern.shift ? 0 : index - pattern.shift;
    const std::uint64_t bits = unit_at(pattern.source, pattern.element_bytes, from);
    return bits_of(pattern.factor * value_of(bits, pattern.real), pattern.real);
  }
  const std::uint64_t random = mix(pattern.seed, index);
  if (pattern.kind == Pattern::Kind::integers) {
    return pattern.first + (pattern.span == 0 ? random : random % pattern.span);
  }
  const double share = static_cast<double>(random >> 11) * 0x1p-53;
  return bits_of(fma(share, pattern.high - pattern.low, pattern.low), pattern.real);
}

__host__ __device__ void fill_word(void* data, std::size_t bytes, const Pattern& pattern,
                                   std::size_t index) {
  std::uint64_t word = 0;
  if (pattern.kind == Pattern::Kind::poison) {
    word = repeated(pattern.seed);
  } else if (pattern.kind == Pattern::Kind::bytes) {
    word = mix(pattern.seed, index);
  } else {
    const auto width = static_cast<unsigned>(pattern.element_bytes) * 8;
    for (unsigned i = 0; i < 64 / width && index * 8 + i * (width / 8) < bytes; ++i) {
      word |= element(pattern, index * (64 / width) + i) << (64 - width) >> (64 - width)
                                                                                << i * width;
    }
  }
  if (index < bytes / 8) {
    static_cast<std::uint64_t*>(data)[index] = word;
    return;
  }
  for (std::size_t i = index * 8; i < bytes; ++i, word >>= 8) {
    static_cast<unsigned char*>(data)[i] = static_cast<unsigned char>(word);
  }
}

__host__ __device__ std::uint64_t digest_word(const void* data, std::size_t bytes,
                                              std::size_t index) {
  if (index < bytes / 8) return mix(static_cast<const std::uint64_t*>(data)[index], index);
  std::uint64_t word = 0;
  for (std::size_t i = index * 8; i < bytes; ++i) {
    word = word << 8 | static_cast<const unsigned char*>(data)[i];
  }
  return mix(word, index);
}

__global__ void fill(void* data, std::size_t bytes, Pattern pattern) {
  for_each_index(words_in(bytes), [&](std::size_t i) { fill_word(data, bytes, pattern, i); });
}

__global__ void digest(const void* data, std::size_t bytes, std::uint64_t weight,
                       std::uint64_t* total) {
  std::uint64_t sum = 0;
  for_each_index(bytes / 8,
                 [&](std::size_t i) { sum += mix(static_cast<const std::uint64_t*>(data)[i], i); });
  if (bytes % 8 != 0 && blockIdx.x + threadIdx.x == 0) sum += digest_word(data, bytes, bytes / 8);
  add_to(total, sum * weight);
}

}  // namespace

void fill_on_host(void* data, std::size_t bytes, const Pattern& pattern) {
  for_shares(words_in(bytes), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) fill_word(data, bytes, pattern, i);
  });
}

void fill_on_gpu(void* data, std::size_t bytes, const Pattern& pattern, cudaStream_t stream) {
  fill<<<grid_for(bytes), kThreads, 0, stream>>>(data, bytes, pattern);
}

std::uint64_t digest_on_host(const void* data, std::size_t bytes) {
  std::atomic<std::uint64_t> total = 0;
  for_shares(words_in(bytes), [&](std::size_t begin, std::size_t end) {
    std::uint64_t sum = 0;
    for (std::size_t i = begin; i < end; ++i) sum += digest_word(data, bytes, i);
    total += sum;
  });
  return total;
}

void digest_on_gpu(const void* data, std::size_t bytes, std::uint64_t weight, std::uint64_t* sum,
                   cudaStream_t stream) {
  digest<<<grid_for(bytes), kThreads, 0, stream>>>(data, bytes, weight, sum);
}

}  // namespace harness::worker
