// Decides which of a program's failed CUDA calls fail the program.
//
// `<<<>>>` returns nothing, so a failed launch is silent until the program asks for the error. Any
// other call hands its error to the program, unless the error has spoiled the context.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "protocol/messages.hpp"

namespace harness {

struct FailedCall {
  std::string function;
  int code = 0;  // the runtime and the driver number their errors alike
  bool launches = false;
  std::optional<RefusedLaunch> launch{};
};

class CallLog {
 public:
  // Each returns whether `failure` may have changed.
  bool fail(int thread, const FailedCall& call);
  bool ask(int thread);  // cudaGetLastError and its kin
  bool go_on();          // a launch succeeded

  // Marked as handled if the program was told, and has launched nothing since.
  std::optional<Failure> failure() const;
  std::vector<Finding> handled() const;

 private:
  void handle(const FailedCall& call, std::int64_t count);

  std::optional<FailedCall> fatal_;
  std::map<int, std::pair<FailedCall, std::int64_t>> silent_;  // each thread's first, and how many
  std::optional<FailedCall> last_handled_;
  std::map<std::pair<std::string, int>, std::int64_t> handled_;
};

}  // namespace harness
