// The library that the driver loads into a command, through CUDA_INJECTION64_PATH. It turns
// CUPTI's callbacks and records into entries of a Ledger.
#include <cupti.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>

#include "base/variables.hpp"
#include "cuda/trace/launches.hpp"
#include "cuda/trace/libraries.hpp"
#include "cuda/trace/loaded.hpp"
#include "cuda/trace/records.hpp"
#include "helpers/inject/ledger.hpp"

#define CUPTI(function, ...) HARNESS_CALL_IN(state->cupti, function, __VA_ARGS__)
#define DRIVER(function, ...) HARNESS_CALL_IN(state->driver, function, __VA_ARGS__)

namespace harness::inject {
namespace {

constexpr std::size_t kBufferBytes = 1 << 20;
constexpr CUpti_CallbackId kCallbackIds = 2048;

// Why a function of the runtime or the driver is watched.
enum class Role : std::uint8_t {
  none,
  launch,
  launch_graph,
  find_kernel,  // the first half of `<<<>>>`
  copy,
  may_fail,
  get_error,
  name_error,
  begin_capture,
  end_capture,
  end_context,
  hide_work
};

// The first part that a name has decides. Names, since each toolkit numbers more variants.
constexpr std::pair<std::string_view, Role> kRoles[] = {
    {"LaunchHostFunc", Role::none},
    {"GraphLaunch", Role::launch_graph},
    {"GraphConditional", Role::hide_work},
    {"Graph", Role::none},
    {"Launch", Role::launch},
    {"__cudaGetKernel", Role::find_kernel},
    {"Memcpy", Role::copy},
    {"Memset", Role::copy},
    {"Synchronize", Role::may_fail},
    {"Malloc", Role::may_fail},
    {"LastError", Role::get_error},
    {"GetError", Role::name_error},
    {"BeginCapture", Role::begin_capture},
    {"EndCapture", Role::end_capture},
    {"cudaDeviceReset", Role::end_context},
    {"cuCtxDestroy", Role::end_context},
    {"PrimaryCtxRelease", Role::end_context},
    {"PrimaryCtxReset", Role::end_context},
};

struct State {
  void* cupti = dlopen(variable(kCuptiVariable).c_str(), RTLD_LAZY);
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  pid_t pid = getpid();
  CUpti_SubscriberHandle subscriber = nullptr;
  bool attached = false;
  std::array<std::array<Role, kCallbackIds>, 2> roles{};  // of the driver, then the runtime
  std::atomic<int> captures = 0;                          // in progress

  std::mutex launches_mutex;  // held across driver calls, which may hand a buffer back
  Launches launches;
  std::mutex mutex;  // over what follows
  Ledger ledger{variable(kFolderVariable)};
  std::set<CUcontext> contexts;
};

// Never destroyed, since CUPTI's threads outlive the process's statics.
State* state = nullptr;
// The runtime's calls pass through the driver's, and the program sees only the outermost.
thread_local int depth = 0;

Role& role_of(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return state->roles[domain == CUPTI_CB_DOMAIN_RUNTIME_API ? 1 : 0][id];
}

void miss(std::string why) {
  const std::lock_guard lock(state->mutex);
  state->ledger.miss(std::move(why));
}

void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(kBufferBytes));
  *size = *buffer == nullptr ? 0 : kBufferBytes;
  *max_records = 0;
}

void take_buffer(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t used) {
  Trace trace;
  for (CUpti_Activity* record = nullptr;
       CUPTI(cuptiActivityGetNextRecord, buffer, used, &record) == CUPTI_SUCCESS;) {
    decode_record(*record, [](const CUpti_ActivityAPI&) { return ""; }, trace);
  }
  std::size_t dropped = 0;
  CUPTI(cuptiActivityGetNumDroppedRecords, nullptr, 0, &dropped);
  if (dropped > 0 || !trace.complete) miss("CUPTI dropped some records, or could not time them");
  for (const Span& span : trace.spans) {
    if (span.kind == Span::Kind::api || span.kind == Span::Kind::unified_memory) continue;
    const std::lock_guard lock(state->mutex);  // briefly, as launches wait for it
    state->ledger.add(span);
  }
  std::free(buffer);
}

