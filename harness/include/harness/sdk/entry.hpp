// Builds the C table behind HARNESS_PLUGIN, and keeps exceptions on the plugin's side of it.
#pragma once

#include <harness/sdk/context.hpp>
#include <harness/sdk/param.hpp>
#include <harness/sdk/workload.hpp>

#if defined(__CUDACC__) && __has_include(<thrust/version.h>)
#include <thrust/version.h>
#endif
#if __has_include(<curand.h>)
#include <curand.h>
#endif

#include <cstdio>
#include <cstring>
#include <exception>

namespace harness::detail {

// A live workload. Each plugin has its own CUDA runtime, so only code on this side of the table
// can see that a launch failed.
struct Instance {
  const harness_host* host;
  Workload workload{};

  cudaStream_t stream() const { return static_cast<cudaStream_t>(host->stream); }

  template <class Step>
  std::int32_t guarded(Step step) const noexcept {
    try {
      step();
      if (host->on_gpu != 0) require(cudaGetLastError(), "a kernel launch or CUDA call");
      return 0;
    } catch (...) {
      report_exception();
      return 1;
    }
  }

  __attribute__((cold)) void report_exception() const {
    try {
      throw;
    } catch (const Refused&) {
      return;
    } catch (const Skip& skip) {
      host->report(host->self, HARNESS_REPORT_SKIP, skip.reason.c_str());
    } catch (const std::exception& error) {
      host->report(host->self, HARNESS_REPORT_ERROR, error.what());
    } catch (...) {
      host->report(host->self, HARNESS_REPORT_ERROR, "an exception that is no std::exception");
    }
  }

  static std::int32_t gpu(void* self) {
    const Instance& it = *static_cast<Instance*>(self);
    return it.guarded([&] { it.workload.gpu(it.stream()); });
  }
  static std::int32_t cpu(void* self) {
    const Instance& it = *static_cast<Instance*>(self);
    return it.guarded([&] { it.workload.cpu(); });
  }
  static std::int32_t reset(void* self) {
    const Instance& it = *static_cast<Instance*>(self);
    return it.guarded([&] { it.workload.reset(it.stream()); });
  }
  static std::int32_t check(void* self) {
    const Instance& it = *static_cast<Instance*>(self);
    Check check(it.host);
    return it.guarded([&] { it.workload.check(check); });
  }
  static void destroy(void* self) { delete static_cast<Instance*>(self); }

  harness_workload table() {
    return {this,
            workload.bytes.value,
            workload.items.value,
            workload.flops.value,
            workload.gpu ? gpu : nullptr,
            workload.cpu ? cpu : nullptr,
            workload.reset ? reset : nullptr,
            workload.check ? check : nullptr,
            destroy};
  }
};

// The versions that are building this plugin. A template, so that each has its own text.
template <int... Parts>
const char* dotted() {
  static char text[12 * sizeof...(Parts)];
  int length = 0;
  for (const int part : {Parts...}) {
    length += std::snprintf(text + length, 12, length == 0 ? "%d" : ".%d", part);
  }
  return text;
}

__attribute__((cold)) inline harness_build this_build() {
  harness_build build{};
  build.runtime = dotted<CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10>();
  build.host_compiler = __VERSION__;
#ifdef __CUDACC_VER_MAJOR__
  build.nvcc = dotted<__CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__, __CUDACC_VER_BUILD__>();
#endif
#ifdef THRUST_VERSION
  build.thrust = dotted<THRUST_MAJOR_VERSION, THRUST_MINOR_VERSION, THRUST_SUBMINOR_VERSION>();
#endif
#ifdef CURAND_VER_MAJOR
  build.curand = dotted<CURAND_VER_MAJOR, CURAND_VER_MINOR, CURAND_VER_PATCH>();
#endif
  return build;
}

// Called once. The table points into the statics here, and each list ends with a null item.
template <class Setup, class... Params>
harness_plugin table_of(const char* name, const char* description, Setup setup,
                        const Params&... params) {
  static Setup kept = std::move(setup);
  static const harness_param declared[] = {params.abi()..., {}};
  static const char* files[sizeof...(Params) + 1];
  [[maybe_unused]] const char** file = files;
  ((params.is_file() ? void(*file++ = params.abi().name) : void()), ...);

  static harness_plugin table{HARNESS_ABI_VERSION, sizeof...(Params), name,   description, declared,
                              this_build(),        nullptr,           nullptr};
  table.setup = [](const harness_host* host, harness_workload* workload) {
    auto* instance = new Instance{host};
    Context context(host, &table);
    const std::int32_t status = instance->guarded([&] { instance->workload = kept(context); });
    // Handed over even after an error: tearing down in a spoiled CUDA context can abort.
    *workload = instance->table();
    return status;
  };
  table.extension = [](const char* wanted) -> const void* {
    return std::strcmp(wanted, HARNESS_EXT_FILES) == 0 ? static_cast<const void*>(files) : nullptr;
  };
  return table;
}

}  // namespace harness::detail
