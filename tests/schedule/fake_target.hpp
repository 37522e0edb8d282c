// A target with no process, whose runners answer as a test tells them to.
#pragma once

#include <functional>
#include <thread>

#include "target/target.hpp"

namespace harness::test {

class FakeTarget final : public Target {
 public:
  // Gets a request and those that the same runner has served before it.
  using Script = std::function<Answer<Outcome>(const Request&, const std::vector<Request>&)>;

  explicit FakeTarget(Script answer) : answer_(std::move(answer)) {}

  const PluginInfo& info() const override { return info_; }
  std::unique_ptr<Runner> start(Start /*how*/) const override {
    ++starts;
    std::this_thread::sleep_for(start_time);
    return std::make_unique<FakeRunner>(answer_);
  }

  std::chrono::milliseconds start_time{0};
  mutable int starts = 0;

 private:
  class FakeRunner final : public Runner {
   public:
    explicit FakeRunner(const Script& answer) : answer_(answer) {}
    Answer<Ready> await_ready(double /*seconds*/) override { return {}; }
    Answer<Outcome> run(const Request& request, double /*seconds*/) override {
      Answer<Outcome> message = answer_(request, served_);
      served_.push_back(request);
      return message;
    }
    void dismiss() override {}
    Failure await_end(double /*seconds*/) override { return {}; }
    std::string await_exit(double /*seconds*/) override { return {}; }

   private:
    const Script& answer_;
    std::vector<Request> served_;
  };

  PluginInfo info_;
  Script answer_;
};

}  // namespace harness::test
