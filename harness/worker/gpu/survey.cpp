// Lists the GPUs without creating a context, and reads their state through NVML where it is there.
#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>
#include <future>
#include <span>

#include "worker/backend.hpp"
#include "worker/gpu/require.hpp"

namespace harness::worker {
namespace {

// Some toolkits have no nvml.h. Every function used here takes handles and integers, and returns
// 0 for success.
template <class... Arguments>
bool nvml(const char* name, Arguments... arguments) {
  constexpr int kInsufficientSize = 7;  // the answer to a request for a count alone
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) return false;
  const int status = reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  return status == 0 || status == kInsufficientSize;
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

std::string uuid_text(const cudaUUID_t& uuid) {
  std::string text = "GPU";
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
  gpu.uuid = uuid_text(properties.uuid);
  gpu.index = index;
  gpu.architecture = properties.major * 10 + properties.minor;
  gpu.processors = properties.multiProcessorCount;
  gpu.clock_mhz = attribute(cudaDevAttrClockRate, index) / 1000;
  gpu.memory_bytes = static_cast<std::int64_t>(properties.totalGlobalMem);
  gpu.l2_bytes = properties.l2CacheSize;
  // Two transfers in each cycle of the memory clock, which is in kHz.
  gpu.peak_bytes_per_s =
      2e3 * attribute(cudaDevAttrMemoryClockRate, index) * properties.memoryBusWidth / 8;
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
  unsigned long long reasons = 0;
  unsigned processes = 0;
  nvml("nvmlDeviceGetCurrentClocksThrottleReasons", gpu, &reasons);
  nvml("nvmlDeviceGetComputeRunningProcesses_v3", gpu, &processes, nullptr);
  reading.processes = static_cast<int>(processes);
  for (const auto& [bit, name] : kReasons) {
    if ((reasons & bit) != 0) reading.throttled.emplace_back(name);
  }
  return reading;
}

}  // namespace harness::worker
