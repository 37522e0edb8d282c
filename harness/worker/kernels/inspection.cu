#include "worker/kernels/inspection.hpp"

#include <cuda_fp16.h>

#include <cmath>
#include <cstring>
#include <mutex>

#include "worker/kernels/contents.hpp"
#include "worker/kernels/words.cuh"

namespace harness::worker {
namespace {

template <class To, class From>
__host__ __device__ To bits_as(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

__host__ __device__ std::uint64_t unit_at(const void* data, unsigned unit_bytes, std::size_t i) {
  if (unit_bytes == 8) return static_cast<const std::uint64_t*>(data)[i];
  if (unit_bytes == 4) return static_cast<const std::uint32_t*>(data)[i];
  if (unit_bytes == 2) return static_cast<const std::uint16_t*>(data)[i];
  return static_cast<const std::uint8_t*>(data)[i];
}

__host__ __device__ bool is_poison(std::uint64_t bits, unsigned unit_bytes, std::size_t i) {
  const std::uint64_t all = repeated(HARNESS_POISON) >> (unit_bytes == 1 ? i % 2 * 8 : 0);
  return bits == all << (64 - 8 * unit_bytes) >> (64 - 8 * unit_bytes);
}

__host__ __device__ void count_unit(const Units& units, std::size_t i, Census& census) {
  const std::uint64_t bits = unit_at(units.data, units.unit_bytes, i);
  const std::uint64_t size =
      units.infinity == 0 ? bits : bits & ((std::uint64_t{1} << (8 * units.unit_bytes - 1)) - 1);
  const bool finite = units.infinity == 0 || size < units.infinity;
  census.poisoned += is_poison(bits, units.unit_bytes, i) ? 1 : 0;
  census.nans += !finite && size > units.infinity ? 1 : 0;
  census.finite += finite ? 1 : 0;
  census.nonzero += finite && size != 0 ? 1 : 0;
}

__host__ __device__ double number_at(const Units& units, const void* data, std::size_t i) {
  constexpr std::uint64_t kHalfInfinity = 0x7C00;
  const std::uint64_t bits = unit_at(data, units.unit_bytes, i);
  if (units.infinity == 0) return static_cast<double>(bits);
  if (units.unit_bytes == 8) return bits_as<double>(bits);
  if (units.infinity == kHalfInfinity) {
    return __half2float(__half_raw{static_cast<unsigned short>(bits)});
  }
  return bits_as<float>(static_cast<std::uint32_t>(bits << (32 - 8 * units.unit_bytes)));
}

// Floats are measured against their neighbours too, so that rounding in a sum that cancels does
// not look large. Any changed integer is further than a float's rounding.
__host__ __device__ double distance_at(const Audited& result, std::size_t i) {
  const Units& units = result.units;
  const std::uint64_t bits = unit_at(units.data, units.unit_bytes, i);
  if (bits == unit_at(result.checked, units.unit_bytes, i)) return 0;
  if (units.unit_bytes >= 4 && is_poison(bits, units.unit_bytes, i)) return INFINITY;
  const double checked = number_at(units, result.checked, i);
  const double found = number_at(units, units.data, i);
  double scale = fmax(fabs(checked), fabs(found));
  if (units.infinity == 0) return 1 + fabs(found - checked) / scale;
  const std::size_t last = units.bytes / units.unit_bytes - 1;
  for (const std::size_t near : {i == 0 ? i : i - 1, i == last ? i : i + 1}) {
    const double neighbour = fabs(number_at(units, result.checked, near));
    if (neighbour < INFINITY) scale = fmax(scale, neighbour);
  }
  const double distance = found == checked ? 0 : fabs(found - checked) / scale;
  return distance < INFINITY ? distance : INFINITY;  // a NaN too
}

__host__ __device__ bool must_keep(std::uint64_t expected, const Sighting* sightings,
                                   std::size_t launch) {
  if (sightings[launch].digest == expected) return false;
  for (std::size_t i = 0; i < launch; ++i) {
    if (sightings[i].digest != expected && sightings[i].distance >= sightings[launch].distance) {
      return false;
    }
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

__global__ void measure_distance(Audited result, Sighting* sighting) {
  double most = 0;
  for_each_index(result.units.bytes / result.units.unit_bytes,
                 [&](std::size_t i) { most = fmax(most, distance_at(result, i)); });
  for (int lanes = 16; lanes > 0; lanes /= 2) most = fmax(most, __shfl_down_sync(~0U, most, lanes));
  if (threadIdx.x % 32 == 0 && most > 0) {
    atomicMax(reinterpret_cast<unsigned long long*>(&sighting->distance),
              bits_as<unsigned long long>(most));
  }
}

__global__ void keep(Audited result, std::uint64_t expected, const Sighting* sightings,
                     std::size_t launch) {
  if (!must_keep(expected, sightings, launch)) return;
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

void audit_on_host(std::span<const Audited> results, std::uint64_t expected, Sighting* sightings,
                   std::size_t launch) {
  double most = 0;
  for (const Audited& result : results) {
    const Units& units = result.units;
    sightings[launch].digest += result.weight * digest_on_host(units.data, units.bytes);
    for (std::size_t i = 0; result.checked != nullptr && i < units.bytes / units.unit_bytes; ++i) {
      most = std::max(most, distance_at(result, i));
    }
  }
  sightings[launch].distance = bits_as<std::uint64_t>(most);
  if (!must_keep(expected, sightings, launch)) return;
  for (const Audited& result : results)
    std::memcpy(result.kept, result.units.data, result.units.bytes);
}

void audit_on_gpu(std::span<const Audited> results, std::uint64_t expected, Sighting* sightings,
                  std::size_t launch, cudaStream_t stream) {
  for (const Audited& result : results) {
    const Units& units = result.units;
    digest_on_gpu(units.data, units.bytes, result.weight, &sightings[launch].digest, stream);
    if (result.checked == nullptr) continue;
    measure_distance<<<grid_for(units.bytes), kThreads, 0, stream>>>(result, sightings + launch);
  }
  for (const Audited& result : results) {
    keep<<<grid_for(result.units.bytes), kThreads, 0, stream>>>(result, expected, sightings,
                                                                launch);
  }
}

}  // namespace harness::worker
