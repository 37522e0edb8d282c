#include "result/conditions.hpp"

#include <algorithm>
#include <set>

#include "base/hash.hpp"
#include "result/privacy.hpp"

namespace harness {
namespace {

const std::set<std::string_view> kSettings{
    "CUBLASLT_HEURISTICS_CACHE_CAPACITY",
    "CUBLASLT_LOG_LEVEL",
    "CUBLASLT_LOG_MASK",
    "CUBLAS_EMULATE_DOUBLE_PRECISION",
    "CUBLAS_EMULATE_SINGLE_PRECISION",
    "CUBLAS_EMULATION_STRATEGY",
    "CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT",
    "CUBLAS_LOGINFO_DBG",
    "CUBLAS_WORKSPACE_CONFIG",
    "CUDA_AUTO_BOOST",
    "CUDA_BINARY_LOADER_THREAD_COUNT",
    "CUDA_CACHE_DISABLE",
    "CUDA_CACHE_MAXSIZE",
    "CUDA_DEVICE_DEFAULT_PERSISTING_L2_CACHE_PERCENTAGE_LIMIT",
    "CUDA_DEVICE_MAX_CONNECTIONS",
    "CUDA_DEVICE_MAX_COPY_CONNECTIONS",
    "CUDA_DEVICE_WAITS_ON_EXCEPTION",
    "CUDA_DISABLE_JIT",
    "CUDA_DISABLE_PERF_BOOST",
    "CUDA_DISABLE_PTX_JIT",
    "CUDA_ENABLE_COREDUMP_ON_EXCEPTION",
    "CUDA_FORCE_JIT",
    "CUDA_FORCE_PRELOAD_LIBRARIES",
    "CUDA_FORCE_PTX_JIT",
    "CUDA_GRAPHS_USE_NODE_PRIORITY",
    "CUDA_LAUNCH_BLOCKING",
    "CUDA_MANAGED_FORCE_DEVICE_ALLOC",
    "CUDA_MODULE_DATA_LOADING",
    "CUDA_MODULE_LOADING",
    "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
    "CUDA_MPS_CLIENT_PRIORITY",
    "CUDA_MPS_PINNED_DEVICE_MEM_LIMIT",
    "CUDA_SCALE_LAUNCH_QUEUES",
    "NVIDIA_TF32_OVERRIDE",
};

// A scheduler gives each task its own.
const std::set<std::string_view> kPlaces{"CUDA_CACHE_PATH", "CUDA_DEVICE_ORDER",
                                         "CUDA_MPS_LOG_DIRECTORY", "CUDA_MPS_PIPE_DIRECTORY",
                                         "CUDA_VISIBLE_DEVICES"};

constexpr std::string_view kMark = "hidden:";
constexpr std::size_t kMarkDigits = 4;

}  // namespace

bool affects_cuda(std::string_view name) {
  return kSettings.contains(name) || kPlaces.contains(name);
}

Variables recorded(const Variables& variables) {
  Variables kept;
  for (const auto& [name, value] : variables) {
    if (!affects_cuda(name) && !name.starts_with("CUDA_")) continue;
    const bool marked = value.starts_with(kMark) && value.size() == kMark.size() + kMarkDigits;
    kept[name] = affects_cuda(name) || marked
                     ? anonymous(value)
                     : std::string(kMark) + hash_of(anonymous(value)).substr(0, kMarkDigits);
  }
  return kept;
}

bool is_platform(const Library& library) {
  constexpr std::array kPrefixes{"libc.",      "libm.",           "libstdc++.",  "libgcc_s.",
                                 "libdl.",     "librt.",          "libpthread.", "libcuda.",
                                 "libnvidia-", "libcudadebugger."};
  return std::ranges::any_of(kPrefixes,
                             [&](const char* prefix) { return library.name.starts_with(prefix); });
}

std::optional<std::string> changed_variable(const Variables& was, const Variables& is) {
  const Variables before = recorded(was);
  const Variables after = recorded(is);
  Variables changed;
  std::set_symmetric_difference(before.begin(), before.end(), after.begin(), after.end(),
                                std::inserter(changed, changed.end()));
  for (const auto& entry : changed) {
    if (!kPlaces.contains(entry.first)) return "the variable " + entry.first;
  }
  return std::nullopt;
}

std::optional<std::string> changed_library(const std::vector<Library>& was,
                                           const std::vector<Library>& is) {
  std::set<std::string> shared;
  for (const Library& library : is) {
    if (std::count(was.begin(), was.end(), library) > 0) shared.insert(library.name);
  }
  for (const Library& library : is) {
    const auto namesake = [&](const Library& each) { return each.name == library.name; };
    if (!shared.contains(library.name) && std::ranges::any_of(was, namesake)) {
      return "the library " + library.name;
    }
  }
  return std::nullopt;
}

bool add_libraries(std::vector<Library>& libraries, const std::vector<Library>& more) {
  std::set<Library> all(libraries.begin(), libraries.end());
  const std::size_t known = all.size();
  all.insert(more.begin(), more.end());
  libraries.assign(all.begin(), all.end());
  return all.size() > known;
}

}  // namespace harness
