// One run of a program of the user's, from its start to its end.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/value.hpp"

namespace harness {

struct Execution {
  std::optional<int> status;   // its exit status, or 128 plus a signal; none at the deadline
  int signal = 0;              // that ended it
  std::uint64_t start_ns = 0;  // on the system's real-time clock
  double wall_ns = 0;
  std::string output;            // stdout and stderr together
  bool output_cut = false;       // it lacks its middle
  std::string output_tail;       // the end of it, made safe to show
  std::set<std::string> killed;  // the names of the processes that it left running
};

// The absolute path of a program on PATH, or relative to `folder` if it has a slash. Or nothing.
std::filesystem::path find_program(const std::string& word, const std::filesystem::path& folder);

// It reads the harness's standard input, and no process of it remains afterwards. `look`, if it is
// set, is shown each of them often enough that none can create a CUDA context unseen. Throws
// Interrupted.
Execution execute(const std::vector<std::string>& words, const std::filesystem::path& folder,
                  const Variables& variables, double seconds,
                  const std::function<void(pid_t)>& look = {});

}  // namespace harness
