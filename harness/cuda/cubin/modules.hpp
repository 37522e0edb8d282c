// The code of the modules that a process has loaded, by kernel. It takes its own lock, since CUPTI
// announces modules on any thread.
#pragma once

#include <mutex>
#include <optional>

#include "cuda/cubin/cubin.hpp"

namespace harness {

class LoadedModules {
 public:
  // Keeps no pointer into `cubin`, and leaves the hashing until a kernel is asked for.
  void add(std::string_view cubin);

  // As `describe_code`, where the symbol is known. Of several that share it, this takes the latest
  // that has the kernel's registers.
  void describe(std::string_view symbol, Kernel& kernel);

 private:
  struct Entry {
    KernelCode code;
    std::optional<Kernel> described;
  };

  std::mutex mutex_;
  std::multimap<std::string, Entry, std::less<>> entries_;
};

}  // namespace harness
