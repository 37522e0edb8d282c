// Calls NVML where the machine has it.
#pragma once

#include <dlfcn.h>

namespace harness::worker {

// Some toolkits have no nvml.h. Gives the function's status, which is 0 for success.
template <class... Arguments>
int nvml_status(const char* name, Arguments... arguments) {
  constexpr int kFunctionNotFound = 13;
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) return kFunctionNotFound;
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

template <class... Arguments>
bool nvml(const char* name, Arguments... arguments) {
  return nvml_status(name, arguments...) == 0;
}

}  // namespace harness::worker
