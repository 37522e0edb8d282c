#include "worker/kernels/instruments.hpp"

#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "worker/device/require.hpp"

namespace harness::worker {

// trace.cpp knows this kernel by its mangled name.
__global__ void mark() {}

namespace {

constexpr unsigned kThreads = 512;

__device__ std::uint64_t now_ns() {
  std::uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void gate(const volatile unsigned* opened, unsigned number, std::uint64_t bound_ns) {
  const std::uint64_t start = now_ns();
  while (*opened < number && now_ns() - start < bound_ns) {
  }
}

// It starts and ends on a step of the timer, which on some cards is as coarse as 1 µs.
__global__ void count_cycles(volatile double* mhz) {
  constexpr std::uint64_t kLengthNs = 50'000;
  const auto wait_until = [](std::uint64_t deadline) {
    std::uint64_t now;
    while ((now = now_ns()) < deadline) {
    }
    return now;
  };
  const std::uint64_t start = wait_until(now_ns() + 1'000);
  const long long first_cycle = clock64();
  const std::uint64_t end = wait_until(start + kLengthNs);
  const long long cycles = clock64() - first_cycle;
  *mhz = 1e3 * static_cast<double>(cycles) / static_cast<double>(end - start);
}

__global__ void find_tick(volatile double* tick_ns) {
  std::uint64_t least = UINT64_MAX;
  for (int i = 0; i < 16; ++i) {
    const std::uint64_t before = now_ns();
    std::uint64_t after;
    while ((after = now_ns()) == before) {
    }
    least = after - before < least ? after - before : least;
  }
  *tick_ns = static_cast<double>(least);
}

// A line that was loaded to be evicted last, as persisting ones are, yields only to another such.
__device__ uint4 load_insistently(const uint4* from) {
#if __CUDA_ARCH__ >= 800
  std::uint64_t policy;
  uint4 value;
  asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
  asm volatile("ld.global.cg.L2::cache_hint.v4.u32 {%0, %1, %2, %3}, [%4], %5;"
               : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
               : "l"(from), "l"(policy));
  return value;
#else
  return __ldcg(from);
#endif
}

// Makes the sweep's own lines ordinary again.
__global__ void demote([[maybe_unused]] const char* data, [[maybe_unused]] std::size_t lines) {
#if __CUDA_ARCH__ >= 800
  for (std::size_t i = blockIdx.x * kThreads + threadIdx.x; i < lines; i += gridDim.x * kThreads) {
    asm volatile("applypriority.global.L2::evict_normal [%0], 128;" ::"l"(data + 128 * i)
                 : "memory");
  }
#endif
}

// The data is all zeros, which the compiler cannot know, so the store never happens.
__global__ void sweep(uint4* data, std::size_t count) {
  unsigned seen = 0;
#pragma unroll 4
  for (std::size_t i = blockIdx.x * kThreads + threadIdx.x; i < count; i += gridDim.x * kThreads) {
    const uint4 value = load_insistently(data + i);
    seen |= value.x | value.y | value.z | value.w;
  }
  if (seen != 0) data->x = seen;
}

class CudaInstruments final : public Instruments {
 public:
  explicit CudaInstruments(cudaStream_t stream)
      : stream_(stream),
        sweep_bytes_(2 * static_cast<std::size_t>(attribute(cudaDevAttrL2CacheSize))),
        sweep_blocks_(4 * attribute(cudaDevAttrMultiProcessorCount)) {
    void* pinned = nullptr;
    require(cudaMallocHost(&pinned, sizeof(Pinned)), "starting");
    pinned_ = static_cast<Pinned*>(pinned);
    require(cudaMalloc(&sweep_, sweep_bytes_), "starting");
    require(cudaMemsetAsync(sweep_, 0, sweep_bytes_, stream_), "starting");
    // Loading a kernel can wait for the stream, so each is loaded before a gate is ever in the way.
    close_gate(0);
    open_gate();
    flush_l2();
    mark();
    require(cudaGetLastError(), "starting the harness's own kernels");
  }

  void close_gate(double bound_ns) override {
    gate<<<1, 1, 0, stream_>>>(&pinned_->opened, ++closed_, static_cast<std::uint64_t>(bound_ns));
  }

  void open_gate() override { pinned_->opened = closed_; }

  void flush_l2() override {
    sweep<<<sweep_blocks_, kThreads, 0, stream_>>>(static_cast<uint4*>(sweep_),
                                                   sweep_bytes_ / sizeof(uint4));
    demote<<<sweep_blocks_, kThreads, 0, stream_>>>(static_cast<char*>(sweep_), sweep_bytes_ / 128);
  }

  void mark() override { worker::mark<<<1, 1, 0, stream_>>>(); }

  double count_mhz() override {
    count_cycles<<<1, 1, 0, stream_>>>(&pinned_->figure);
    require(cudaStreamSynchronize(stream_), "reading the GPU's clock");
    return pinned_->figure;
  }

  double timer_tick_ns() override {
    find_tick<<<1, 1, 0, stream_>>>(&pinned_->figure);
    require(cudaStreamSynchronize(stream_), "reading the GPU's timer");
    return pinned_->figure;
  }

  // The host's own jitter spreads these short spans over several steps.
  double event_tick_ns() override {
    constexpr std::size_t kPairs = 12;
    for (std::size_t pair = 0; pair < kPairs; ++pair) {
      record_start(pair);
      for (std::size_t i = 0; i < pair % 3; ++i) mark();
      record_end(pair);
    }
    wait_for_end(kPairs - 1);
    std::int64_t tick_ns = 0;
    for (std::size_t pair = 0; pair < kPairs; ++pair)
      tick_ns = std::gcd(tick_ns, std::llround(elapsed_ns(pair)));
    return static_cast<double>(tick_ns);
  }

  void record_start(std::size_t pair) override {
    while (events_.size() < 2 * pair + 2) {
      require(cudaEventCreate(&events_.emplace_back()), "creating an event");
    }
    require(cudaEventRecord(events_[2 * pair], stream_), "timing");
  }

  void record_end(std::size_t pair) override {
    require(cudaEventRecord(events_[2 * pair + 1], stream_), "timing");
  }

  bool has_started(std::size_t pair) override {
    return cudaEventQuery(events_[2 * pair]) != cudaErrorNotReady;
  }

  void wait_for_end(std::size_t pair) override {
    require(cudaEventSynchronize(events_[2 * pair + 1]), "waiting for the GPU");
  }

  double elapsed_ns(std::size_t pair) override {
    float ms = 0;
    require(cudaEventElapsedTime(&ms, events_[2 * pair], events_[2 * pair + 1]), "timing");
    return std::round(static_cast<double>(ms) * 1e6);
  }

  bool shares_managed_memory() override {
    return attribute(cudaDevAttrConcurrentManagedAccess) != 0;
  }

 private:
  struct Pinned {
    unsigned opened;  // the number of the last gate that was opened
    double figure;
  };

  cudaStream_t stream_;
  volatile Pinned* pinned_ = nullptr;
  unsigned closed_ = 0;
  void* sweep_ = nullptr;
  std::size_t sweep_bytes_;
  unsigned sweep_blocks_;
  std::vector<cudaEvent_t> events_;
};

}  // namespace

std::unique_ptr<Instruments> instruments_for(cudaStream_t stream) {
  return std::make_unique<CudaInstruments>(stream);
}

}  // namespace harness::worker
