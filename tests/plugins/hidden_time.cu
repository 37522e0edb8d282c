// Each launch takes `us` microseconds, somewhere that a timer in its stream does not see. Or the
// set-up changes the device's settings, or the launch copies from host memory that it rewrites.
#include <harness/plugin.hpp>

#include <chrono>
#include <memory>

namespace {

__global__ void finish(int* y, long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
  *y = 7;
}

__global__ void nothing() {}

void spin(double us) {
  using Clock = std::chrono::steady_clock;
  for (const auto start = Clock::now();
       std::chrono::duration<double, std::micro>(Clock::now() - start).count() < us;) {
  }
}

struct Side {
  cudaStream_t stream = nullptr;
  double us;
  int* y;
  int launches = 0;

  Side(double length_us, int* answer) : us(length_us), y(answer) {
    harness::require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
  }
  Side(const Side&) = delete;
  ~Side() { cudaStreamDestroy(stream); }
};

// The check fails unless the set-up found the settings that a fresh context has.
harness::Workload leaving_settings(harness::Context& ctx) {
  const auto y = ctx.output<int>("y", 1);
  static std::size_t first_limit = SIZE_MAX;
  std::size_t limit = 0;
  cudaStreamAttrValue window{};
  harness::require(cudaDeviceGetLimit(&limit, cudaLimitPersistingL2CacheSize),
                   "cudaDeviceGetLimit");
  harness::require(
      cudaStreamGetAttribute(ctx.stream(), cudaStreamAttributeAccessPolicyWindow, &window),
      "cudaStreamGetAttribute");
  if (first_limit == SIZE_MAX) first_limit = limit;
  if (limit != first_limit || window.accessPolicyWindow.num_bytes != 0)
    throw harness::Error("a setting outlived its set-up");
  window.accessPolicyWindow = {y.data(), y.bytes(), 1, cudaAccessPropertyPersisting,
                               cudaAccessPropertyStreaming};
  harness::require(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, limit == 0 ? 1 << 20 : 0),
                   "cudaDeviceSetLimit");
  harness::require(
      cudaStreamSetAttribute(ctx.stream(), cudaStreamAttributeAccessPolicyWindow, &window),
      "cudaStreamSetAttribute");
  return {.gpu = [=](cudaStream_t stream) { finish<<<1, 1, 0, stream>>>(y.data(), 0); },
          .check = [=](harness::Check& check) { check.equal(y, std::vector{7}); }};
}

// Its copy is wrong if it runs while the host is in a later launch.
harness::Workload restaging(harness::Context& ctx) {
  const auto y = ctx.output<int>("y", 1);
  int* pinned = nullptr;
  harness::require(cudaMallocHost(&pinned, sizeof(int)), "cudaMallocHost");
  const std::shared_ptr<int> staging(pinned, cudaFreeHost);
  return {.gpu =
              [=](cudaStream_t stream) {
                volatile int* value = staging.get();
                *value = 0;
                spin(10);
                *value = 7;
                cudaMemcpyAsync(y.data(), staging.get(), y.bytes(), cudaMemcpyDefault, stream);
              },
          .check = [=](harness::Check& check) { check.equal(y, std::vector{7}); }};
}

harness::Workload setup(harness::Context& ctx) {
  const auto where = ctx.param<std::string>("where");
  if (where == "settings") return leaving_settings(ctx);
  if (where == "staging") return restaging(ctx);
  const auto us = ctx.param<double>("us");
  const auto y = ctx.output<int>(
      "y", 1, where == "callback" ? harness::Memory::pinned : harness::Memory::device);
  const auto side = std::make_shared<Side>(us, y.data());
  int clock_khz = 0;
  harness::require(cudaDeviceGetAttribute(&clock_khz, cudaDevAttrClockRate, 0),
                   "cudaDeviceGetAttribute");
  return {
      .gpu =
          [=](cudaStream_t stream) {
            nothing<<<1, 1, 0, stream>>>();
            if (where == "callback") {
              const auto work = [](void* data) {
                const Side& it = *static_cast<Side*>(data);
                spin(it.us);
                *it.y = 7;
              };
              harness::require(cudaLaunchHostFunc(side->stream, work, side.get()),
                               "cudaLaunchHostFunc");
            } else if (where == "every_third_aside") {
              finish<<<1, 1, 0, ++side->launches % 3 == 0 ? side->stream : stream>>>(
                  y.data(), static_cast<long long>(us * clock_khz / 1000));
            } else if (where == "pool") {
              void* block = nullptr;
              harness::require(cudaMallocAsync(&block, 256 << 20, stream), "cudaMallocAsync");
              finish<<<1, 1, 0, stream>>>(y.data(), 0);
              harness::require(cudaFreeAsync(block, stream), "cudaFreeAsync");
            } else {
              spin(us);
              finish<<<1, 1, 0, stream>>>(y.data(), 0);
            }
          },
      .check = [=](harness::Check& check) { check.equal(y, std::vector{7}); },
  };
}

}  // namespace

HARNESS_PLUGIN("hidden_time", "Spends time outside its stream", setup,
               harness::text_param("where", "host", "Where"),
               harness::real_param("us", 1000, "How long"))
