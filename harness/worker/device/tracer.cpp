#include "worker/device/tracer.hpp"

#include <cupti.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <set>
#include <span>
#include <utility>

#include "base/text.hpp"
#include "base/variables.hpp"
#include "cuda/cubin/modules.hpp"
#include "cuda/trace/launches.hpp"
#include "cuda/trace/loaded.hpp"
#include "cuda/trace/records.hpp"

// Calls a CUPTI function through the library that `attach` loaded.
#define CUPTI(function, ...) HARNESS_CALL_IN(library, function, __VA_ARGS__)

namespace harness::worker::tracer {
namespace {

constexpr std::size_t kBufferBytes = 1 << 18;

// Each Detail takes a longer prefix.
constexpr std::array kKinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                            CUPTI_ACTIVITY_KIND_MEMCPY,
                            CUPTI_ACTIVITY_KIND_MEMSET,
                            CUPTI_ACTIVITY_KIND_JIT,
                            CUPTI_ACTIVITY_KIND_MEMORY2,
                            CUPTI_ACTIVITY_KIND_RUNTIME,
                            CUPTI_ACTIVITY_KIND_DRIVER};
constexpr std::array<std::size_t, 3> kKindCounts{3, 5, 7};

// CUPTI's callbacks are global, and come from its own threads.
void* library = nullptr;
CUpti_SubscriberHandle subscriber = nullptr;
Detail detail_now = Detail::device;
std::mutex mutex;
Trace collected;
std::mutex launches_mutex;  // held across driver calls, which may hand a buffer back
Launches launches;
LoadedModules modules;
std::set<std::string_view> symbols;  // of the kernels that were traced in detail

std::string_view api_name(const CUpti_ActivityAPI& call) {
  const char* name = "";
  CUPTI(cuptiGetCallbackName,
        call.kind == CUPTI_ACTIVITY_KIND_RUNTIME ? CUPTI_CB_DOMAIN_RUNTIME_API
                                                 : CUPTI_CB_DOMAIN_DRIVER_API,
        call.cbid, &name);
  const std::string_view versioned = name;
  return versioned.substr(0, versioned.rfind("_v"));
}

void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(kBufferBytes));
  *size = *buffer == nullptr ? 0 : kBufferBytes;
  *max_records = 0;
}

void take_buffer(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t used) {
  const std::lock_guard lock(mutex);
  for (CUpti_Activity* record = nullptr;
       CUPTI(cuptiActivityGetNextRecord, buffer, used, &record) == CUPTI_SUCCESS;) {
    decode_record(*record, api_name, collected);
  }
  std::free(buffer);
}

void on_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* call) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    const auto& module = *static_cast<const CUpti_ModuleResourceData*>(
        static_cast<const CUpti_ResourceData*>(call)->resourceDescriptor);
    if (module.pCubin != nullptr) modules.add({module.pCubin, module.cubinSize});
    return;
  }
  const std::lock_guard lock(launches_mutex);
  launches.see(domain, id, *static_cast<const CUpti_CallbackData*>(call));
}

void switch_tracing(bool on) {
  for (const CUpti_ActivityKind kind :
       std::span(kKinds).first(kKindCounts[static_cast<std::size_t>(detail_now)])) {
    on ? CUPTI(cuptiActivityEnable, kind) : CUPTI(cuptiActivityDisable, kind);
  }
  if (detail_now == Detail::device) return;
  for (const auto& callback : kLaunchCallbacks) {
    CUPTI(cuptiEnableCallback, on, subscriber, callback.first, callback.second);
  }
}

// Where the system has no such counters, the profile simply shows none.
void count_unified_memory() {
  std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> counters;
  for (const auto kind : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT}) {
    counters.push_back(
        {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_SINGLE_DEVICE, kind, 0, 1});
  }
  if (CUPTI(cuptiActivityConfigureUnifiedMemoryCounter, counters.data(), counters.size()) ==
      CUPTI_SUCCESS) {
    CUPTI(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  }
}

void* open_library() {
  const std::string usual = fmt::format("libcupti.so.{}", CUDART_VERSION / 1000);
  return dlopen((is_set(kCuptiVariable) ? variable(kCuptiVariable) : usual).c_str(), RTLD_LAZY);
}

}  // namespace

std::string library_path() {
  void* found = is_set("HARNESS_NO_CUPTI") ? nullptr : open_library();
  const link_map* map = nullptr;
  if (found == nullptr || dlinfo(found, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) return {};
  std::error_code nameless;
  return std::filesystem::canonical(map->l_name, nameless);
}

std::string attach(bool unified_memory) {
  if (is_set("HARNESS_NO_CUPTI")) return "HARNESS_NO_CUPTI is set";
  library = open_library();
  if (library == nullptr) return dlerror();
  CUptiResult status = CUPTI(cuptiSubscribe, &subscriber, on_callback, nullptr);
  if (status == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw Failure{Fault::other_tool, "another profiler or checker holds CUPTI in the worker"};
  }
  if (status == CUPTI_SUCCESS) {
    status = CUPTI(cuptiActivityRegisterCallbacks, lend_buffer, take_buffer);
  }
  if (status != CUPTI_SUCCESS) {
    const char* name = "an unknown error";
    CUPTI(cuptiGetResultString, status, &name);
    return fmt::format("CUPTI failed with {}", name);
  }
  CUPTI(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
        CUPTI_CBID_RESOURCE_MODULE_LOADED);
  if (unified_memory) count_unified_memory();
  return {};
}

void start(Detail detail) {
  // Unified-memory counters cannot be turned off, so what they saw in between is dropped here.
  if (detail == Detail::profile) CUPTI(cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  {
    const std::scoped_lock lock(mutex, launches_mutex);
    collected = {};
    launches.refused.reset();
  }
  detail_now = detail;
  switch_tracing(true);
}

Trace stop() {
  CUPTI(cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  switch_tracing(false);
  std::size_t dropped = 0;
  CUPTI(cuptiActivityGetNumDroppedRecords, nullptr, 0, &dropped);
  const std::scoped_lock lock(mutex, launches_mutex);
  Trace trace = std::exchange(collected, {});
  if (dropped > 0) trace.complete = false;
  for (Span& span : trace.spans) {
    const auto known = launches.local_bytes.find(span.name);
    if (known != launches.local_bytes.end()) span.local_bytes = known->second;
    if (detail_now != Detail::device && span.kind == Span::Kind::kernel) symbols.insert(span.name);
  }
  std::stable_sort(trace.spans.begin(), trace.spans.end(),
                   [](const Span& a, const Span& b) { return a.start_ns < b.start_ns; });
  return trace;
}

void add_code(std::vector<Kernel>& kernels) {
  static std::map<std::string, std::string_view> by_name;
  for (const std::string_view symbol : std::exchange(symbols, {})) {
    by_name[demangled(std::string(symbol))] = symbol;
  }
  for (Kernel& kernel : kernels) modules.describe(by_name[kernel.name], kernel);
}

std::uint64_t now_ns() {
  std::uint64_t now = 0;
  CUPTI(cuptiGetTimestamp, &now);
  return now;
}

std::optional<RefusedLaunch> refused_launch() {
  const std::lock_guard lock(launches_mutex);
  return launches.refused;
}

}  // namespace harness::worker::tracer
