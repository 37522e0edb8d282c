// A Python file as targets: one for each workload that it declares, or for the KernelBench task
// that it solves.
#pragma once

#include "config/config.hpp"
#include "target/fork_server.hpp"
#include "target/source.hpp"

namespace harness {

class PythonFile {
 public:
  // Has a worker import it. Throws JobError.
  PythonFile(const WorkloadConfig& workload, const Compiling& compiling, const Variables& variables,
             std::shared_ptr<const ForkServer> server);

  // One for each that the file declares, or for the one that `workload` names. They have the
  // file's axes and baseline where `workload` gives none.
  std::vector<WorkloadConfig> workloads_for(const WorkloadConfig& workload) const;

  const std::shared_ptr<const Target>& target(const std::string& name) const {
    return targets_.at(name);
  }

  // What `_suite.py` says of a workload.
  struct Declared {
    std::string name;
    std::vector<std::string> order;  // of the parameters
    std::map<std::string, ParamType> types;
    std::map<std::string, std::vector<std::string>> choices;
    Axes axes;  // the first value of each is its default
    Params baseline;
    std::map<std::string, std::vector<std::string>> unread;
  };

 private:
  std::vector<Declared> declared_;
  Targets targets_;
};

}  // namespace harness
