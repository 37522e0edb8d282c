#include "base/process/interrupt.hpp"

#include <sys/eventfd.h>

#include <atomic>
#include <csignal>

namespace harness {
namespace {

const int event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
std::atomic<int> caught = 0;

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int number) {
    caught = number;
    interrupt_waits();
  };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // as nohup asks
  std::signal(SIGXFSZ, SIG_IGN);  // a file over its size limit is an error to report
  std::signal(SIGCHLD, SIG_DFL);  // ignoring it, if inherited, would lose exit statuses
}

int interrupt_fd() { return event; }

void interrupt_waits() { eventfd_write(event, 1); }

int interrupting_signal() { return caught; }

}  // namespace harness
