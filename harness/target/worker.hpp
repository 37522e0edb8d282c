// The harness's side of a worker.
#pragma once

#include <functional>

#include "base/process/process.hpp"
#include "target/target.hpp"

namespace harness {

class Worker final : public Runner {
 public:
  // `wrapper` is a sanitizer's command line, which goes ahead of the worker's.
  explicit Worker(const std::vector<std::string>& arguments, const Variables& variables = {},
                  const std::vector<std::string>& wrapper = {});
  // A worker that is not harness-worker.
  struct Program {
    std::vector<std::string> command;
  };
  Worker(const Program& program, const Variables& variables)
      : process_(program.command, variables) {}
  Worker(const Process::Fork& fork, const Variables& variables) : process_(fork, variables) {}

  // The next message that is a T.
  template <class T>
  Answer<T> await(double seconds) {
    return await([](const Message& message) { return std::holds_alternative<T>(message); }, seconds)
        .transform([](Message message) { return std::get<T>(std::move(message)); });
  }

  Answer<Ready> await_ready(double seconds) override { return await<Ready>(seconds); }
  Answer<Outcome> run(const Request& request, double seconds) override;
  std::vector<BufferRange> buffers() const override { return buffers_; }
  void dismiss() override { process_.close_input(); }
  Failure await_end(double seconds) override;
  std::string await_exit(double seconds) override;

  Process& process() { return process_; }

 private:
  Answer<Message> await(bool (*wanted)(const Message&), double seconds);
  // Of a worker that ended, or missed its deadline, without sending a Failure.
  Failure unreported_failure();
  std::unexpected<Failure> failed(Failure failure);

  Process process_;
  int pid_ = 0;
  Phase phase_ = Phase::load;
  Clock::time_point phase_began_ = Clock::now();
  std::vector<BufferRange> buffers_;
};

}  // namespace harness
