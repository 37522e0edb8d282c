// Ten kernels, each held back by one thing, for `--mode counters` to name.
#include <cuda_fp16.h>
#include <mma.h>
#include <harness/plugin.hpp>

#include <array>
#include <cmath>

namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kSide = 4096;  // of the square that the memory kernels read

__device__ unsigned thread_index() { return blockIdx.x * kThreads + threadIdx.x; }

// DRAM: every byte is moved once, in 16-byte accesses.
__global__ void copy(const uint4* x, uint4* y) { y[thread_index()] = x[thread_index()]; }

// Neighbouring threads read addresses that are a row apart.
__global__ void read_columns(const unsigned* x, unsigned* y) {
  const unsigned i = thread_index();
  y[i] = x[i % kSide * kSide + i / kSide];
}

// All the threads add to the same few counters.
__global__ void histogram(const unsigned* x, unsigned* bins) {
  atomicAdd(&bins[x[thread_index()] % 4], 1);
}

// The other kernels make one value from a thread's seed, and the host can do the same.

// Eight independent chains keep the pipe full.
template <class Real>
struct MultiplyAdd {
  __host__ __device__ static Real of(const unsigned* seeds, unsigned thread, int rounds) {
    Real chains[8];
    for (int k = 0; k < 8; ++k) chains[k] = static_cast<Real>(seeds[thread] % 1000 + k);
    for (int round = 0; round < rounds; ++round) {
      for (int step = 0; step < 64; ++step) {
        chains[step % 8] = std::fma(chains[step % 8], Real(0.9999), Real(1));
      }
    }
    Real sum = 0;
    for (const Real chain : chains) sum += chain;
    return sum;
  }
};

// One thread of each warp has all the work, and the others wait for it.
struct Uneven {
  __host__ __device__ static unsigned of(const unsigned* seeds, unsigned thread, int rounds) {
    unsigned value = seeds[thread];
    for (int i = 0; i < (thread % 32 == 0 ? 16 * rounds : 1); ++i) value = value * 5 ^ value >> 3;
    return value;
  }
};

// 56 values are live at once, and `cramped` has 32 registers.
struct ManyValues {
  __host__ __device__ static unsigned of(const unsigned* seeds, unsigned thread, int rounds) {
    constexpr int kLive = 56;
    unsigned values[kLive];
    for (int k = 0; k < kLive; ++k) values[k] = seeds[(thread + k) % kThreads];
    for (int round = 0; round < rounds / 8; ++round) {
      for (int k = 0; k < kLive; ++k) values[k] += 3 * values[(k + 23) % kLive];
    }
    unsigned sum = 0;
    for (const unsigned value : values) sum ^= value;
    return sum;
  }
};

// A warp's threads read 32 words apart, so all of them ask the same bank.
struct OneBank {
  __host__ __device__ static unsigned of(const unsigned* table, unsigned thread, int rounds) {
    unsigned sum = 0;
    for (int round = 0; round < rounds; ++round) sum += table[(32 * thread + round) % kThreads];
    return sum;
  }
};

// Each round adds the products of 16 x 16 matrices, one all ones and one all of the first seed.
struct MatrixProducts {
  __host__ __device__ static float of(const unsigned* seeds, unsigned, int rounds) {
    const auto factor = static_cast<float>(seeds[0] % 7 + 1);
#if __CUDA_ARCH__ >= 700
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, __half, row_major> a;
    fragment<matrix_b, 16, 16, 16, __half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> sums[4];
    fill_fragment(a, 1.0F);
    fill_fragment(b, factor);
    // Starts that differ, or the compiler would see that the sums are all the same.
    for (int k = 0; k < 4; ++k) {
      for (int i = 0; i < sums[k].num_elements; ++i) sums[k].x[i] = static_cast<float>(8 * k + i);
    }
    for (int round = 0; round < rounds; ++round) {
      for (auto& sum : sums) mma_sync(sum, a, b, sum);
    }
    float total = 0;
    for (const auto& sum : sums) {
      for (const float element : sum.x) total += element;
    }
    return total;
#else
    return 32 * 16 * factor * static_cast<float>(rounds) + 31 * 16;
#endif
  }
};

template <class Formula>
using Value = decltype(Formula::of(nullptr, 0, 0));

template <class Formula>
__global__ void compute(const unsigned* seeds, Value<Formula>* y, int rounds) {
  y[thread_index()] = Formula::of(seeds, threadIdx.x, rounds);
}

__global__ void __maxnreg__(32) cramped(const unsigned* seeds, unsigned* y, int rounds) {
  y[thread_index()] = ManyValues::of(seeds, threadIdx.x, rounds);
}

__global__ void from_shared(const unsigned* seeds, unsigned* y, int rounds) {
  __shared__ unsigned table[kThreads];
  table[threadIdx.x] = seeds[threadIdx.x];
  __syncthreads();
  y[thread_index()] = OneBank::of(table, threadIdx.x, rounds);
}

