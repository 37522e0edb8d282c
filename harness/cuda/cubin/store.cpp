#include "cuda/cubin/store.hpp"

#include <fstream>
#include <map>
#include <mutex>
#include <sstream>

#include "base/disk.hpp"
#include "base/hash.hpp"
#include "base/places.hpp"

namespace harness {

void trim_code(const std::filesystem::path& folder, std::uintmax_t limit_bytes) {
  std::error_code gone;  // another process may be trimming too
  std::multimap<std::filesystem::file_time_type, std::filesystem::path, std::greater<>>
      latest_first;
  for (const auto& entry : std::filesystem::directory_iterator(folder, gone)) {
    latest_first.emplace(entry.last_write_time(gone), entry.path());
  }
  std::uintmax_t total = 0;
  for (const auto& [used, path] : latest_first) {
    const std::uintmax_t bytes = file_size(path, gone);
    if (gone) continue;
    total += bytes;
    if (total > limit_bytes) remove(path, gone);
  }
}

// A file is a line with the architecture and the size of the constants. The instructions and the
// constants follow it.
void store_code(const std::string& hash, const StoredCode& code) {
  try {
    const std::filesystem::path path = place_in_cache("code") / hash;
    if (exists(path)) return last_write_time(path, std::filesystem::file_time_type::clock::now());
    if (create_directories(path.parent_path()))
      permissions(path.parent_path(), std::filesystem::perms::owner_all);
    static std::once_flag trimmed;
    std::call_once(trimmed, trim_code, path.parent_path(), kStoreLimitBytes);
    // Not through `write_file`, which waits for the disk. The hash shows a file that is not whole.
    std::ofstream(path, std::ios::binary)
        << code.architecture << ' ' << code.constants.size() << '\n'
        << code.text << code.constants;
  } catch (const std::runtime_error&) {
    return;
  }
}

std::optional<StoredCode> stored_code(const std::string& hash) {
  constexpr std::size_t kLimitBytes = std::size_t{256} << 20;
  if (hash.empty() || hash.find_first_not_of("0123456789abcdef") != std::string::npos) return {};
  try {
    const std::filesystem::path path = place_in_cache("code") / hash;
    const std::string file = read_file(path, kLimitBytes, "kernel");
    const std::string body = file.substr(file.find('\n') + 1);
    int architecture = 0;
    std::size_t constants = 0;
    std::istringstream(file.substr(0, file.find('\n'))) >> architecture >> constants;
    if (hash_of(body) == hash && constants <= body.size()) {
      const std::size_t end = body.size() - constants;
      return StoredCode{architecture, body.substr(0, end), body.substr(end)};
    }
    remove(path);  // so that the next run stores it again
  } catch (const std::runtime_error&) {
    return {};
  }
  return {};
}

}  // namespace harness
