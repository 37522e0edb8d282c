#include "base/disk.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <optional>
#include <tuple>

#include "base/error.hpp"
#include "base/units.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

// The number of the descriptor that `path` is, as /dev/fd/1 and /proc/self/fd/1 are.
std::optional<int> own_descriptor(const fs::path& path) {
  std::error_code missing;
  const std::string name = path.filename();
  int fd = -1;
  std::from_chars(name.data(), name.data() + name.size(), fd);
  return fd >= 0 && fs::equivalent(path.parent_path(), "/proc/self/fd", missing) ? std::optional(fd)
                                                                                 : std::nullopt;
}

// Where a chain of links ends, even if nothing is there yet.
fs::path followed(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  for (int i = 0; i < kMostLinks && fs::is_symlink(path, ignored) && !own_descriptor(path); ++i) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return path;
}

// Returns false with errno set. The new file takes the old one's permissions, and its owners too
// where this user may give them.
bool replace(const fs::path& target, std::string_view bytes) {
  struct stat old{};
  const bool existed = stat(target.c_str(), &old) == 0;
  if (existed && access(target.c_str(), W_OK) != 0) return false;
  const std::string staged = fmt::format("{}.{}.tmp", target.string(), getpid());
  const Descriptor file(
      open(staged.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode_like(target)));
  if (file && existed) {
    std::ignore = fchown(file.get(), -1, old.st_gid);
    std::ignore = fchown(file.get(), old.st_uid, -1);
    fchmod(file.get(), old.st_mode & 0777);
  }
  if (file && write_all(file.get(), bytes) && fsync(file.get()) == 0 &&
      rename(staged.c_str(), target.c_str()) == 0) {
    return true;
  }
  const int cause = errno;
  unlink(staged.c_str());
  errno = cause;
  return false;
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

std::string read_file(const fs::path& path, std::size_t limit_bytes, std::string_view what) {
  const auto fail = [&] {
    return JobError("cannot read the {} {}: {}", what, path.string(), std::strerror(errno));
  };
  const auto refuse_over = [&](std::size_t size) {
    if (size <= limit_bytes) return;
    throw JobError("{} is larger than {}, the limit for a {}", path.string(),
                   bytes_text(static_cast<double>(limit_bytes)), what);
  };
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) throw fail();
  refuse_over(static_cast<std::size_t>(status.st_size));

  std::string bytes;
  bytes.reserve(static_cast<std::size_t>(status.st_size));
  std::array<char, 1 << 16> chunk{};
  while (const ssize_t count = read(file.get(), chunk.data(), chunk.size())) {
    if (count < 0 && errno != EINTR) throw fail();
    if (count > 0) bytes.append(chunk.data(), static_cast<std::size_t>(count));
    refuse_over(bytes.size());
  }
  return bytes;
}

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || own_descriptor(followed(path));
}

void write_file(const fs::path& path, std::string_view bytes) {
  const fs::path target = followed(path);
  bool written = false;
  if (const std::optional<int> fd = own_descriptor(target)) {
    written = write_all(*fd, bytes);  // opening it again would write from its start
  } else if (is_stream(path)) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    written = file && write_all(file.get(), bytes);
  } else {
    written = replace(target, bytes);
  }
  if (!written) throw JobError("cannot write {}: {}", path.string(), std::strerror(errno));
}

mode_t mode_like(const fs::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status.st_mode & 0666 : 0666;
}

}  // namespace harness
