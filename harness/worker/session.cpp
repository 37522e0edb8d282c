#include "worker/session.hpp"

#include <algorithm>

#include "base/stopwatch.hpp"
#include "cuda/trace/libraries.hpp"
#include "worker/channel.hpp"
#include "worker/plugin/binary.hpp"
#include "worker/timing/measure.hpp"
#include "worker/verify/first_check.hpp"

namespace harness::worker {
Session::Session(std::string plugin_path, const PluginLoader& load, DeviceKind device,
                 const Gpus& gpus, Mode mode)
    : path_(std::move(plugin_path)), mode_(mode) {
  enter(Phase::context);
  const Stopwatch context;
  backend_ = device == DeviceKind::gpu ? gpus.open(mode) : open_cpu();
  if (device == DeviceKind::gpu) startup_.context_ns = context.elapsed_ns();

  // What is loaded by now is the worker's own or a tool's, but for what every plugin runs on.
  const std::set<std::string> shared{"libc.so", "libm.so", "libstdc++.so", "libcuda.so"};
  for (const Library& library : loaded_libraries(path_)) {
    if (!shared.contains(library.name)) reported_.insert(library);
  }

  claim_threads();
  enter(Phase::load);
  const Stopwatch loading;
  plugin_ = &load(path_);
  startup_.load_ns = loading.elapsed_ns();
  std::fegetenv(&rounding_);

  if (const std::string tool = ready().tool; !tool.empty() && !traits_of(mode).sanitizer) {
    throw Failure{Fault::other_tool, tool + " is attached to the worker"};
  }
}

Ready Session::ready() const {
  return {tool_among(loaded_libraries(path_)), backend_->why_no_tracing()};
}

Outcome Session::run(const Request& request) {
  request_ = request;
  outcome_ = {};
  outcome_.startup = startup_;
  outcome_.state = request.state;
  enter(Phase::setup);
  const Threads earlier = plugin_threads();
  try {
    take_step();
  } catch (const Skip& skip) {
    if (current_phase() == Phase::other_values) throw Failure{Fault::error, skip.reason};
    outcome_.skipped = skip.reason;
  }
  tear_down();
  note_what_is_left(earlier);
  if (!request.plan && request.step != Step::vary) outcome_.libraries = new_libraries();
  return std::move(outcome_);
}

void Session::take_step() {
  const FreshSetup fresh = [&](const Salts& salts) -> VerifiedSetup& { return set_up(salts); };
  // A case's first launches have allocations of their own.
  backend_->memory().place(request_.step == Step::vary ? std::optional<std::size_t>(0)
                                                       : std::nullopt);
  if (request_.step == Step::measure)
    return measure(*backend_, request_, outcome_, fresh, [&] { tear_down(); });
  if (request_.step == Step::vary) {
    outcome_.late_change =
        try_late_change(fresh, request_.vary, checked_ == request_.params, outcome_.state);
    return;
  }
  const FreshSetup observed = [&](const Salts&) -> VerifiedSetup& {
    tear_down();
    backend_->observe_setup([&] { set_up(); }, outcome_);
    return *setup_;
  };
  FirstCheck first(*backend_, request_, outcome_, fresh, observed);
  first.launch_first();
  checked_ = request_.params;
  if (request_.step == Step::once && !request_.second_launch) return;
  first.launch_second();
  if (request_.step == Step::first_check) first.try_the_check();
  if (request_.step == Step::profile) {
    outcome_.startup.steady_launch_ns = first.observe_launch(Phase::second_launch).wall_ns;
  }
  if (request_.step == Step::count) {
    enter(Phase::timing);
    backend_->count(first.setup(), request_.cache, outcome_);
  }
}

VerifiedSetup& Session::set_up(const Salts& salts) {
  tear_down();
  if (current_phase() != Phase::other_values) enter(Phase::setup);
  const auto may_vary = [this](const std::string& name) {
    return request_.step == Step::first_check || request_.state.followed.contains(name) ||
           std::ranges::contains(request_.vary, name);
  };
  const BufferRules rules{!traits_of(mode_).sanitizer, request_.poison, may_vary, salts};
  setup_ = std::make_unique<VerifiedSetup>(*backend_, request_.params, rules, outcome_);
  const Stopwatch watch;
  setup_->create(*plugin_);
  if (outcome_.startup.setup_ns == 0) outcome_.startup.setup_ns = watch.elapsed_ns();
  outcome_.work = setup_->work();
  if (traits_of(mode_).sanitizer) send(setup_->ranges());
  return *setup_;
}

void Session::tear_down() {
  if (!setup_) return;
  if (current_phase() != Phase::other_values) enter(Phase::teardown);
  setup_.reset();
  std::fesetenv(&rounding_);
  if (!backend_->restore_settings()) outcome_.needs_new_worker = true;
}

void Session::note_what_is_left(const Threads& earlier) {
  std::error_code gone;
  std::filesystem::current_path(folder_, gone);
  const Threads now = plugin_threads();
  if (now.empty()) return;
  std::set_difference(now.begin(), now.end(), earlier.begin(), earlier.end(),
                      std::back_inserter(outcome_.left_threads));
  if (!await_threads(now, kThreadAsleepS, kThreadAsleepS)) outcome_.needs_new_worker = true;
}

std::vector<Library> Session::new_libraries() {
  std::vector<Library> libraries = loaded_libraries(path_);
  std::erase_if(libraries, [&](const Library& each) { return !reported_.insert(each).second; });
  return libraries;
}

}  // namespace harness::worker
