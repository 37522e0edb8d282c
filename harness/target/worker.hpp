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

  // The next message that has `member`, or else one with a failure.
  template <class T>
  Message await(std::optional<T> Message::* member, double seconds) {
    return await([&](const Message& message) { return (message.*member).has_value(); }, seconds);
  }

  Message await_ready(double seconds) override { return await(&Message::ready, seconds); }
  Message run(const Request& request, double seconds) override;
  std::vector<BufferRange> buffers() const override { return buffers_; }
  void dismiss() override { process_.close_input(); }
  Failure await_end(double seconds) override;
  std::string await_exit(double seconds) override;

  Process& process() { return process_; }

 private:
  Message await(const std::function<bool(const Message&)>& wanted, double seconds);
  Failure failure_without_a_word();
  Message failed(Failure failure);

  Process process_;
  int pid_ = 0;
  Phase phase_ = Phase::load;
  Clock::time_point phase_began_ = Clock::now();
  std::vector<BufferRange> buffers_;
};

}  // namespace harness
