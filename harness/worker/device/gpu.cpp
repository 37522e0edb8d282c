// The backend that runs a workload on the first visible GPU.
#include <cuda_occupancy.h>
#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include "base/stopwatch.hpp"
#include "base/variables.hpp"
#include "diagnose/codes.hpp"
#include "protocol/policy.hpp"
#include "worker/channel.hpp"
#include "worker/device/backend.hpp"
#include "worker/device/counting.hpp"
#include "worker/device/gpu_memory.hpp"
#include "worker/device/nvml.hpp"
#include "worker/device/require.hpp"
#include "worker/device/settings.hpp"
#include "worker/device/tracer.hpp"
#include "worker/timing/sampler.hpp"

namespace harness::worker {
namespace {

// The clock's steps last far longer than this.
constexpr double kCountLifeNs = 5e6;

double occupancy_of(const Kernel& kernel, const cudaDeviceProp& properties) {
  const cudaOccDeviceProp device(properties);
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = properties.maxThreadsPerBlock;
  function.numRegs = kernel.registers;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = properties.sharedMemPerBlockOptin;
  const cudaOccDeviceState state;
  const auto threads = static_cast<int>(kernel.block[0] * kernel.block[1] * kernel.block[2]);
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, threads,
                                              kernel.shared_bytes) != CUDA_OCC_SUCCESS) {
    return 0;
  }
  const int warps = (threads + properties.warpSize - 1) / properties.warpSize;
  return static_cast<double>(result.activeBlocksPerMultiprocessor * warps * properties.warpSize) /
         properties.maxThreadsPerMultiProcessor;
}

// Where kernels were not traced, the whole launch must fit.
void enforce_watchdog(double watchdog_s, const std::vector<Kernel>& kernels, bool traced,
                      double launch_ns) {
  Failure failure{.fault = Fault::watchdog, .kernel_ns = traced ? 0 : launch_ns};
  for (const Kernel& kernel : kernels) {
    if (kernel.max_ns <= failure.kernel_ns) continue;
    failure.kernel = kernel.name;
    failure.kernel_ns = kernel.max_ns;
  }
  if (watchdog_s > 0 && failure.kernel_ns > watchdog_s * 1e9) throw Failure(failure);
}

struct CuptiTracing : Tracing {
  void start(tracer::Detail detail) override { tracer::start(detail); }
  Trace stop() override { return tracer::stop(); }
};

class Gpu : public Backend {
 public:
  explicit Gpu(Mode mode) : mode_(mode) {
    int count = 0;
    require(cudaGetDeviceCount(&count), "starting the driver");
    if (!traits_of(mode).sanitizer) {
      no_tracing_ = tracer::attach(mode == Mode::profile && !is_set("HARNESS_NO_MANAGED"));
    }
    if (mode == Mode::counters && no_tracing_.empty()) counting_.prepare();
    require(cudaSetDevice(0), "creating a CUDA context");
    counting_.await_prepared();  // its thread must not be taken for a workload's
    require(cudaGetDeviceProperties(&properties_, 0), "reading the GPU's attributes");
    // A blocking stream, so that work on the default stream is ordered with it. One serves every
    // case, so that a case's stream does not depend on what ran before.
    require(cudaStreamCreate(&stream_), "creating a stream");
    memory_ = gpu_memory(stream_, !traits_of(mode).sanitizer);
    if (traits_of(mode).sanitizer) return;
    settings_.emplace(stream_);
    instruments_ = instruments_for(stream_);
    sampler_.emplace(*instruments_, *memory_, no_tracing_.empty() ? &cupti_ : nullptr);
    if (no_tracing_.empty() && !sampler_->can_trace()) {
      no_tracing_ = "CUPTI records nothing on this GPU";
    }
  }
  ~Gpu() override { cudaStreamDestroy(stream_); }

  Memory& memory() override { return *memory_; }
  void* stream() override { return stream_; }
  std::string why_no_tracing() const override { return no_tracing_; }

