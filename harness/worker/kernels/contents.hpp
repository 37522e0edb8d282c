// Fills and digests memory. The host and the GPU share one definition, so they agree bit for bit.
#pragma once

#include <cuda_runtime_api.h>
#include <harness/abi.h>

#include <cstddef>
#include <cstdint>

namespace harness::worker {

struct Pattern {
  enum class Kind { bytes, poison, integers, reals, bfloats };
  Kind kind = Kind::bytes;
  std::size_t element_bytes = 1;
  std::uint64_t seed = 0;   // for poison, its 16 bits
  std::uint64_t first = 0;  // of integers
  std::uint64_t span = 0;   // how many integers; 0 is all 2^64
  double low = 0;
  double high = 0;
};

inline constexpr Pattern kPoison{.kind = Pattern::Kind::poison, .seed = HARNESS_POISON};
// Also a NaN in every float type, and unlike the first in each byte.
inline constexpr Pattern kOtherPoison{.kind = Pattern::Kind::poison, .seed = 0x7FFA};
inline constexpr Pattern kZeros{.kind = Pattern::Kind::poison};

// `data` is aligned to 8 bytes or more throughout.
void fill_on_host(void* data, std::size_t bytes, const Pattern& pattern);
void fill_on_gpu(void* data, std::size_t bytes, const Pattern& pattern, cudaStream_t stream);

// A digest is a sum over words, each mixed with its place. The GPU adds it, times
// `weight`, to `*sum`.
std::uint64_t digest_on_host(const void* data, std::size_t bytes);
void digest_on_gpu(const void* data, std::size_t bytes, std::uint64_t weight, std::uint64_t* sum,
                   cudaStream_t stream);

}  // namespace harness::worker
