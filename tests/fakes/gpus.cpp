// A worker of the tests' own, whose GPUs are fakes: FAKE_GPUS says how many GPUs
// there are, and each runs the CPU form. GPU 0 has a display watchdog. The first FAKE_ONE_QUEUE
// cases that a worker probes are found to need one work queue. A context takes FAKE_START_MS.
// With FAKE_SMALL, a case fits only where there is no other context.
#include <fmt/format.h>

#include <fcntl.h>
#include <sys/file.h>

#include <sstream>
#include <thread>

#include "base/variables.hpp"
#include "worker/commands.hpp"

namespace harness::worker {

namespace {

int number_in(const char* name) { return std::stoi("0" + variable(name)); }

class FakeGpu : public Backend {
 public:
  FakeGpu() { flock(contexts_, LOCK_SH); }

  Memory& memory() override { return cpu_->memory(); }
  void* stream() override { return nullptr; }
  std::string why_no_tracing() const override { return {}; }
  void observe_setup(const std::function<void()>& set_up, Outcome&) override { set_up(); }
  LaunchCost observe_launch(Setup& setup, const Request& request, Outcome& outcome) override {
    return cpu_->observe_launch(setup, request, outcome);
  }
  LaunchCost cost_of(Setup& setup, Cache cache) override { return cpu_->cost_of(setup, cache); }
  Plan probe(VerifiedSetup& setup, Cache cache, Outcome& outcome) override {
    if (is_set("FAKE_SMALL") && flock(contexts_, LOCK_EX | LOCK_NB) != 0)
      throw Failure{Fault::no_memory, "it does not fit"};
    Plan plan = cpu_->probe(setup, cache, outcome);
    plan.one_queue = probed_++ < number_in("FAKE_ONE_QUEUE");
    return plan;
  }
  void sample(VerifiedSetup& setup, Plan& plan, Cache cache, Place place,
              Outcome& outcome) override {
    cpu_->sample(setup, plan, cache, place, outcome);
  }

  double sm_clock_mhz() override { return is_set("FAKE_THROTTLED") ? 1200 : 1980; }

 private:
  std::unique_ptr<Backend> cpu_ = open_cpu();
  int probed_ = 0;
  int contexts_ = is_set("FAKE_SMALL") ? open("contexts", O_RDONLY | O_CREAT, 0600) : -1;
};

std::unique_ptr<Backend> open_fake(Mode) {
  if (variable(kCuptiVariable) != variable("FAKE_CUPTI"))
    throw Failure{Fault::error, "the worker was not given the survey's CUPTI"};
  std::this_thread::sleep_for(std::chrono::milliseconds(number_in("FAKE_START_MS")));
  return std::make_unique<FakeGpu>();
}

Survey survey_fakes() {
  Survey survey;
  survey.has_driver = true;
  survey.error = variable("FAKE_ERROR");
  survey.driver = {"580.0", "13.0"};
  survey.cupti = variable("FAKE_CUPTI");
  survey.exclusive = is_set("FAKE_EXCLUSIVE");
  std::string visible = variable("CUDA_VISIBLE_DEVICES");
  if (visible.empty()) {
    for (int i = 0; i < number_in("FAKE_GPUS"); ++i) visible += fmt::format("{},", i);
  }
  std::istringstream numbers(visible);
  for (std::string number; std::getline(numbers, number, ',');) {
    Device& gpu = survey.gpus.emplace_back();
    gpu.kind = DeviceKind::gpu;
    gpu.name = "Fake GPU";
    gpu.uuid = fmt::format("GPU-fake-{}-{}", variable("FAKE_MACHINE"), number);
    gpu.index = static_cast<int>(survey.gpus.size()) - 1;
    gpu.architecture = 90;
    gpu.watchdog = number == "0";
  }
  return survey;
}

Reading read_fake(const std::string&) {
  static int readings = 0;
  if (variable("FAKE_CAP") == "lasting" || (is_set("FAKE_CAP") && readings++ % 2 == 0))
    return {{kPowerCap}, 1};
  if (is_set("FAKE_THROTTLED")) return {{"heat"}, 1};
  return {{}, is_set("FAKE_SHARED") ? 9 : 1};
}

}  // namespace
}  // namespace harness::worker

int main(int argc, char** argv) {
  using namespace harness::worker;
  run_worker({argv + 1, argv + argc}, load_plugin, {open_fake, survey_fakes, read_fake});
}
