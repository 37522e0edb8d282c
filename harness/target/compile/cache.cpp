#include "target/compile/cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <random>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/places.hpp"
#include "base/variables.hpp"
#include "config/coerce.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

constexpr std::int64_t kDefaultLimitMib = 2048;
constexpr const char* kDraft = "draft-";
constexpr const char* kSizeFile = "bytes";  // its time is the entry's last use

JobError unusable(const fs::path& folder, const std::string& why) {
  return JobError(
      "cannot use {} for compiled sources: {}; set XDG_CACHE_HOME to a folder that you can write",
      folder.string(), why);
}

Descriptor open_holds(const fs::path& folder) {
  std::error_code reported_below;
  if (create_directories(folder, reported_below)) permissions(folder, fs::perms::owner_all);
  Descriptor file(open((folder / "holds").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file) throw unusable(folder, std::strerror(errno));
  return file;
}

// An entry's name chooses one byte of the file, so a single descriptor holds any number of them.
bool lock(const Descriptor& holds, const fs::path& entry, short type, int command) {
  struct flock byte{};
  byte.l_type = type;
  byte.l_start = static_cast<off_t>(hash_bits(entry.filename().string()) >> 2);
  byte.l_len = 1;
  while (fcntl(holds.get(), command, &byte) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

std::uintmax_t bytes_in(const fs::path& folder) {
  constexpr std::uintmax_t kBlockBytes = 4096;
  std::uintmax_t bytes = 0;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    bytes += kBlockBytes + (is_regular_file(entry.symlink_status()) ? entry.file_size() : 0);
  }
  return bytes;
}

double limit_bytes() {
  const std::string text = variable("HARNESS_CACHE_MIB");
  const std::int64_t mib = text.empty() ? kDefaultLimitMib : whole_number(text).value_or(-1);
  if (mib < 0) throw JobError("HARNESS_CACHE_MIB: '{}' is not a whole number of MiB", text);
  return static_cast<double>(mib) * (1 << 20);
}

}  // namespace

BuildCache::BuildCache(fs::path folder, double limit_bytes)
    : folder_(std::move(folder)), limit_bytes_(limit_bytes), holds_(open_holds(folder_)) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_))
    names_.insert(entry.path().filename());
}

BuildCache& BuildCache::shared() {
  static BuildCache cache(place_in_cache("builds"), limit_bytes());
  return cache;
}

std::vector<fs::path> BuildCache::entries(const std::string& prefix) {
  const std::lock_guard guard(mutex_);
  std::vector<fs::path> found;
  for (auto name = names_.lower_bound(prefix); name != names_.end() && name->starts_with(prefix);
       ++name) {
    found.push_back(folder_ / *name);
  }
  return found;
}

bool BuildCache::hold(const fs::path& entry) {
  lock(holds_, entry, F_RDLCK, F_OFD_SETLKW);
  return utimensat(AT_FDCWD, (entry / kSizeFile).c_str(), nullptr, 0) == 0;
}

fs::path BuildCache::draft_name() const {
  std::random_device random;
  return folder_ / fmt::format("{}{:08x}{:08x}", kDraft, random(), random());
}

fs::path BuildCache::add(const std::string& name,
                         const std::function<void(const fs::path&)>& fill) {
  const fs::path draft = draft_name();
  fs::path entry = folder_ / name;
  std::error_code ignored;
  hold(draft);
  try {
    create_directory(draft);
    fill(draft);
    write_file(draft / kSizeFile, std::to_string(bytes_in(draft)));
  } catch (...) {
    remove_all(draft, ignored);
    throw;
  }
  hold(entry);
  std::error_code error;
  rename(draft, entry, error);
  remove_all(draft, ignored);
  if (!hold(entry)) throw unusable(entry, error.message());
  const std::lock_guard guard(mutex_);
  names_.insert(name);
  trim();
  return entry;
}

Descriptor BuildCache::claim(const fs::path& entry) const {
  Descriptor own = open_holds(folder_);
  if (!lock(own, entry, F_WRLCK, F_OFD_SETLK)) {
    if (errno == EAGAIN || errno == EACCES) return Descriptor();
    throw unusable(folder_, std::strerror(errno));
  }
  if (create_directory(entry)) write_file(entry / kSizeFile, "0");
  return own;
}

void BuildCache::remeasure(const fs::path& entry) {
  write_file(entry / kSizeFile, std::to_string(bytes_in(entry)));
  const std::lock_guard guard(mutex_);
  trim();
}

// A draft that nobody holds was left by a run that was killed.
void BuildCache::trim() const {
  const Descriptor removals = open_holds(folder_);
  std::error_code gone;
  const auto remove_unless_held = [&](const fs::path& entry) {
    if (!lock(removals, entry, F_WRLCK, F_OFD_SETLK)) return false;
    const fs::path doomed = draft_name();
    rename(entry, doomed, gone);  // so that half an entry is never found
    lock(removals, entry, F_UNLCK, F_OFD_SETLK);
    remove_all(doomed, gone);
    return true;
  };
  std::vector<std::tuple<fs::file_time_type, double, fs::path>> entries;
  double total = 0;
  for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(folder_), {})) {
    double bytes = 0;
    if (entry.filename().string().starts_with(kDraft)) {
      remove_unless_held(entry);
    } else if (std::ifstream(entry / kSizeFile) >> bytes) {
      entries.emplace_back(last_write_time(entry / kSizeFile, gone), bytes, entry);
      total += bytes;
    }
  }
  std::sort(entries.begin(), entries.end());
  for (const auto& [used, bytes, entry] : entries) {
    if (total > limit_bytes_ && remove_unless_held(entry)) total -= bytes;
  }
}

}  // namespace harness
