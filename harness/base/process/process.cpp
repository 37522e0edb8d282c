#include "base/process/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.hpp"
#include "base/process/channel_fd.hpp"
#include "base/process/install.hpp"
#include "base/process/interrupt.hpp"
#include "base/text.hpp"
#include "base/variables.hpp"

namespace harness {
namespace {

constexpr std::size_t kOutputTailBytes = 1000;
// Secrets are masked in this much, so that the start of the tail cannot cut one in two.
constexpr std::size_t kMaskedTailBytes = 16 << 10;
constexpr std::size_t kMaxLineBytes = std::size_t{64} << 20;
constexpr std::size_t kChunkBytes = 1 << 16;

Variables with_own_variables(Variables variables) {
  variables.merge(variables_of_process());
  return variables;
}

std::vector<std::string> environment_with(const Variables& variables, bool foreign) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : with_own_variables(variables)) {
    // Google Benchmark takes its flags from these, and they would change how a case is timed.
    if (foreign || !name.starts_with("BENCHMARK_"))
      entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::transform(strings.begin(), strings.end(), pointers.begin(),
                 [](auto& s) { return s.data(); });
  return pointers;
}

pid_t spawn(std::vector<std::string> command, const Variables& variables, int channel, int output,
            const std::optional<Process::Foreign>& foreign) {
  command.insert(command.begin(), {helper_path("harness-keeper"), std::to_string(getpid())});
  if (foreign && foreign->reports_end) command.insert(command.begin() + 1, "--report");
  std::vector<std::string> environment = environment_with(variables, foreign.has_value());

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const bool has_input = foreign && foreign->input >= 0;
  if (has_input) posix_spawn_file_actions_adddup2(&actions, foreign->input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, channel, kChannelFd);
  if (!has_input)
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, kChannelFd + 1);
  if (foreign && !foreign->folder.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, foreign->folder.c_str());
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int error = posix_spawn(&pid, command[0].c_str(), &actions, &attributes,
                                pointers_to(command).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw JobError("cannot start {}: {}", command[0], std::strerror(error));
  return pid;
}

}  // namespace

Clock::time_point deadline_in(double seconds) {
  const std::chrono::duration<double> span(std::min(seconds, 1e9));
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(span);
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

Process::Process(const std::vector<std::string>& command, const Variables& variables,
                 std::optional<Foreign> foreign)
    : foreign_(std::move(foreign)), secrets_(command, with_own_variables(variables)) {
  connect([&](int channel, int output) {
    keeper_ = spawn(command, variables, channel, output, foreign_);
  });
}

Process::Process(const Fork& fork, const Variables& variables)
    : secrets_({}, with_own_variables(variables)) {
  connect([&](int channel, int output) { lifeline_ = fork(channel, output); });
}

void Process::connect(const std::function<void(int channel, int output)>& start) {
  std::array<int, 2> sockets{-1, -1};
  std::array<int, 2> pipe{-1, -1};
  const bool made = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) == 0 &&
                    pipe2(pipe.data(), O_CLOEXEC) == 0;
  channel_ = Descriptor(sockets[0]);
  output_pipe_ = Descriptor(pipe[0]);
  const Descriptor its_channel(sockets[1]);
  const Descriptor its_output(pipe[1]);
  if (!made) throw JobError("cannot start a worker: {}", std::strerror(errno));
  fcntl(output_pipe_.get(), F_SETFL, O_NONBLOCK);
  start(its_channel.get(), its_output.get());
}

Process::~Process() {
  if (!status_) stop();
}

void Process::stop() {
  int status = SIGKILL;  // for a forked keeper whose parent has gone
  if (lifeline_) {
    shutdown(lifeline_.get(), SHUT_WR);
    TEMP_FAILURE_RETRY(read(lifeline_.get(), &status, sizeof status));
  } else {
    kill(keeper_, SIGTERM);
    TEMP_FAILURE_RETRY(waitpid(keeper_, &status, 0));
  }
  signal_ = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  status_ = signal_ == 0 ? WEXITSTATUS(status) : 128 + signal_;
}

void Process::send_line(const std::string& line) {
  const std::string whole = line + "\n";
  // A process that has ended shows as such at the next read.
  ::send(channel_.get(), whole.data(), whole.size(), MSG_NOSIGNAL);
}

void Process::send_line(const std::string& line, const std::vector<int>& descriptors) const {
  std::string whole = line + "\n";
  const std::size_t bytes = descriptors.size() * sizeof(int);
  std::vector<char> control(CMSG_SPACE(bytes));
  iovec text{whole.data(), whole.size()};
  const msghdr message{nullptr, 0, &text, 1, control.data(), control.size(), 0};
  cmsghdr* rights = CMSG_FIRSTHDR(&message);
  rights->cmsg_len = CMSG_LEN(bytes);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), descriptors.data(), bytes);
  TEMP_FAILURE_RETRY(sendmsg(channel_.get(), &message, MSG_NOSIGNAL));
}

void Process::close_input() { shutdown(channel_.get(), SHUT_WR); }

void Process::read_output() {
  std::array<char, kChunkBytes> chunk;
  const ssize_t count = read(output_pipe_.get(), chunk.data(), chunk.size());
  if (count <= 0) return;
  const std::string_view text(chunk.data(), static_cast<std::size_t>(count));
  if (foreign_) foreign_->on_output(text);
  output_ += text;
  if (output_.size() > kMaskedTailBytes) output_.erase(0, output_.size() - kMaskedTailBytes);
}

std::optional<std::string> Process::read_line(Clock::time_point deadline) {
  while (true) {
    if (const std::size_t end = received_.find('\n', searched_); end != std::string::npos) {
      std::string line = received_.substr(0, end);
      received_.erase(0, end + 1);
      searched_ = 0;
      return line;
    }
    searched_ = received_.size();
    if (searched_ > kMaxLineBytes) {
      received_.clear();
      throw JobError("a worker's message has no end");
    }
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    if (status_ || left <= 0) return std::nullopt;

    std::array<pollfd, 3> waits{{{interrupt_fd(), POLLIN, 0},
                                 {output_pipe_.get(), POLLIN, 0},
                                 {channel_.get(), POLLIN, 0}}};
    poll(waits.data(), waits.size(), static_cast<int>(std::min<std::int64_t>(left, 60'000)));
    if (waits[0].revents != 0) throw Interrupted{};
    if (waits[1].revents != 0) read_output();
    if (waits[2].revents == 0) continue;
    std::array<char, kChunkBytes> chunk;
    const ssize_t count = read(channel_.get(), chunk.data(), chunk.size());
    if (count > 0) {
      received_.append(chunk.data(), static_cast<std::size_t>(count));
    } else {
      // The keeper holds the other end too, so this is its exit, unless the plugin shut the socket.
      stop();
    }
  }
}

bool Process::wait(Clock::time_point deadline) {
  try {
    while (read_line(deadline)) {
    }
  } catch (const JobError&) {
    return false;
  }
  return status_.has_value();
}

std::string Process::take_output() {
  read_output();
  if (output_.empty()) return {};
  const std::string tail = secrets_.masked(std::exchange(output_, {}));
  return printable(tail.substr(tail.size() - std::min(tail.size(), kOutputTailBytes)), true);
}

}  // namespace harness
