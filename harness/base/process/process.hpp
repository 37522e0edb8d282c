// A child with a channel, bounded output and deadlines. It and all that it starts end with this
// object, or with the harness, however that ends.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/disk.hpp"
#include "base/secrets.hpp"
#include "base/value.hpp"

namespace harness {

using Clock = std::chrono::steady_clock;

Clock::time_point deadline_in(double seconds);
double seconds_since(Clock::time_point start);

// Must be destroyed by the thread that made it. Its waits throw Interrupted.
class Process {
 public:
  // How a program that is not the harness's own runs.
  struct Foreign {
    std::filesystem::path folder;                     // to run in; empty for the current one
    std::function<void(std::string_view)> on_output;  // gets all of it
    int input = -1;  // a descriptor for its stdin; without one it reads nothing
    // The channel is then the keeper's alone. It sends an empty line when the program ends, and
    // then the name of each process that it had to kill.
    bool reports_end = false;
  };

  // `variables` are added to the harness's own.
  Process(const std::vector<std::string>& command, const Variables& variables,
          std::optional<Foreign> foreign = {});
  // Has another process fork the keeper, with that channel and output. It returns a socket on which
  // the keeper's wait status will come, and whose shutdown stops the keeper.
  using Fork = std::function<Descriptor(int channel, int output)>;
  Process(const Fork& fork, const Variables& variables);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // All of its processes descend from this one. 0 where it was forked.
  pid_t keeper() const { return keeper_; }

  void send_line(const std::string& line);
  // With copies of those descriptors. It may be called from any thread.
  void send_line(const std::string& line, const std::vector<int>& descriptors) const;
  void close_input();

  // Nothing at the deadline, or when the process has ended. Throws JobError for an endless line.
  std::optional<std::string> read_line(Clock::time_point deadline);

  // Discards lines until the process ends. Returns whether it did.
  bool wait(Clock::time_point deadline);

  // Once it has ended: its exit status, or 128 plus a signal.
  std::optional<int> status() const { return status_; }
  // The signal that ended it, or 0 if it exited, whatever its status.
  int signal() const { return signal_; }

  // The end of what it has printed since the last call, safe to show and with secrets masked.
  std::string take_output();

 private:
  void connect(const std::function<void(int channel, int output)>& start);
  void read_output();
  void stop();

  std::optional<Foreign> foreign_;
  Secrets secrets_;
  pid_t keeper_ = 0;
  Descriptor lifeline_;  // to a forked keeper's parent
  Descriptor channel_;
  Descriptor output_pipe_;
  std::string received_;
  std::size_t searched_ = 0;
  std::string output_;
  std::optional<int> status_;
  int signal_ = 0;
};

}  // namespace harness
