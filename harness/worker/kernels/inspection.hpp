// Looks at a launch's output where it lies, on the host or the GPU: what it holds, and whether it
// has the digest of an output that has been checked.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "worker/kernels/contents.hpp"

namespace harness::worker {

// A buffer's contents, as units of 1, 2, 4 or 8 bytes. A unit is an element where that is a number.
struct Units {
  void* data = nullptr;
  std::size_t bytes = 0;
  unsigned unit_bytes = 1;
  Real real = Real::none;
  std::uint64_t poison = HARNESS_POISON;  // its 16 bits
};

// Counts of units. Integers are finite.
struct Census {
  std::uint64_t poisoned = 0;
  std::uint64_t nans = 0;
  std::uint64_t finite = 0;
  std::uint64_t nonzero = 0;  // among the finite
};

Census census_on_host(const Units& units);
void census_on_gpu(const Units& units, Census* sums, cudaStream_t stream);  // adds to them

// A result buffer under audit.
struct Audited {
  Units units;
  std::uint64_t weight = 1;  // odd
  void* kept = nullptr;      // gets the first output whose digest is not the expected one
};

// Adds each result's digest, times its weight, to digests[launch], and keeps the output if it is
// the first whose sum is not `expected`.
void audit_on_host(std::span<const Audited> results, std::uint64_t expected, std::uint64_t* digests,
                   std::size_t launch);
void audit_on_gpu(std::span<const Audited> results, std::uint64_t expected, std::uint64_t* digests,
                  std::size_t launch, cudaStream_t stream);

}  // namespace harness::worker
