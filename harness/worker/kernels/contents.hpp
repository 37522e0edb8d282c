// Fills and digests memory. The host and the GPU share one definition, so they agree bit for bit.
#pragma once

#include <cuda_runtime_api.h>
#include <harness/abi.h>

#include <cstddef>
#include <cstdint>

namespace harness::worker {

enum class Real { none, float64, float32, float16, bfloat16, fp8_e4m3, fp8_e5m2 };

struct Pattern {
  enum class Kind { bytes, poison, integers, reals, scaled };
  Kind kind = Kind::bytes;
  std::size_t element_bytes = 1;
  Real real = Real::none;
  std::uint64_t seed = 0;   // for poison, its 16 bits
  std::uint64_t first = 0;  // of integers
  std::uint64_t span = 0;   // how many integers; 0 is all 2^64
  double low = 0;           // of reals
  double high = 0;
  // A scaled element is `factor` times the one that lies `shift` places earlier in `source`.
  const void* source = nullptr;
  std::size_t shift = 0;
  double factor = 1;
};

inline constexpr Pattern kPoison{.kind = Pattern::Kind::poison, .seed = HARNESS_POISON};
inline constexpr Pattern kFp8Poison{.kind = Pattern::Kind::poison, .seed = 0xFFFF};
// Unlike either in each byte.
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
