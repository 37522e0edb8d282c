// fake-cuda STEP...: a program that is its own driver and CUPTI, so that the tracer runs with no
// GPU. Each step is a call's name, or one of the words in `main`.
#include <cupti.h>
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace {

// A call's id is its index. Those that the tracer knows by number are left out.
constexpr std::array<std::string_view, 8> kCalls{"",
                                                 "cuLaunchCooperativeKernel",
                                                 "cuStreamBeginCaptureToGraph",
                                                 "cuStreamEndCapture",
                                                 "cuMemcpyPeer",
                                                 "cuProfilerStart",
                                                 "cuProfilerStop",
                                                 "cudaLaunchKernelExC"};

CUpti_CallbackFunc callback = nullptr;
CUpti_BuffersCallbackRequestFunc lend = nullptr;
CUpti_BuffersCallbackCompleteFunc take = nullptr;
std::uint32_t cupti_version = 130'000;
std::set<CUpti_ActivityKind> enabled_kinds;

union Record {
  CUpti_Activity any;
  CUpti_ActivityKernel9 kernel;
  CUpti_ActivityMemcpyPtoP4 copy;
  CUpti_ActivityMemory3 memory;
};
std::vector<Record> records;
std::uint32_t correlation = 0;

CUpti_CallbackDomain domain_of(std::string_view name) {
  return name.starts_with("cuda") ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
}

void call(const std::string& name) {
  int status = 0;
  CUpti_CallbackData data{};
  data.functionName = name.c_str();
  data.functionReturnValue = &status;
  data.correlationId = ++correlation;
  for (const auto site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    data.callbackSite = site;
    callback(nullptr, domain_of(name), std::ranges::find(kCalls, name) - kCalls.begin(), &data);
  }
}

// Of the last call. It lasts 100 ns.
template <class Work>
void time_work(Work& work, CUpti_ActivityKind kind) {
  work.kind = kind;
  work.correlationId = correlation;
  work.start = std::uint64_t{1000} * correlation;
  work.end = work.start + 100;
}

Record& new_record() {
  return *static_cast<Record*>(std::memset(&records.emplace_back(), 0, sizeof(Record)));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc function, void*) {
  callback = function;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed) {
  lend = requested;
  take = completed;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  enabled_kinds.insert(kind);
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, std::uint32_t id, const char** name) {
  if (id >= kCalls.size() || domain != domain_of(kCalls[id])) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = kCalls[id].data();
  return CUPTI_SUCCESS;
}
CUptiResult cuptiEnableCallback(std::uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                CUpti_CallbackId) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetCallbackState(std::uint32_t* enabled, CUpti_SubscriberHandle,
                                  CUpti_CallbackDomain, CUpti_CallbackId) {
  *enabled = 1;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityFlushAll(std::uint32_t) {
  std::erase_if(records, [](const Record& it) { return !enabled_kinds.contains(it.any.kind); });
  std::uint8_t* buffer = nullptr;
  std::size_t bytes = 0;
  std::size_t most = 0;
  lend(&buffer, &bytes, &most);
  std::ranges::copy(records, reinterpret_cast<Record*>(buffer));
  take(nullptr, 0, buffer, bytes, records.size() * sizeof(Record));
  records.clear();
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t used,
                                       CUpti_Activity** record) {
  std::uint8_t* next =
      *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + sizeof(Record);
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}
CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, std::uint32_t, std::size_t*) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetVersion(std::uint32_t* version) {
  *version = cupti_version;
  return CUPTI_SUCCESS;
}
CUresult cuDriverGetVersion(int* version) {
  *version = 13'000;
  return CUDA_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

int main(int argc, char** argv) {
  void* tracer = dlopen(std::getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
  reinterpret_cast<int (*)()>(dlsym(tracer, "InitializeInjection"))();
  for (const std::string& step : std::vector<std::string>(argv + 1, argv + argc)) {
    if (step.starts_with("cu")) call(step);
    if (step == "old_cupti") cupti_version = 26;
    if (step == "_exit") _exit(0);
    if (step == "kernel") {
      call("cuLaunchCooperativeKernel");
      CUpti_ActivityKernel9& kernel = new_record().kernel;
      time_work(kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
      kernel.name = "work";
    }
    if (step == "peer_copy") {
      call("cuMemcpyPeer");
      time_work(new_record().copy, CUPTI_ACTIVITY_KIND_MEMCPY2);
    }
    if (step == "allocate") {
      CUpti_ActivityMemory3& memory = new_record().memory;
      memory.kind = CUPTI_ACTIVITY_KIND_MEMORY2;
      memory.memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
      memory.address = memory.timestamp = ++correlation;
      memory.bytes = 512;
    }
  }
}
