// Looks at the processes that descend from one, through /proc.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

namespace harness {

class Descendants {
 public:
  explicit Descendants(pid_t root) : root_(root) {}

  // Those that are there now. A process's parents are looked up only once.
  std::vector<pid_t> list();

 private:
  bool descends(pid_t pid);

  pid_t root_;
  std::map<pid_t, bool> known_;
};

// A file under /proc/PID, such as "maps". Empty for a process that has gone or is another user's.
std::string file_of_process(pid_t pid, const char* name);

}  // namespace harness