  void observe_setup(const std::function<void()>& set_up, Outcome& outcome) override {
    timeline_.clear();
    const Trace trace = watch(set_up, tracer::Detail::causes);
    outcome.startup.jit_ns += jit_ns(trace);
    set_up_bytes_ = trace.grown_bytes;
  }

  LaunchCost observe_launch(Setup& setup, const Request& request, Outcome& outcome) override {
    const bool profiling = mode_ == Mode::profile && can_trace();
    double launch_ns = 0;
    std::uint64_t returned_ns = 0;
    memory_->wait();
    const auto launch = [&] {
      const Stopwatch stopwatch;
      setup.launch();
      if (profiling) returned_ns = tracer::now_ns();
      memory_->wait();
      launch_ns = stopwatch.elapsed_ns();
    };
    Trace trace = watch(launch, profiling ? tracer::Detail::profile : tracer::Detail::causes);
    outcome.startup.jit_ns += jit_ns(trace);
    outcome.kernels = kernels_of(trace);
    complete(outcome.kernels);
    enforce_watchdog(request.watchdog_s, outcome.kernels, can_trace(), launch_ns);
    if (can_trace() && setup.launches() == 1) outcome.peak_device_bytes = peak_of(setup, trace);
    const LaunchCost cost{launch_ns, launch_ns, busy_ns(trace)};
    if (profiling) outcome.profile = profile_of(std::move(trace), returned_ns);
    return cost;
  }

  LaunchCost cost_of(Setup& setup, Cache cache) override { return sampler_->cost_of(setup, cache); }

  Plan probe(VerifiedSetup& setup, Cache cache, Outcome& outcome) override {
    Plan plan = sampler_->probe(setup, cache, outcome);
    complete(outcome.kernels);
    return plan;
  }

  void sample(VerifiedSetup& setup, Plan& plan, Cache cache, Place place,
              Outcome& outcome) override {
    sampler_->sample(setup, plan, cache, place, outcome);
  }

  void count(VerifiedSetup& setup, Cache cache, Outcome& outcome) override {
    if (!can_trace()) {
      outcome.no_counters =
          diagnose("counters_unavailable", no_tracing_, code_named("no_cupti").remedy);
      return;
    }
    // Starting a pass disturbs L2, so the flush comes inside it.
    const auto launch = [&] {
      if (cache == Cache::cold) instruments_->flush_l2();
      memory_->wait();
      setup.launch();
      memory_->wait();
    };
    const auto pass = [&](const Counted& counted) {
      setup.prepare();
      memory_->wait();
      counted(launch);
      setup.verify();
    };
    Trace trace;
    pass([&](const std::function<void()>& step) { trace = watch(step, tracer::Detail::causes); });
    std::vector<Kernel> kernels = kernels_of(trace);
    complete(kernels);
    outcome.kernels.clear();
    try {
      counting_.add_counters(trace, pass, kernels);
      outcome.kernels = std::move(kernels);
    } catch (const NoCounters& refusal) {
      outcome.no_counters = refusal.why;
    }
  }

  // The flush takes the place of cudaCtxResetPersistingL2Cache, whose calls widen the gaps between
  // a later case's kernels.
  bool restore_settings() override {
    if (!settings_) return true;
    const bool restored = settings_->restore();
    memory_->wait();  // so that an error of the tear-down's is its own
    instruments_->flush_l2();
    return restored;
  }

  double sm_clock_mhz() override {
    if (mhz_ == 0 || since_count_.elapsed_ns() > kCountLifeNs) {
      mhz_ = instruments_->count_mhz();
      since_count_ = {};
    }
    return mhz_;
  }

