// harness-keeper [--report] HARNESS_PID COMMAND...: runs a worker, and kills everything that
// descends from it when it ends, when the keeper gets SIGTERM, or when the harness dies. Orphans
// are adopted by the keeper, so not even a child that starts a session of its own gets away. It
// ends as the command did: with the same exit status, or on the same signal. For --report, see
// Process::Foreign::reports_end. In place of a command, `--forked PID` names a child that this
// process forked before it became the keeper, with both signals below already blocked.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include "base/process/channel_fd.hpp"

namespace {

// Helpers such as Python's resource tracker end by themselves soon after their program.
constexpr auto kGrace = std::chrono::milliseconds(250);

// 0 for text that begins with no number.
pid_t pid_in(const char* text) { return static_cast<pid_t>(std::strtol(text, nullptr, 10)); }

// The name of each, by its id.
std::map<pid_t, std::string> children() {
  std::map<pid_t, std::string> found;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const int pid = pid_in(entry.path().filename().c_str());
    if (pid == 0) continue;
    std::string stat;
    std::getline(std::ifstream(entry.path() / "stat"), stat, '\0');
    const std::size_t name_end = stat.rfind(") ");  // then come a state letter and the parent
    if (name_end == std::string::npos || pid_in(&stat[name_end + 3]) != getpid()) continue;
    const std::size_t name = stat.find('(') + 1;
    found[pid] = stat.substr(name, name_end - name);
  }
  return found;
}

void report(const std::string& line) {
  send(harness::kChannelFd, (line + "\n").c_str(), line.size() + 1, MSG_NOSIGNAL);
}

void report_end() {
  report("");
  const auto deadline = std::chrono::steady_clock::now() + kGrace;
  for (pid_t ended = 0; (ended = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (ended > 0) continue;
    if (std::chrono::steady_clock::now() > deadline) {
      for (const auto& child : children()) report(child.second);
      return;
    }
    usleep(1000);
  }
}

void unblock_signals() {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

[[noreturn]] void become(char** command) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  unblock_signals();
  execv(command[0], command);
  std::perror(command[0]);
  _exit(127);
}

}  // namespace

int main(int argc, char** argv) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  const bool reports = argc > 1 && std::string(argv[1]) == "--report";
  if (reports) {
    --argc;
    ++argv;
    fcntl(harness::kChannelFd, F_SETFD, FD_CLOEXEC);
  }
  if (argc < 3 || getppid() != pid_in(argv[1])) return 127;

  const pid_t worker = argc > 3 && std::string(argv[2]) == "--forked" ? pid_in(argv[3]) : fork();
  if (worker < 0) return 127;
  if (worker == 0) become(argv + 2);
  setpgid(worker, worker);

  int status = SIGKILL;
  bool running = true;
  while (running && sigwaitinfo(&signals, nullptr) != SIGTERM) {
    int ended_with = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &ended_with, WNOHANG)) > 0;) {
      if (ended != worker) continue;
      status = ended_with;
      running = false;
    }
  }
  if (reports && !running) report_end();
  kill(-worker, SIGKILL);
  for (pid_t ended = 0; (ended = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (ended > 0) continue;
    for (const auto& child : children()) kill(child.first, SIGKILL);
    wait(nullptr);
  }
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  prctl(PR_SET_DUMPABLE, 0);  // a core file of the keeper would replace the command's
  unblock_signals();
  return raise(WTERMSIG(status));
}
