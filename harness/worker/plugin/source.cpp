#include "worker/plugin/source.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <sstream>
#include <vector>

#include "base/text.hpp"
#include "worker/plugin/symbols.hpp"

namespace harness::worker {

SourceLine source_of(const harness_plugin& plugin, const std::string& offsets) {
  Dl_info library{};
  dladdr(reinterpret_cast<const void*>(plugin.setup), &library);
  std::vector<std::uintptr_t> addresses;
  std::istringstream list(offsets);
  for (std::uintptr_t offset = 0; list >> std::hex >> offset;) {
    addresses.push_back(reinterpret_cast<std::uintptr_t>(library.dli_fbase) + offset);
  }
  for (const auto& [function, file, line] : symbols_at(addresses)) {
    if (file.empty() || file.contains("/include/")) continue;
    return {demangled(std::string(function)), std::filesystem::path(file).filename(), line};
  }
  return {};
}

}  // namespace harness::worker
