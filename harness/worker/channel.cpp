#include "worker/channel.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace harness::worker {
namespace {

constexpr int kOutOfTheWayFd = 200;

int channel = -1;
pid_t owner = 0;
Phase phase_now = Phase::load;

}  // namespace

void open_channel() {
  channel = fcntl(kChannelFd, F_DUPFD_CLOEXEC, kOutOfTheWayFd);
  if (channel < 0) _exit(kChannelLostStatus);
  close(kChannelFd);
  owner = getpid();
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // a crash must not swallow what the plugin printed
  send(Hello{owner});
}

void send_raw(std::string_view line) {
  if (channel < 0) return;
  if (getpid() != owner) _exit(0);  // a plugin's forked child has strayed into the worker's code
  while (!line.empty()) {
    const ssize_t sent = ::send(channel, line.data(), line.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) _exit(kChannelLostStatus);
    if (sent > 0) line.remove_prefix(static_cast<std::size_t>(sent));
  }
}

void send(const Message& message) { send_raw(to_line(message) + "\n"); }

void enter(Phase phase) {
  phase_now = phase;
  send(phase);
}

Phase current_phase() { return phase_now; }

std::optional<std::string> receive() {
  // The harness waits for each answer, so a read never runs into the next request.
  std::string line;
  std::array<char, 4096> chunk{};
  while (!line.ends_with('\n')) {
    const ssize_t count = read(channel, chunk.data(), chunk.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return std::nullopt;
    if (count > 0) line.append(chunk.data(), static_cast<std::size_t>(count));
  }
  line.pop_back();
  return line;
}

}  // namespace harness::worker