  std::optional<double> energy_j() override {
    if (card_ == nullptr) {
      const std::string bus = fmt::format("{:08x}:{:02x}:{:02x}.0", properties_.pciDomainID,
                                          properties_.pciBusID, properties_.pciDeviceID);
      nvml("nvmlInit_v2") && nvml("nvmlDeviceGetHandleByPciBusId_v2", bus.c_str(), &card_);
    }
    unsigned long long millijoules = 0;
    if (card_ == nullptr || !nvml("nvmlDeviceGetTotalEnergyConsumption", card_, &millijoules)) {
      return std::nullopt;
    }
    return static_cast<double>(millijoules) / 1000;
  }

 private:
  bool can_trace() const { return sampler_ && sampler_->can_trace(); }

  // Runs `step` under tracing, if there is any, and adds what was seen to a failure in it.
  Trace watch(const std::function<void()>& step, tracer::Detail detail) {
    if (!can_trace()) {
      step();
      return {};
    }
    tracer::start(detail);
    try {
      step();
    } catch (const Skip&) {
      memory_->wait();
      tracer::stop();
      throw;
    } catch (Failure& failure) {
      add_evidence(failure);
      throw;
    }
    return tracer::stop();
  }

  void add_evidence(Failure& failure) const {
    failure.launch = tracer::refused_launch();
    if (failure.launch) {
      std::copy_n(properties_.maxGridSize, 3, failure.launch->max_grid.begin());
      std::copy_n(properties_.maxThreadsDim, 3, failure.launch->max_block.begin());
      failure.launch->max_threads = properties_.maxThreadsPerBlock;
      failure.launch->max_shared_bytes = static_cast<std::int64_t>(properties_.sharedMemPerBlock);
    }
    if (current_phase() != Phase::setup && cudaDeviceSynchronize() == cudaSuccess) {
      failure.leaked_bytes = tracer::stop().grown_bytes;
    }
  }

  // What the set-up kept, with its buffers at their declared sizes, and the most that a launch
  // adds.
  std::int64_t peak_of(Setup& setup, const Trace& launch) const {
    std::int64_t own = set_up_bytes_;
    std::int64_t declared = 0;
    for (const Buffer& buffer : setup.buffers()) {
      own -= static_cast<std::int64_t>(buffer.allocated_bytes());
      declared += static_cast<std::int64_t>(buffer.device_bytes());
    }
    return declared + std::max<std::int64_t>(own, 0) + launch.peak_bytes;
  }

  void complete(std::vector<Kernel>& kernels) const {
    for (Kernel& kernel : kernels) kernel.occupancy = occupancy_of(kernel, properties_);
    tracer::add_code(kernels);
  }

  // The timeline holds every launch since the set-up, and the totals only this one.
  Profile profile_of(Trace trace, std::uint64_t returned_ns) {
    std::erase_if(trace.spans, [&](const Span& span) {
      return span.kind == Span::Kind::api && span.start_ns >= returned_ns;  // the harness's wait
    });
    timeline_.insert(timeline_.end(), trace.spans.begin(), trace.spans.end());
    return {activities_of(trace, Span::Kind::copy), activities_of(trace, Span::Kind::api),
            activities_of(trace, Span::Kind::unified_memory), timeline_json(timeline_)};
  }

  Mode mode_;
  std::string no_tracing_;
  cudaDeviceProp properties_{};
  cudaStream_t stream_ = nullptr;
  std::unique_ptr<Memory> memory_;
  std::optional<DeviceSettings> settings_;
  std::unique_ptr<Instruments> instruments_;
  CuptiTracing cupti_;
  std::optional<GpuSampler> sampler_;
  Counting counting_;
  std::int64_t set_up_bytes_ = 0;  // that the observed set-up allocated and kept
  void* card_ = nullptr;           // NVML's handle
  std::vector<Span> timeline_;
  double mhz_ = 0;
  Stopwatch since_count_;
};

}  // namespace

std::unique_ptr<Backend> open_gpu(Mode mode) { return std::make_unique<Gpu>(mode); }

}  // namespace harness::worker
