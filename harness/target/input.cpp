#include "target/input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <mutex>

#include "base/error.hpp"

namespace harness {
namespace {

constexpr std::size_t kInputChunkBytes = 1 << 16;
constexpr int kInputPollMs = 5;

bool becomes_ready(int fd, short event) {
  pollfd wait{fd, event, 0};
  return poll(&wait, 1, kInputPollMs) > 0;
}

// All that has been read from a pipe or a socket. Runs on several GPUs share it.
struct Spool {
  std::mutex mutex;
  std::FILE* file = std::tmpfile();
  off_t bytes = 0;
  bool ended = false;
  int error = 0;

  // Reads more, if any comes soon. The caller holds the mutex.
  void extend() {
    if (!becomes_ready(STDIN_FILENO, POLLIN)) return;
    std::array<char, kInputChunkBytes> chunk;
    const ssize_t count = read(STDIN_FILENO, chunk.data(), chunk.size());
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) return;
    if (count > 0 && write_all(fileno(file), {chunk.data(), static_cast<std::size_t>(count)})) {
      bytes += count;
      return;
    }
    ended = true;
    error = count == 0 ? 0 : errno;
  }
};

// A program that reads nothing must leave the input alone, as it may belong to a shell's loop. So
// the first bytes are copied to `sink` without being taken. Returns how many, once the program has
// read from them or the run has ended.
off_t offer_first_bytes(Spool& spool, int sink, const std::stop_token& stop) {
  ssize_t offered = 0;
  while (offered == 0 && !stop.stop_requested()) {
    const std::lock_guard lock(spool.mutex);
    if (spool.bytes > 0) return 0;
    if (!becomes_ready(STDIN_FILENO, POLLIN)) continue;
    offered = tee(STDIN_FILENO, sink, kInputChunkBytes, SPLICE_F_NONBLOCK);
    if (offered <= 0) return 0;  // it is at its end, or is a socket
  }
  for (int unread = 0;
       !stop.stop_requested() && ioctl(sink, FIONREAD, &unread) == 0 && unread == offered;)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return offered;
}

// Returns an errno, or 0.
int feed(Spool& spool, int sink, const std::stop_token& stop) {
  std::array<char, kInputChunkBytes> chunk;
  for (off_t sent = offer_first_bytes(spool, sink, stop); !stop.stop_requested();) {
    if (!becomes_ready(sink, POLLOUT)) continue;
    const std::lock_guard lock(spool.mutex);
    if (sent < spool.bytes) {
      const ssize_t count = pread(fileno(spool.file), chunk.data(), chunk.size(), sent);
      if (count <= 0) return EIO;
      sent += std::max<ssize_t>(write(sink, chunk.data(), static_cast<std::size_t>(count)), 0);
    } else if (spool.ended) {
      return spool.error;
    } else {
      spool.extend();
    }
  }
  return 0;
}

}  // namespace

Input::Input() {
  struct stat kind{};
  // A descriptor that closes on exec was not inherited: the harness began with no input.
  if (fstat(STDIN_FILENO, &kind) != 0 || fcntl(STDIN_FILENO, F_GETFD) != 0) return;
  if (isatty(STDIN_FILENO) != 0) return;
  if (!S_ISFIFO(kind.st_mode) && !S_ISSOCK(kind.st_mode)) {
    source_ = Descriptor(open("/proc/self/fd/0", O_RDONLY | O_CLOEXEC));
    if (source_) lseek(source_.get(), lseek(STDIN_FILENO, 0, SEEK_CUR), SEEK_SET);
    if (source_ || !S_ISREG(kind.st_mode)) return;
  }
  static Spool spool;
  std::array<int, 2> ends{};
  if (spool.file == nullptr || pipe2(ends.data(), O_CLOEXEC) != 0)
    throw JobError("cannot keep the standard input for each run: {}", std::strerror(errno));
  source_ = Descriptor(ends[0]);  // stays open here too, so that no write raises SIGPIPE
  fcntl(ends[1], F_SETFL, O_NONBLOCK);
  feeder_ = std::jthread([this, end = ends[1]](const std::stop_token& stop) {
    const Descriptor sink(end);
    error_ = feed(spool, sink.get(), stop);
  });
}

void Input::finish() {
  feeder_ = {};
  if (error_ != 0)
    throw JobError("cannot keep the standard input for each run: {}", std::strerror(error_));
}

}  // namespace harness
