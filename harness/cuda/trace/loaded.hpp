// Calls into CUPTI and the driver, which are loaded at run time.
#pragma once

#include <dlfcn.h>

// `library` is a handle from dlopen, and is the same at each call from one place.
#define HARNESS_CALL_IN(library, function, ...)                                                    \
  [&] {                                                                                            \
    static const auto loaded = reinterpret_cast<decltype(&(function))>(dlsym(library, #function)); \
    return loaded(__VA_ARGS__);                                                                    \
  }()
