#include "worker/plugin/threads.hpp"

#include <sched.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include "base/stopwatch.hpp"

namespace harness::worker {
namespace {

Threads own;

// Whether each is running, or waiting for a core or the disk.
std::map<int, bool> states() {
  constexpr unsigned long kExiting = 4;  // PF_EXITING: a joined thread is listed a little longer
  std::map<int, bool> running;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task")) {
    const int id = std::stoi(entry.path().filename());
    if (own.contains(id)) continue;
    std::string line;
    std::getline(std::ifstream(entry.path() / "stat"), line, '\0');
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    char state = 0;
    long skipped = 0;
    unsigned long flags = 0;
    fields >> state >> skipped >> skipped >> skipped >> skipped >> skipped >> flags;
    if (fields && (flags & kExiting) == 0) running[id] = state == 'R' || state == 'D';
  }
  return running;
}

}  // namespace

void claim_threads() { own.merge(plugin_threads()); }

Threads plugin_threads() {
  Threads ids;
  for (const auto& entry : states()) ids.insert(entry.first);
  return ids;
}

bool await_threads(const Threads& earlier, double asleep_s, double most_s) {
  const Stopwatch all;
  for (Stopwatch asleep;; sched_yield()) {
    bool pending = false;
    for (const auto& [id, running] : states()) {
      if (running) asleep = {};
      pending = pending || running || !earlier.contains(id);
    }
    if (!pending) return true;
    if (asleep.elapsed_ns() > asleep_s * 1e9 || all.elapsed_ns() > most_s * 1e9) return false;
  }
}

}  // namespace harness::worker
