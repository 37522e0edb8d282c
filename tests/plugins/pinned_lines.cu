// Its launches pin a table in L2. Each set-up fails if it finds that table still there.
#include <harness/plugin.hpp>

#include <algorithm>
#include <cuda/annotated_ptr>

namespace {

constexpr int kLines = 255;

// Nothing pins the second. The two are neighbours, so that they share a page.
__device__ int tables[2][kLines][32];
__device__ long long cycles[2][kLines];
__device__ int sink;

__global__ void pin(int* y) {
  const int* table =
      cuda::associate_access_property(&tables[0][0][0], cuda::access_property::persisting{});
  y[threadIdx.x] = table[32 * threadIdx.x];
}

// Evicts every line that is not pinned.
__global__ void crowd(const int* data, std::size_t count) {
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
       i += gridDim.x * blockDim.x) {
    if (data[i] != 0) sink = 1;
  }
}

__global__ void time_loads() {
  for (int line = 0; line < kLines; ++line) {
    for (int table = 0; table < 2; ++table) {
      const long long start = clock64();
      if (__ldcg(tables[table][line]) != 0) __trap();
      cycles[table][line] = clock64() - start;
    }
  }
}

long long median(long long (&loads)[kLines]) {
  std::ranges::sort(loads);
  return loads[kLines / 2];
}

harness::Workload setup(harness::Context& ctx) {
  int l2_bytes = 0;
  harness::require(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0),
                   "cudaDeviceGetAttribute");
  const auto filler = ctx.scratch<int>("filler", l2_bytes);
  harness::require(cudaMemsetAsync(filler.data(), 0, filler.bytes(), ctx.stream()), "cudaMemset");
  crowd<<<512, 256, 0, ctx.stream()>>>(filler.data(), filler.size());
  time_loads<<<1, 1, 0, ctx.stream()>>>();
  long long seen[2][kLines];
  harness::require(cudaMemcpyFromSymbol(seen, cycles, sizeof seen), "cudaMemcpyFromSymbol");
  // A hit takes about half the cycles of a miss.
  const long long pinned = median(seen[0]), ordinary = median(seen[1]);
  if (4 * pinned < 3 * ordinary) {
    throw harness::Error("a line outlived its set-up: " + std::to_string(pinned) +
                         " cycles for a load, against " + std::to_string(ordinary));
  }
  const auto y = ctx.output<int>("y", kLines);
  return {.gpu = [=](cudaStream_t stream) { pin<<<1, kLines, 0, stream>>>(y.data()); },
          .check = [=](harness::Check& check) { check.equal(y, std::vector(kLines, 0)); }};
}

}  // namespace

HARNESS_PLUGIN("pinned_lines", "Pins a table in L2", setup)
