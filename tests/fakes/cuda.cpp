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
#include <deque>
#include <fstream>
#include <functional>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#endif

namespace {

// A call's id is its index, but for cuLaunchKernel, which the tracer knows by its real number.
constexpr std::array<std::string_view, 10> kCalls{"",
                                                  "cuLaunchCooperativeKernel",
                                                  "cuStreamBeginCaptureToGraph",
                                                  "cuStreamEndCapture",
                                                  "cuMemcpyPeer",
                                                  "cuProfilerStart",
                                                  "cuProfilerStop",
                                                  "cudaLaunchKernelExC",
                                                  "cuModuleLoadData",
                                                  "cuModuleGetFunction"};
constexpr CUpti_CallbackId kLaunchKernel = CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel;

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

// `body` runs between the call's entry and its exit.
void call(
    const std::string& name, const void* arguments = nullptr,
    const std::function<void()>& body = [] {}) {
  const CUpti_CallbackId id =
      name == "cuLaunchKernel" ? kLaunchKernel : std::ranges::find(kCalls, name) - kCalls.begin();
  int status = 0;
  CUpti_CallbackData data{};
  data.functionName = name.c_str();
  data.functionParams = arguments;
  data.functionReturnValue = &status;
  data.correlationId = ++correlation;
  data.callbackSite = CUPTI_API_ENTER;
  callback(nullptr, domain_of(name), id, &data);
  body();
  data.callbackSite = CUPTI_API_EXIT;
  callback(nullptr, domain_of(name), id, &data);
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

void record_kernel() {
  CUpti_ActivityKernel9& kernel = new_record().kernel;
  time_work(kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  kernel.name = "work";
}

// As Triton does: loads a cubin as a module, and launches its kernel.
void launch_from(const std::string& path) {
  std::ostringstream file;
  file << std::ifstream(path).rdbuf();
  const std::string image = file.str();
  static std::deque<char> handles;
  auto* module = reinterpret_cast<CUmodule>(&handles.emplace_back());
  auto* function = reinterpret_cast<CUfunction>(&handles.emplace_back());
  const cuModuleLoadData_params load{&module, image.data()};
  call("cuModuleLoadData", &load, [&] {
    CUpti_ModuleResourceData loaded{0, image.size(), image.data()};
    CUpti_ResourceData resource{};
    resource.resourceDescriptor = &loaded;
    callback(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &resource);
  });
  const cuModuleGetFunction_params get{&function, module, "work"};
  call("cuModuleGetFunction", &get);
  cuLaunchKernel_params launch{};
  launch.f = function;
  call("cuLaunchKernel", &launch, record_kernel);
}

void use_nvtx([[maybe_unused]] const std::string& step) {
#if __has_include(<nvtx3/nvToolsExt.h>)
  static nvtxRangeId_t started = 0;
  if (step.starts_with("push=")) nvtxRangePushA(step.substr(5).c_str());
  if (step == "pop") nvtxRangePop();
  if (step.starts_with("start=")) started = nvtxRangeStartA(step.substr(6).c_str());
  if (step == "end") nvtxRangeEnd(started);
#endif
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
  if (id == kLaunchKernel && domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    *name = "cuLaunchKernel";
    return CUPTI_SUCCESS;
  }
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
CUresult cuFuncGetAttribute(int*, CUfunction_attribute, CUfunction) { return CUDA_SUCCESS; }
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
    if (step == "kernel") call("cuLaunchCooperativeKernel", nullptr, record_kernel);
    if (step.ends_with(".cubin")) launch_from(step);
    use_nvtx(step);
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
