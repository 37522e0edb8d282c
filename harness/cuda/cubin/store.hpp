// Kernels' machine code by its hash, in the user's cache. A result holds only the hash, and a diff
// finds the instructions here.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace harness {

struct StoredCode {
  int architecture = 0;
  std::string text;
  std::string constants{};
};

// Does nothing where the cache cannot be written.
void store_code(const std::string& hash, const StoredCode& code);

// Nothing if the code is not there, or if `hash` is no hash.
std::optional<StoredCode> stored_code(const std::string& hash);

// A process that adds to the store first brings it within this.
inline constexpr std::uintmax_t kStoreLimitBytes = std::uintmax_t{256} << 20;

// Removes the files that were used longest ago.
void trim_code(const std::filesystem::path& folder, std::uintmax_t limit_bytes);

}  // namespace harness
