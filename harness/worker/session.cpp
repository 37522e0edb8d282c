#include "worker/session.hpp"

#include "worker/binary.hpp"
#include "worker/channel.hpp"
#include "worker/plugin.hpp"
#include "worker/sampling.hpp"

namespace harness::worker {

Session::Session(std::string plugin_path, DeviceKind device, Purpose purpose)
    : path_(std::move(plugin_path)), purpose_(purpose) {
  enter(Phase::context);
  const Stopwatch context;
  backend_ = device == DeviceKind::gpu ? open_gpu(purpose) : open_cpu();
  if (device == DeviceKind::gpu) startup_.context_ns = context.elapsed_ns();

  // What is loaded by now is the worker's own or a tool's, but for what every plugin runs on.
  const std::set<std::string> shared{"libc.so", "libm.so", "libstdc++.so", "libcuda.so"};
  for (const Library& library : loaded_libraries(path_)) {
    if (!shared.contains(library.name)) reported_.insert(library);
  }

  enter(Phase::load);
  const Stopwatch load;
  plugin_ = &load_plugin(path_);
  startup_.load_ns = load.elapsed_ns();

  if (const std::string tool = ready().tool; !tool.empty() && purpose != Purpose::plain) {
    throw Failure{Fault::other_tool, tool + " is attached to the worker"};
  }
}

Ready Session::ready() const {
  return {tool_among(loaded_libraries(path_)), backend_->why_no_tracing()};
}

Outcome Session::run(const Request& request) {
  Outcome outcome;
  outcome.startup = startup_;
  try {
    request.measure ? measure(request, outcome) : observe(request, outcome);
  } catch (const Skip& skip) {
    outcome = {};
    outcome.skipped = skip.reason;
  }
  tear_down();
  if (!request.plan) outcome.libraries = new_libraries();
  return outcome;
}

void Session::set_up(const Request& request, bool observed, Outcome& outcome) {
  enter(Phase::setup);
  setup_ = std::make_unique<Setup>(*backend_, request.params, purpose_ != Purpose::plain);
  const auto create = [&] {
    const Stopwatch watch;
    setup_->create(*plugin_);
    if (outcome.startup.setup_ns == 0) outcome.startup.setup_ns = watch.elapsed_ns();
  };
  observed ? backend_->observe_setup(create, outcome) : create();
  outcome.work = setup_->work();
  if (purpose_ != Purpose::plain) return;
  Message message;
  message.buffers = setup_->ranges();
  send(message);
}

void Session::tear_down() {
  if (!setup_) return;
  enter(Phase::teardown);
  setup_.reset();
}

void Session::observe(const Request& request, Outcome& outcome) {
  set_up(request, true, outcome);
  enter(Phase::first_launch);
  setup_->prepare(request.poison);
  outcome.startup.first_launch_ns = backend_->observe_launch(*setup_, request, outcome);
  enter(Phase::check);
  const std::string checked = setup_->verify({}, request.poison, outcome);
  if (purpose_ != Purpose::profile) return;

  enter(Phase::timing);
  setup_->prepare(true);
  outcome.startup.steady_launch_ns = backend_->observe_launch(*setup_, request, outcome);
  enter(Phase::last_check);
  setup_->verify(checked, true, outcome);
}

void Session::measure(const Request& request, Outcome& outcome) {
  std::optional<Plan> plan = request.plan;
  std::string checked = request.checked_digest;
  for (int i = 0; !plan || i < setups_per_run(*plan); ++i) {
    tear_down();
    const Block spacer = allocate_block(backend_->memory(), plan ? spacer_bytes(*plan, i) : 0,
                                        HARNESS_MEMORY_DEVICE);
    set_up(request, false, outcome);
    if (!plan || !plan->first_is_steady) {
      enter(Phase::first_launch);
      setup_->prepare(true);
      backend_->memory().wait();
      const Stopwatch watch;
      setup_->launch();
      backend_->memory().wait();
      if (i == 0) {
        outcome.startup.first_launch_ns = watch.elapsed_ns();
        enter(Phase::check);
        checked = setup_->verify(checked, true, outcome);
      }
    }
    enter(Phase::timing);
    const bool probing = !plan;
    if (probing) {
      plan = backend_->probe(*setup_, request.cache, outcome);
      plan->first_is_steady = first_is_steady(outcome.startup.first_launch_ns, plan->launch_ns);
      outcome.plan = plan;
    }
    if (!probing || !is_slow(*plan)) backend_->sample(*setup_, *plan, request.cache, outcome);
    if (i + 1 == setups_per_run(*plan)) outcome.sm_clock_mhz = backend_->sm_clock_mhz();
    enter(Phase::last_check);
    checked = setup_->verify(checked, true, outcome);
  }
}

std::vector<Library> Session::new_libraries() {
  std::vector<Library> libraries = loaded_libraries(path_);
  std::erase_if(libraries, [&](const Library& each) { return !reported_.insert(each).second; });
  return libraries;
}

}  // namespace harness::worker