// Waits for the work that the program did not wait for, whose records and errors would be lost.
void drain(std::uint32_t flush) {
  std::unique_lock lock(state->mutex);
  const std::set<CUcontext> contexts = state->contexts;
  lock.unlock();
  ++depth;
  for (CUcontext context : contexts) {
    if (state->captures > 0 || DRIVER(cuCtxPushCurrent_v2, context) != CUDA_SUCCESS) continue;
    const CUresult result = DRIVER(cuCtxSynchronize, );
    DRIVER(cuCtxPopCurrent_v2, &context);
    if (result == CUDA_SUCCESS) continue;
    const std::lock_guard failing(state->mutex);
    state->ledger.fail(gettid(), {"waiting for the program's last kernels", result});
  }
  --depth;
  CUPTI(cuptiActivityFlushAll, flush);
}

RefusedLaunch with_limits(RefusedLaunch launch) {
  CUdevice device = 0;
  DRIVER(cuCtxGetDevice, &device);
  const auto limit = [&](int attribute) {
    int value = 0;
    DRIVER(cuDeviceGetAttribute, &value, static_cast<CUdevice_attribute>(attribute), device);
    return value;
  };
  for (int axis = 0; axis < 3; ++axis) {
    launch.max_grid[axis] = limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis);
    launch.max_block[axis] = limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis);
  }
  launch.max_threads = limit(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  launch.max_shared_bytes = limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  return launch;
}

void on_failure(Role role, const CUpti_CallbackData& call, int code) {
  std::string_view function = call.functionName;
  if (function.starts_with("__")) function = "cudaLaunchKernel";
  FailedCall failed{
      std::string(function.substr(0, function.rfind("_v"))), code,
      role == Role::launch || role == Role::launch_graph || role == Role::find_kernel};
  if (failed.launches) {
    const std::lock_guard lock(state->launches_mutex);
    failed.launch = std::exchange(state->launches.refused, std::nullopt);
  }
  if (failed.launch) failed.launch = with_limits(*failed.launch);
  const std::lock_guard lock(state->mutex);
  state->ledger.fail(gettid(), failed);
}

void on_entry(Role role) {
  if (role == Role::end_context) drain(0);
  if (role == Role::hide_work)
    miss("CUPTI may not trace the kernels in a graph's conditional nodes");
  if (role != Role::copy && role != Role::name_error) return;
  const std::lock_guard lock(state->mutex);
  role == Role::copy ? state->ledger.begin() : state->ledger.ask(gettid());
}

void on_return(Role role, CUpti_CallbackDomain domain, CUpti_CallbackId id,
               const CUpti_CallbackData& call) {
  if (role == Role::name_error) return;  // the runtime's return a string
  const int code = *static_cast<const int*>(call.functionReturnValue);
  const bool of_driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
  if (role == Role::launch && Launches::can_read(domain, id)) {
    const std::lock_guard lock(state->launches_mutex);
    state->launches.see(domain, id, call);
  }
  if (of_driver && role == Role::begin_capture && code == 0) ++state->captures;
  if (of_driver && role == Role::end_capture && state->captures > 0) --state->captures;
  if (code != 0 && depth == 0 && role != Role::get_error) return on_failure(role, call, code);

  // A launch that is captured runs nothing yet.
  const bool ran = of_driver && code == 0 && state->captures == 0 &&
                   (role == Role::launch || role == Role::launch_graph);
  const bool asked = role == Role::get_error && code != 0;
  if (!ran && !asked) return;
  const std::lock_guard lock(state->mutex);
  asked ? state->ledger.ask(gettid())
        : state->ledger.launched(call.correlationId, current_range(), role == Role::launch_graph);
}

void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  const std::lock_guard lock(state->mutex);
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) state->contexts.insert(resource.context);
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) state->contexts.erase(resource.context);
  if (id != CUPTI_CBID_RESOURCE_MODULE_LOADED) return;
  const auto& loaded = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
  if (loaded.pCubin != nullptr) state->ledger.add_cubin({loaded.pCubin, loaded.cubinSize});
}

