// The library that the driver loads into a command, through CUDA_INJECTION64_PATH. It turns
// CUPTI's callbacks and records into entries of a Ledger.
#include <cupti.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "base/variables.hpp"
#include "cuda/trace/launches.hpp"
#include "cuda/trace/libraries.hpp"
#include "cuda/trace/loaded.hpp"
#include "cuda/trace/records.hpp"
#include "helpers/inject/abrupt_end.hpp"
#include "helpers/inject/ledger.hpp"
#include "helpers/inject/roles.hpp"

#define CUPTI(function, ...) HARNESS_CALL_IN(state->cupti, function, __VA_ARGS__)
#define DRIVER(function, ...) HARNESS_CALL_IN(state->driver, function, __VA_ARGS__)

namespace harness::inject {
namespace {

constexpr std::size_t kBufferBytes = 1 << 20;
constexpr CUpti_CallbackId kCallbackIds = 2048;

struct State {
  void* cupti = dlopen(variable(kCuptiVariable).c_str(), RTLD_LAZY);
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  pid_t pid = getpid();
  CUpti_SubscriberHandle subscriber = nullptr;
  bool attached = false;
  std::array<std::array<Role, kCallbackIds>, 2> roles{};  // of the driver, then the runtime
  std::atomic<int> captures = 0;                          // in progress
  std::atomic<bool> profiling = false;      // between cudaProfilerStart and cudaProfilerStop
  std::atomic<bool> knows_runtime = false;  // CUPTI announced a launch by the program's runtime
  bool all_cubins = is_set(kCubinsVariable);
  std::once_flag finished;

  std::mutex launches_mutex;  // held across driver calls, which may hand a buffer back
  Launches launches;
  std::mutex mutex;  // over what follows
  Ledger ledger{variable(kFolderVariable)};
  std::set<CUcontext> contexts;
  std::map<const void*, std::uint32_t>
      cubins;  // of the modules and functions that the program loaded itself
};

// Never destroyed, since CUPTI's threads outlive the process's statics.
State* state = nullptr;
// The runtime's calls pass through the driver's, and the program sees only the outermost.
thread_local int depth = 0;

// What the thread's current calls have to do with loading code.
struct Loading {
  std::uint64_t began_ns = 0;  // the outermost call
  bool happened = false;
  bool by_program = false;  // inside cuModuleLoad or cuModuleGetFunction
  std::uint32_t cubin = 0;  // that was loaded there
};
thread_local Loading loading;

// On the clock of CUPTI's records.
std::uint64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

Role& role_at(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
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
    if (const auto change = memory_change_in(*record)) {
      const std::lock_guard lock(state->mutex);
      state->ledger.add(*change);
    }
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

void set_origin(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call) {
  Origin origin{current_range(), is_in_chosen_range(), state->profiling};
  const std::lock_guard lock(state->mutex);
  if (!state->cubins.empty() && Launches::can_read(domain, id)) {
    const auto known = state->cubins.find(Launches::function_of(domain, id, call));
    if (known != state->cubins.end()) origin.cubin = known->second;
  }
  state->ledger.set_origin(call.correlationId, origin);
}

void on_entry(Role role, CUpti_CallbackDomain domain, CUpti_CallbackId id,
              const CUpti_CallbackData& call) {
  if (role == Role::launch || role == Role::launch_graph || role == Role::copy)
    set_origin(domain, id, call);
  if (role == Role::launch && domain == CUPTI_CB_DOMAIN_RUNTIME_API) state->knows_runtime = true;
  if (role == Role::start_profiler || role == Role::stop_profiler)
    state->profiling = role == Role::start_profiler;
  if (role == Role::load_module || role == Role::get_function) loading.by_program = true;
  if (role == Role::end_context) drain(0);
  if (role == Role::hide_work)
    miss("CUPTI may not trace the kernels in a graph's conditional nodes");
  if (role != Role::copy && role != Role::name_error) return;
  const std::lock_guard lock(state->mutex);
  role == Role::copy ? state->ledger.begin() : state->ledger.ask(gettid());
}

// Follows a cubin to its module, and the module to its functions, so that kernels of one name in
// different modules stay apart. A lazy driver loads the cubin only when a function is asked for.
void on_loaded(Role role, const CUpti_CallbackData& call, int code) {
  loading.happened = true;
  loading.by_program = false;
  const std::uint32_t cubin = std::exchange(loading.cubin, 0);
  if (code != 0 || role == Role::load_code) return;
  const std::lock_guard lock(state->mutex);
  if (role == Role::load_module) {
    state->cubins[*static_cast<const cuModuleLoad_params*>(call.functionParams)->module] = cubin;
    return;
  }
  const auto& asked = *static_cast<const cuModuleGetFunction_params*>(call.functionParams);
  if (cubin != 0) state->cubins[asked.hmod] = cubin;
  state->cubins[*asked.hfunc] = state->cubins[asked.hmod];
}

void on_return(Role role, CUpti_CallbackDomain domain, CUpti_CallbackId id,
               const CUpti_CallbackData& call) {
  if (role == Role::name_error) return;  // the runtime's return a string
  const int code = *static_cast<const int*>(call.functionReturnValue);
  if (role == Role::load_module || role == Role::get_function || role == Role::load_code)
    return on_loaded(role, call, code);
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
  asked ? state->ledger.ask(gettid()) : state->ledger.launched(role == Role::launch_graph);
}

void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  const std::lock_guard lock(state->mutex);
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
    state->contexts.insert(resource.context);
    loading.began_ns = now_ns();
  }
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    state->contexts.erase(resource.context);
    if (state->contexts.empty()) state->ledger.add(MemoryChange{now_ns()});
  }
  if (id != CUPTI_CBID_RESOURCE_MODULE_LOADED) return;
  loading.happened = depth > 0;
  const auto& loaded = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
  if (loaded.pCubin == nullptr || (!state->all_cubins && !loading.by_program)) return;
  const std::uint32_t cubin = state->ledger.add_cubin({loaded.pCubin, loaded.cubinSize});
  if (loading.by_program) loading.cubin = cubin;
}

