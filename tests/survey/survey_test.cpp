// The survey of GPUs that are not at hand. The linker puts a fake CUDA runtime in place, and this
// program stands in for the driver's libraries, with the calls as NVIDIA's nvml.h documents them.
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "worker/device/backend.hpp"

namespace {

struct Process {
  unsigned pid;
  unsigned long long memory_bytes = 0;
  unsigned gpu_instance = 0, compute_instance = 0;
};

struct Use {
  unsigned pid;
  unsigned long long time_us = 0;
  unsigned sm_percent, memory_percent = 0, encoder_percent = 0, decoder_percent = 0;
};

struct Machine {
  std::string name = "NVIDIA A100-SXM4-40GB";
  bool integrated = false;
  unsigned long long clock_events = 0;
  std::vector<Process> computing{{10}};
  std::vector<Process> drawing{};
  std::vector<Use> uses{};
} machine;

constexpr int kInvalid = 2, kNotFound = 6, kInsufficientSize = 7;
const std::string kUuid = "00010203-0405-0607-0809-0a0b0c0d0e0f";
char card, instance;  // their addresses are the handles

bool is_mig() { return machine.name.ends_with("5gb"); }

template <class T>
int give(const std::vector<T>& all, unsigned* count, T* list) {
  const bool fits = *count >= all.size();
  if (fits) std::copy(all.begin(), all.end(), list);
  *count = all.size();
  return fits ? 0 : kInsufficientSize;
}

}  // namespace

extern "C" {
void* __real_dlopen(const char* name, int flags);
void* __wrap_dlopen(const char*, int flags) { return __real_dlopen(nullptr, flags); }

cudaError_t __wrap_cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}
cudaError_t __wrap_cudaDriverGetVersion(int* version) {
  *version = 13000;
  return cudaSuccess;
}
cudaError_t __wrap_cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  machine.name.copy(properties->name, sizeof properties->name - 1);
  for (int i = 0; i < 16; ++i) properties->uuid.bytes[i] = static_cast<char>(i);
  properties->integrated = machine.integrated ? 1 : 0;
  properties->memoryBusWidth = 256;
  return cudaSuccess;
}
cudaError_t __wrap_cudaGetDeviceProperties_v2(cudaDeviceProp* properties, int index) {
  return __wrap_cudaGetDeviceProperties(properties, index);
}
cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int) {
  *value = which == cudaDevAttrMemoryClockRate ? 1'000'000 : 0;
  return cudaSuccess;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  *device = is_mig() ? &instance : &card;
  return uuid == (is_mig() ? "MIG-" : "GPU-") + kUuid ? 0 : kNotFound;
}
int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(void* mig, void** device) {
  *device = &card;
  return mig == &instance ? 0 : kInvalid;
}
int nvmlDeviceGetCurrentClocksEventReasons(void* device, unsigned long long* reasons) {
  if (device != &card) return kInvalid;
  *reasons = machine.clock_events;
  return 0;
}
int nvmlDeviceGetComputeRunningProcesses_v3(void* device, unsigned* count, Process* list) {
  if (is_mig() && device == &card) return kInvalid;  // the card's list is for root
  return give(machine.computing, count, list);
}
int nvmlDeviceGetGraphicsRunningProcesses_v3(void*, unsigned* count, Process* list) {
  return give(machine.drawing, count, list);
}
int nvmlDeviceGetProcessUtilization(void*, Use* list, unsigned* count, unsigned long long since) {
  std::vector<Use> newer = machine.uses;
  std::erase_if(newer, [&](const Use& use) { return use.time_us <= since; });
  return newer.empty() ? kNotFound : give(newer, count, list);
}
}

namespace harness::worker {
namespace {

class FakeDriver : public testing::Test {
 protected:
  FakeDriver() { machine = {}; }

  static Device gpu() { return survey_gpus().gpus.at(0); }
  static Reading reading() { return read_gpu(gpu().uuid); }
};

TEST_F(FakeDriver, AnIntegratedGpuHasNoKnownPeakBandwidth) {
  EXPECT_EQ(gpu().peak_bytes_per_s, 64e9);
  machine.integrated = true;
  EXPECT_EQ(gpu().peak_bytes_per_s, 0);
}

TEST_F(FakeDriver, ThrottlingIsReadWithoutTheDeprecatedCall) {
  EXPECT_EQ(gpu().uuid, "GPU-" + kUuid);
  machine.clock_events = 0x01 | 0x04 | 0x20;  // the first only says that the GPU is idle
  EXPECT_THAT(reading().throttled, testing::ElementsAre("power cap", "heat"));
}

TEST_F(FakeDriver, AMigInstanceHasItsOwnProcessesAndItsCardsClocks) {
  machine.name += " MIG 1g.5gb";
  machine.clock_events = 0x04;
  EXPECT_EQ(gpu().uuid, "MIG-" + kUuid);
  EXPECT_EQ(reading().processes, 1);
  EXPECT_THAT(reading().throttled, testing::ElementsAre("power cap"));
}

TEST_F(FakeDriver, ADesktopCountsOnlyWhileItIsBusy) {
  constexpr unsigned long long kNow = -1;
  machine.drawing = {{20}, {21}};
  EXPECT_EQ(reading().processes, 1);
  machine.uses = {{10, kNow, 90}, {20, kNow, 1}, {21, 1, 80}};  // ours, an idle one, an old sample
  EXPECT_EQ(reading().processes, 1);
  machine.uses.push_back({21, kNow, 40});
  EXPECT_EQ(reading().processes, 2);
  machine.computing.push_back({21});  // one that both draws and computes is still one
  EXPECT_EQ(reading().processes, 2);
}

}  // namespace
}  // namespace harness::worker
