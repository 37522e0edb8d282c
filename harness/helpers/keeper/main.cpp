// harness-keeper HARNESS_PID COMMAND...: runs a worker, and kills everything that descends from it
// when it ends, when the keeper gets SIGTERM, or when the harness dies. Orphans are adopted by the
// keeper, so not even a child that starts a session of its own gets away.
// It ends as the command did: with the same exit status, or on the same signal.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

void kill_children() {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const int pid = std::atoi(entry.path().filename().c_str());
    if (pid == 0) continue;
    std::string stat;
    std::getline(std::ifstream(entry.path() / "stat"), stat, '\0');
    const std::size_t name_end = stat.rfind(") ");  // then come a state letter and the parent
    if (name_end != std::string::npos && std::atoi(&stat[name_end + 3]) == getpid()) {
      kill(pid, SIGKILL);
    }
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
  if (argc < 3 || getppid() != std::atoi(argv[1])) return 127;

  const pid_t worker = fork();
  if (worker < 0) return 127;
  if (worker == 0) become(argv + 2);
  setpgid(worker, worker);

  int status = SIGKILL;
  for (bool running = true; running && sigwaitinfo(&signals, nullptr) != SIGTERM;) {
    int ended_with = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &ended_with, WNOHANG)) > 0;) {
      if (ended != worker) continue;
      status = ended_with;
      running = false;
    }
  }
  kill(-worker, SIGKILL);
  for (pid_t ended = 0; (ended = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (ended > 0) continue;
    kill_children();
    wait(nullptr);
  }
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  prctl(PR_SET_DUMPABLE, 0);  // a core file of the keeper would replace the command's
  unblock_signals();
  return raise(WTERMSIG(status));
}