void on_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    return on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
  }
  if ((domain != CUPTI_CB_DOMAIN_DRIVER_API && domain != CUPTI_CB_DOMAIN_RUNTIME_API) ||
      id >= kCallbackIds)
    return;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  const Role role = role_at(domain, id);
  if (role == Role::none) return;
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (depth == 0) loading = {now_ns()};
    on_entry(role, domain, id, call);
    ++depth;
  } else {
    depth = std::max(depth - 1, 0);  // the call that started CUDA was entered unseen
    on_return(role, domain, id, call);
    if (depth > 0 || !std::exchange(loading.happened, false)) return;
    const std::lock_guard lock(state->mutex);
    state->ledger.loaded_code(loading.began_ns, now_ns());
  }
}

void watch_calls(CUpti_CallbackDomain domain) {
  for (CUpti_CallbackId id = 1; id < kCallbackIds; ++id) {
    const char* name = nullptr;
    if (CUPTI(cuptiGetCallbackName, domain, id, &name) != CUPTI_SUCCESS || name == nullptr)
      continue;
    role_at(domain, id) = role_of(name);
    if (role_at(domain, id) != Role::none)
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
  for (const auto kind :
       {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_JIT}) {
    if (status == CUPTI_SUCCESS) status = CUPTI(cuptiActivityEnable, kind);
  }
  if (status != CUPTI_SUCCESS)
    return fmt::format("CUPTI failed with error {}", static_cast<int>(status));
  CUPTI(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_MEMORY2);  // the times do not need it
  watch_calls(CUPTI_CB_DOMAIN_DRIVER_API);
  watch_calls(CUPTI_CB_DOMAIN_RUNTIME_API);
  for (const auto id :
       {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_LOADED}) {
    CUPTI(cuptiEnableCallback, 1, state->subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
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

// CUDA 13's runtime launches through functions that an earlier CUPTI does not announce. A launch
// that the runtime refuses never reaches the driver, so its error would pass unseen.
bool may_miss_launch_errors() {
  std::uint32_t cupti = 0;
  int driver = 0;
  CUPTI(cuptiGetVersion, &cupti);
  DRIVER(cuDriverGetVersion, &driver);
  return cupti < 130'000 && driver >= 13'000 && !state->knows_runtime;
}

void write_outcome() {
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
  if (state->attached && may_miss_launch_errors()) {
    outcome.notes.push_back(
        {"old_cupti",
         "CUPTI is from CUDA 12, and cannot see a launch fail in a program built with CUDA 13",
         {}});
  }
  const std::scoped_lock both(state->launches_mutex, state->mutex);
  if (is_set("CUDA_CACHE_DISABLE") &&
      std::ranges::count(outcome.libraries, "libnvidia-ptxjitcompiler.so", &Library::name) > 0)
    state->ledger.jit_was_unrecorded();
  state->ledger.add(MemoryChange{now_ns()});
  state->ledger.finish(std::move(outcome), state->launches.local_bytes);
}

void finish() {
  // A fork can have used no CUDA.
  if (getpid() == state->pid) std::call_once(state->finished, write_outcome);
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
  if (state->attached) before_abrupt_end(finish);
  return 1;
}

}  // namespace harness::inject
