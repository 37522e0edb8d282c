#include "worker/kernels/inspection.hpp"

#include <cmath>
#include <cstring>
#include <mutex>

#include "worker/kernels/reals.cuh"
#include "worker/kernels/words.cuh"

namespace harness::worker {
namespace {

__host__ __device__ void count_unit(const Units& units, std::size_t i, Census& census) {
  const std::uint64_t bits = unit_at(units.data, units.unit_bytes, i);
  const std::uint64_t poison = repeated(units.poison) >> (units.unit_bytes == 1 ? i % 2 * 8 : 0);
  const unsigned unused_bits = 64 - 8 * units.unit_bytes;
  const double value = units.real == Real::none ? (bits == 0 ? 0 : 1) : value_of(bits, units.real);
  const bool finite = fabs(value) < INFINITY;
  census.poisoned += bits == poison << unused_bits >> unused_bits ? 1 : 0;
  census.nans += value != value ? 1 : 0;
  census.finite += finite ? 1 : 0;
  census.nonzero += finite && value != 0 ? 1 : 0;
}

__host__ __device__ bool must_keep(std::uint64_t expected, const std::uint64_t* digests,
                                   std::size_t launch) {
  if (digests[launch] == expected) return false;
  for (std::size_t i = 0; i < launch; ++i) {
    if (digests[i] != expected) return false;
  }
  return true;
}

__global__ void count_units(Units units, Census* sums) {
  Census own;
  for_each_index(units.bytes / units.unit_bytes, [&](std::size_t i) { count_unit(units, i, own); });
  add_to(&sums->poisoned, own.poisoned);
  add_to(&sums->nans, own.nans);
  add_to(&sums->finite, own.finite);
  add_to(&sums->nonzero, own.nonzero);
}

__global__ void keep(Audited result, std::uint64_t expected, const std::uint64_t* digests,
                     std::size_t launch) {
  if (!must_keep(expected, digests, launch)) return;
  const Units& units = result.units;
  for_each_index(units.bytes / 8, [&](std::size_t i) {
    static_cast<std::uint64_t*>(result.kept)[i] = static_cast<const std::uint64_t*>(units.data)[i];
  });
  for_each_index(units.bytes % 8, [&](std::size_t i) {
    const std::size_t at = units.bytes - 1 - i;
    static_cast<char*>(result.kept)[at] = static_cast<const char*>(units.data)[at];
  });
}

}  // namespace

Census census_on_host(const Units& units) {
  Census sums;
  std::mutex mutex;
  for_shares(units.bytes / units.unit_bytes, [&](std::size_t begin, std::size_t end) {
    Census own;
    for (std::size_t i = begin; i < end; ++i) count_unit(units, i, own);
    const std::lock_guard lock(mutex);
    sums = {sums.poisoned + own.poisoned, sums.nans + own.nans, sums.finite + own.finite,
            sums.nonzero + own.nonzero};
  });
  return sums;
}

void census_on_gpu(const Units& units, Census* sums, cudaStream_t stream) {
  count_units<<<grid_for(units.bytes), kThreads, 0, stream>>>(units, sums);
}

void audit_on_host(std::span<const Audited> results, std::uint64_t expected, std::uint64_t* digests,
                   std::size_t launch) {
  for (const Audited& result : results)
    digests[launch] += result.weight * digest_on_host(result.units.data, result.units.bytes);
  if (!must_keep(expected, digests, launch)) return;
  for (const Audited& result : results)
    std::memcpy(result.kept, result.units.data, result.units.bytes);
}

void audit_on_gpu(std::span<const Audited> results, std::uint64_t expected, std::uint64_t* digests,
                  std::size_t launch, cudaStream_t stream) {
  for (const Audited& result : results)
    digest_on_gpu(result.units.data, result.units.bytes, result.weight, digests + launch, stream);
  for (const Audited& result : results)
    keep<<<grid_for(result.units.bytes), kThreads, 0, stream>>>(result, expected, digests, launch);
}

}  // namespace harness::worker
