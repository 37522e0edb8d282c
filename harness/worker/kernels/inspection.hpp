// Looks at a launch's output where it lies, on the host or the GPU: what it holds, and whether it
// strays from an output that has been checked.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace harness::worker {

// A buffer's contents, as units of 1, 2, 4 or 8 bytes. A unit is an element where that is a number.
struct Units {
  void* data = nullptr;
  std::size_t bytes = 0;
  unsigned unit_bytes = 1;
  std::uint64_t infinity = 0;  // its bits, which say what kind of float a unit is; otherwise 0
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

// What one launch left. It starts as zeros.
struct Sighting {
  std::uint64_t digest = 0;    // the sum of each result buffer's, times its weight
  std::uint64_t distance = 0;  // from the checked output: a double's bits, which order as it does
};

// A result buffer under audit.
struct Audited {
  Units units;
  std::uint64_t weight = 1;       // odd
  const void* checked = nullptr;  // a copy of a checked output, where right outputs differ
  void* kept = nullptr;           // gets the launch that strays furthest, or first
};

// Fills sightings[launch], and keeps the output unless its digest is `expected` or an earlier
// launch strayed as far.
void audit_on_host(std::span<const Audited> results, std::uint64_t expected, Sighting* sightings,
                   std::size_t launch);
void audit_on_gpu(std::span<const Audited> results, std::uint64_t expected, Sighting* sightings,
                  std::size_t launch, cudaStream_t stream);

}  // namespace harness::worker