template <class Formula>
harness::Workload computing(harness::Context& ctx, unsigned blocks, double flops_per_round = 0,
                            void (*kernel)(const unsigned*, Value<Formula>*,
                                           int) = compute<Formula>) {
  const int rounds = ctx.param<int>("rounds");
  const auto seeds = ctx.input<unsigned>("seeds", kThreads);
  const auto y = ctx.output<Value<Formula>>("y", blocks * kThreads);
  return {
      .flops = flops_per_round * rounds * static_cast<double>(y.size()),
      .gpu =
          [=](cudaStream_t stream) {
            kernel<<<blocks, kThreads, 0, stream>>>(seeds.data(), y.data(), rounds);
          },
      .check =
          [=](harness::Check& check) {
            std::array<Value<Formula>, kThreads> block;
            for (unsigned i = 0; i < kThreads; ++i) block[i] = Formula::of(seeds.host(), i, rounds);
            check.equal(y, [&](std::size_t i) { return block[i % kThreads]; });
          },
  };
}

// The reference for both, which scatters where they gather.
__global__ void scatter(const unsigned* x, unsigned* y, bool by_columns) {
  const unsigned i = thread_index();
  y[by_columns ? i % kSide * kSide + i / kSide : i] = x[i];
}

harness::Workload moving(harness::Context& ctx, bool by_columns) {
  constexpr unsigned kCount = kSide * kSide;
  const auto x = ctx.input<unsigned>("x", kCount);
  const auto y = ctx.output<unsigned>("y", kCount);
  return {
      .bytes = 2 * x.bytes(),
      .gpu =
          [=](cudaStream_t stream) {
            if (by_columns) {
              read_columns<<<kCount / kThreads, kThreads, 0, stream>>>(x.data(), y.data());
            } else {
              copy<<<kCount / kThreads / 4, kThreads, 0, stream>>>(
                  reinterpret_cast<const uint4*>(x.data()), reinterpret_cast<uint4*>(y.data()));
            }
          },
      .check =
          [=](harness::Check& check) {
            check.equal(
                y, check.reference<unsigned>(kCount, [&](unsigned* to, cudaStream_t stream) {
                  scatter<<<kCount / kThreads, kThreads, 0, stream>>>(x.data(), to, by_columns);
                }));
          },
  };
}

harness::Workload counting(harness::Context& ctx, unsigned blocks) {
  const auto x = ctx.input<unsigned>("x", blocks * kThreads);
  const auto bins = ctx.inout<unsigned>("bins", 4, [](std::size_t) { return 0U; });
  return {
      .items = x.size(),
      .gpu =
          [=](cudaStream_t stream) {
            histogram<<<blocks, kThreads, 0, stream>>>(x.data(), bins.data());
          },
      .check =
          [=](harness::Check& check) {
            std::array<unsigned, 4> counts{};
            const unsigned* values = x.host();
            for (std::size_t i = 0; i < x.size(); ++i) ++counts[values[i] % 4];
            check.equal(bins, [&](std::size_t i) { return counts[i]; });
          },
  };
}

harness::Workload setup(harness::Context& ctx) {
  if (!ctx.on_gpu()) ctx.skip("this example has no CPU form");
  constexpr unsigned kBlocks = 4096;
  const auto kind = ctx.param<std::string>("kind");
  if (kind == "streaming" || kind == "uncoalesced") return moving(ctx, kind == "uncoalesced");
  if (kind == "fp32") return computing<MultiplyAdd<float>>(ctx, kBlocks, 128);
  if (kind == "fp64") return computing<MultiplyAdd<double>>(ctx, kBlocks, 128);
  if (kind == "tensor") return computing<MatrixProducts>(ctx, kBlocks, 4 * 2 * 16 * 16 * 16 / 32);
  if (kind == "bank_conflicts") return computing<OneBank>(ctx, kBlocks, 0, from_shared);
  if (kind == "spills") return computing<ManyValues>(ctx, kBlocks, 0, cramped);
  if (kind == "few_blocks") return computing<MultiplyAdd<float>>(ctx, 2, 128);
  if (kind == "contended_atomics") return counting(ctx, kBlocks);
  return computing<Uneven>(ctx, kBlocks);
}

}  // namespace

HARNESS_PLUGIN(
    "bottlenecks", "Kernels that are each held back by one thing", setup,
    harness::choice_param("kind",
                          {"streaming", "uncoalesced", "fp32", "fp64", "tensor", "bank_conflicts",
                           "spills", "few_blocks", "contended_atomics", "divergence"},
                          "What holds the kernel back"),
    harness::int_param("rounds", 200, "Of the kernels that have a loop").min(8).max(4000))