void on_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    return on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
  }
  if ((domain != CUPTI_CB_DOMAIN_DRIVER_API && domain != CUPTI_CB_DOMAIN_RUNTIME_API) ||
      id >= kCallbackIds)
    return;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  const Role role = role_of(domain, id);
  if (role == Role::none) return;
  if (call.callbackSite == CUPTI_API_ENTER) {
    on_entry(role);
    ++depth;
  } else {
    depth = std::max(depth - 1, 0);  // the call that started CUDA was entered unseen
    on_return(role, domain, id, call);
  }
}

void watch_calls(CUpti_CallbackDomain domain) {
  for (CUpti_CallbackId id = 1; id < kCallbackIds; ++id) {
    const char* name = nullptr;
    if (CUPTI(cuptiGetCallbackName, domain, id, &name) != CUPTI_SUCCESS || name == nullptr)
      continue;
    const auto* found = std::ranges::find_if(kRoles, [&](const auto& entry) {
      return std::string_view(name).find(entry.first) != std::string_view::npos;
    });
    if (found == std::end(kRoles) || found->second == Role::none) continue;
    role_of(domain, id) = found->second;
    CUPTI(cuptiEnableCallback, 1, state->subscriber, domain, id);
  }
}

// Returns why it could not.
std::string attach() {
  if (state->cupti == nullptr) return "CUPTI did not load into the program";
  CUptiResult status = CUPTI(cuptiSubscribe, &state->subscriber, on_callback, nullptr);
  if (status == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
    return "the program holds CUPTI itself";
  if (status == CUPTI_SUCCESS)
    status = CUPTI(cuptiActivityRegisterCallbacks, lend_buffer, take_buffer);
  for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                          CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_JIT}) {
    if (status == CUPTI_SUCCESS) status = CUPTI(cuptiActivityEnable, kind);
  }
  if (status != CUPTI_SUCCESS)
    return fmt::format("CUPTI failed with error {}", static_cast<int>(status));
  watch_calls(CUPTI_CB_DOMAIN_DRIVER_API);
  watch_calls(CUPTI_CB_DOMAIN_RUNTIME_API);
  for (const auto id :
       {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_LOADED}) {
    const bool wanted = id != CUPTI_CBID_RESOURCE_MODULE_LOADED || is_set(kCubinsVariable);
    CUPTI(cuptiEnableCallback, wanted ? 1 : 0, state->subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  state->attached = true;
  return {};
}

// A profiler of the program's own may have shut CUPTI down, and then no count would show a gap.
bool is_still_attached() {
  std::uint32_t enabled = 0;
  return CUPTI(cuptiGetCallbackState, &enabled, state->subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
               CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel) == CUPTI_SUCCESS &&
         enabled != 0;
}

void finish() {
  if (getpid() != state->pid) return;  // a fork, which can have used no CUDA
  std::unique_lock lock(state->mutex);
  state->ledger.close();
  lock.unlock();
  if (state->attached && !is_still_attached()) miss("the program took CUPTI over");
  if (state->attached) drain(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  Outcome outcome;
  outcome.libraries = loaded_libraries({});
  // A Python program loads hundreds. These are the ones that explain a change on the GPU.
  std::erase_if(outcome.libraries, [](const Library& library) {
    return std::ranges::none_of(
        std::array{"libcu", "libnv", "libnccl", "libtorch", "libtriton"},
        [&](const char* prefix) { return library.name.starts_with(prefix); });
  });
  const std::scoped_lock both(state->launches_mutex, state->mutex);
  state->ledger.finish(std::move(outcome), state->launches.local_bytes);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name
extern "C" int InitializeInjection() {
  if (state != nullptr || !is_set(kFolderVariable)) return 1;
  state = new State;
  if (std::string why = attach(); !why.empty()) {
    miss(std::move(why));
    state->ledger.begin();
  }
  std::atexit(finish);
  return 1;
}

}  // namespace harness::inject
