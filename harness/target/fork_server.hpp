// A Python process that has imported the frameworks and never starts CUDA. It forks one side's
// workers, each under a keeper of its own. `python/harness/_server.py` is its other end.
#pragma once

#include <latch>
#include <thread>

#include "base/process/process.hpp"

namespace harness {

class ForkServer {
 public:
  // Throws JobError if it will not start.
  explicit ForkServer(const Variables& variables);
  ~ForkServer();

  // For a worker with those arguments, and those variables added. From any thread.
  Process::Fork fork(const std::string& source, const std::vector<std::string>& arguments,
                     const Variables& variables) const;

  // The command that starts the same worker afresh.
  std::vector<std::string> command(const std::string& source,
                                   const std::vector<std::string>& arguments) const;

 private:
  std::string executable_;  // the interpreter itself, where the user named a wrapper
  const Process* process_ = nullptr;
  std::latch dismissed_{1};
  std::jthread owner_;  // a process ends with the thread that made it, and the caller's may end
};

}  // namespace harness
