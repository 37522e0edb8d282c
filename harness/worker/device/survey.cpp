// Lists the GPUs without creating a context, and reads their state through NVML where it is there.
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <future>

#include "worker/device/backend.hpp"
#include "worker/device/nvml.hpp"
#include "worker/device/require.hpp"
#include "worker/device/tracer.hpp"

namespace harness::worker {
namespace {

// As nvml.h declares them.
struct ProcessInfo {
  unsigned pid;
  unsigned long long memory_bytes;
  unsigned gpu_instance, compute_instance;
};

struct ProcessUse {
  unsigned pid;
  unsigned long long time_us;
  unsigned sm_percent, memory_percent, encoder_percent, decoder_percent;
};

// From a call that takes an array and its size, and says when that is too small. Empty on an error.
template <class T, class Call>
std::vector<T> nvml_list(Call call) {
  constexpr int kInsufficientSize = 7;
  std::vector<T> list;
  unsigned count = 0;
  int status = call(list.data(), &count);
  if (status == kInsufficientSize) {
    list.resize(count += 8);  // for processes that start meanwhile
    status = call(list.data(), &count);
  }
  list.resize(status == 0 ? std::min<std::size_t>(count, list.size()) : 0);
  return list;
}

std::vector<ProcessInfo> processes_of(const char* function, void* gpu) {
  return nvml_list<ProcessInfo>(
      [&](ProcessInfo* list, unsigned* count) { return nvml_status(function, gpu, count, list); });
}

// A desktop always has graphics contexts, so only those that drew much in the last second count.
int count_processes(void* gpu) {
  constexpr unsigned kBusyPercent = 5;
  const auto computing = processes_of("nvmlDeviceGetComputeRunningProcesses_v3", gpu);
  auto drawing = processes_of("nvmlDeviceGetGraphicsRunningProcesses_v3", gpu);
  if (drawing.empty()) return static_cast<int>(computing.size());

  using namespace std::chrono;
  const unsigned long long since_us =
      duration_cast<microseconds>(system_clock::now().time_since_epoch() - 1s).count();
  auto busy = nvml_list<ProcessUse>([&](ProcessUse* list, unsigned* count) {
    return nvml_status("nvmlDeviceGetProcessUtilization", gpu, list, count, since_us);
  });
  std::erase_if(busy, [](const ProcessUse& use) { return use.sm_percent < kBusyPercent; });
  std::erase_if(drawing, [&](const ProcessInfo& process) {
    const auto same = [&](const auto& other) { return other.pid == process.pid; };
    return std::ranges::none_of(busy, same) || std::ranges::any_of(computing, same);
  });
  return static_cast<int>(computing.size() + drawing.size());
}

std::string driver_version() {
  std::array<char, 96> version{};
  if (nvml("nvmlInit_v2")) {
    nvml("nvmlSystemGetDriverVersion", version.data(), unsigned{version.size()});
  }
  return version.data();
}

std::string dotted(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

// As nvidia-smi and NVML write it. A MIG instance has a name such as "NVIDIA A100 MIG 1g.5gb".
std::string uuid_text(const cudaUUID_t& uuid, const std::string& name) {
  std::string text = !name.contains(" MIG ") ? "GPU" : "MIG";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

Device describe_gpu(int index) {
  cudaDeviceProp properties{};
  require(cudaGetDeviceProperties(&properties, index), "reading the GPU's attributes");
  Device gpu;
  gpu.kind = DeviceKind::gpu;
  gpu.name = properties.name;
  gpu.uuid = uuid_text(properties.uuid, gpu.name);
  gpu.index = index;
  gpu.architecture = properties.major * 10 + properties.minor;
  gpu.processors = properties.multiProcessorCount;
  gpu.clock_mhz = attribute(cudaDevAttrClockRate, index) / 1000;
  gpu.memory_bytes = static_cast<std::int64_t>(properties.totalGlobalMem);
  gpu.l2_bytes = properties.l2CacheSize;
  // An integrated GPU does not report its memory's real clock, so its peak stays unknown.
  if (properties.integrated == 0) {
    // Two transfers in each cycle of the memory clock, which is in kHz.
    gpu.peak_bytes_per_s =
        2e3 * attribute(cudaDevAttrMemoryClockRate, index) * properties.memoryBusWidth / 8;
  }
  gpu.watchdog = attribute(cudaDevAttrKernelExecTimeout, index) != 0;
  return gpu;
}

}  // namespace

Survey survey_gpus() {
  Survey survey;
  survey.runtime = dotted(CUDART_VERSION);
  survey.has_driver = dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;
  if (!survey.has_driver) {
    // The kernel's half of a driver without the library is a broken driver, not a missing one.
    const std::string why = dlerror();
    survey.has_driver = std::filesystem::exists("/dev/nvidiactl");
    if (survey.has_driver) survey.error = why;
    return survey;
  }
  std::future<std::string> version = std::async(std::launch::async, driver_version);
  std::future<std::string> cupti = std::async(std::launch::async, tracer::library_path);
  try {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    int supported = 0;
    if (cudaDriverGetVersion(&supported) == cudaSuccess && supported > 0) {
      survey.driver.cuda = dotted(supported);
    }
    require(status, "starting the driver");
    for (int i = 0; i < count; ++i) {
      survey.gpus.push_back(describe_gpu(i));
      if (attribute(cudaDevAttrComputeMode, i) != cudaComputeModeDefault) survey.exclusive = true;
    }
  } catch (const Failure& failure) {
    survey.error = failure.message;
  }
  survey.driver.version = version.get();
  survey.cupti = cupti.get();
  return survey;
}

Reading read_gpu(const std::string& uuid) {
  constexpr std::array<std::pair<unsigned long long, const char*>, 5> kReasons{{
      {0x04, "power cap"},
      {0x08, "hardware slowdown"},
      {0x20, "heat"},
      {0x40, "hardware heat limit"},
      {0x80, "power brake"},
  }};
  Reading reading;
  void* gpu = nullptr;  // NVML's indices are not CUDA's
  if (!nvml("nvmlDeviceGetHandleByUUID", uuid.c_str(), &gpu)) return reading;
  reading.processes = count_processes(gpu);
  // A MIG instance has processes of its own, and the clocks of its card.
  if (uuid.starts_with("MIG-")) nvml("nvmlDeviceGetDeviceHandleFromMigDeviceHandle", gpu, &gpu);
  unsigned long long reasons = 0;
  nvml("nvmlDeviceGetCurrentClocksEventReasons", gpu, &reasons);
  for (const auto& [bit, name] : kReasons) {
    if ((reasons & bit) != 0) reading.throttled.emplace_back(name);
  }
  return reading;
}

}  // namespace harness::worker
