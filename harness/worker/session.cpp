#include "worker/session.hpp"

#include "base/stopwatch.hpp"
#include "cuda/trace/libraries.hpp"
#include "protocol/timer_choice.hpp"
#include "stats/centre.hpp"
#include "worker/channel.hpp"
#include "worker/plugin/plugin.hpp"
#include "worker/timing/sustain.hpp"
#include "worker/verify/challenge.hpp"
#include "worker/verify/scrutiny.hpp"

namespace harness::worker {
namespace {

// How long threads get to end, before they are taken for a pool that stays.
constexpr double kAsleepS = 0.05;
constexpr double kRunningS = 2;
// A check this quick is repeated at the end of a case's first run, whatever the digests say.
constexpr double kQuickCheckNs = 2e6;

// A case's first set-up takes every timer's samples, and the rest of its run favours the best.
// Until then each launch is watched for work that leaves the stream, so that waits for enough of
// them.
void choose_shown_timer(Plan& plan, const Outcome& outcome) {
  constexpr std::size_t kEnoughTraced = 6;
  const auto traced = outcome.samples.find(Timer::cupti);
  if (traced == outcome.samples.end() || traced->second.size() < kEnoughTraced) return;
  Timing timing;
  for (const auto& [timer, run] : outcome.samples) timing.runs[timer] = {run};
  timing.tick_ns = outcome.tick_ns;
  timing.timer = choose_timer(timing.runs, plan, tracing_cost_ns(plan.operations, outcome.kernels));
  plan.shown = timing.timer;
  plan.samples_wanted = samples_wanted(timing);
}

}  // namespace

Session::Session(std::string plugin_path, const PluginLoader& load, DeviceKind device,
                 const Gpus& gpus, Mode mode)
    : path_(std::move(plugin_path)), mode_(mode), device_(device) {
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
  outcome_.proof = request.proof;
  const Threads earlier = plugin_threads();
  try {
    switch (request.step) {
      case Step::once:
        launch_first();
        if (request.twice) launch_second();
        break;
      case Step::profile:
        launch_first();
        launch_second();
        profile();
        break;
      case Step::meet:
        launch_first();
        launch_second();
        prove_check();
        break;
      case Step::count:
        launch_first();
        launch_second();
        enter(Phase::timing);
        backend_->count(*setup_, request.cache, outcome_);
        break;
      case Step::measure:
        measure();
        break;
      case Step::challenge: {
        const auto fresh = [&](std::uint64_t salt) -> Setup& { return set_up(false, salt); };
        const auto work_of = [&](Setup& setup) {
          Outcome unused;
          setup.prepare();
          return backend_->observe_launch(setup, request_, unused).work_ns;
        };
        const std::string doubt =
            challenge(fresh, work_of, outcome_.proof, device_ == DeviceKind::gpu);
        setup_->doubt(doubt);
      }
    }
  } catch (const Skip& skip) {
    outcome_.skipped = skip.reason;
  }
  tear_down();
  note_what_is_left(earlier);
  if (!request.plan) outcome_.libraries = new_libraries();
  return std::move(outcome_);
}

VerifiedSetup& Session::set_up(bool observed, std::uint64_t salt) {
  tear_down();
  enter(request_.step == Step::challenge ? Phase::proof : Phase::setup);
  const BufferRules rules{!traits_of(mode_).sanitizer, request_.poison, salt};
  setup_ = std::make_unique<VerifiedSetup>(*backend_, request_.params, rules, outcome_);
  const auto create = [&] {
    const Stopwatch watch;
    setup_->create(*plugin_);
    if (outcome_.startup.setup_ns == 0) outcome_.startup.setup_ns = watch.elapsed_ns();
  };
  observed ? backend_->observe_setup(create, outcome_) : create();
  outcome_.work = setup_->work();
  if (traits_of(mode_).sanitizer) send(setup_->ranges());
  return *setup_;
}

void Session::tear_down() {
  if (!setup_) return;
  if (request_.step != Step::challenge) enter(Phase::teardown);
  setup_.reset();
  std::fesetenv(&rounding_);
  if (!backend_->restore_settings()) outcome_.spoiled = true;
}

void Session::note_what_is_left(const Threads& earlier) {
  std::error_code gone;
  std::filesystem::current_path(folder_, gone);
  const Threads now = plugin_threads();
  if (now.empty()) return;
  std::set_difference(now.begin(), now.end(), earlier.begin(), earlier.end(),
                      std::back_inserter(outcome_.left_threads));
  if (!await_threads(now, kAsleepS, kAsleepS)) outcome_.spoiled = true;
}

// What a set-up does to an in-place buffer stands, unless it was only a warm-up.
void Session::launch_first() {
  Proof& proof = outcome_.proof;
  proof.launches = 0;
  try {
    try_first_launch();
    const auto untouched = [](Buffer* result) {
      return result->role() == HARNESS_ROLE_INOUT && result->is_as_at_start();
    };
    if (!setup_->changed_in_place()) proof.in_place_from_fill = true;
    if (proof.in_place_from_fill || !std::ranges::all_of(setup_->results(), untouched)) return;
  } catch (const Failure& failure) {
    if (!is_wrong_result(failure) || !setup_->changed_in_place()) throw;
  }
  proof = request_.proof;
  proof.in_place_from_fill = true;
  outcome_.verification.reset();
  try_first_launch();
}

void Session::try_first_launch() {
  Proof& proof = outcome_.proof;
  set_up(true);
  enter(Phase::first_launch);
  setup_->prepare(request_.poison ? &kPoison : nullptr);
  const Threads earlier = plugin_threads();
  const LaunchCost first = backend_->observe_launch(*setup_, request_, outcome_);
  outcome_.startup.first_launch_ns = proof.first_wall_ns = first.wall_ns;
  proof.first_work_ns = first.work_ns;
  proof.first_operations = first.operations;
  threaded_ = !plugin_threads().empty();
  if (threaded_) await_threads(earlier, kAsleepS, kRunningS);
  setup_->memory().wait();

  enter(Phase::check);
  const auto verify = [&] { setup_->verify(true); };
  threaded_ ? require_written_before(*setup_, verify) : verify();
  proof.opaque = setup_->report().opaque;
  if (request_.poison) proof.poison_is_right = account_for_poison(*setup_);
}

// It shows whether a launch ends after its function returns, and whether it can do without what the
// first left in scratch.
void Session::launch_second() {
  const bool undoes = !outcome_.proof.scratch_after_first &&
                      std::ranges::any_of(setup_->buffers(), &Buffer::is_changed_scratch);
  if (!request_.twice && !threaded_ && !undoes && !outcome_.proof.scratch_after_first) return;
  enter(undoes ? Phase::scratch_trial : Phase::second_launch);
  setup_->prepare();
  const Threads earlier = plugin_threads();
  setup_->launch();
  const bool outlived = !std::ranges::includes(earlier, plugin_threads());
  setup_->memory().wait();
  if (threaded_ || outlived) {
    const std::string at_return = setup_->digest();
    const bool ended = await_threads(earlier, 20 * kAsleepS, kRunningS);
    setup_->memory().wait();
    outcome_.proof.late_threads |= (outlived && ended) || setup_->digest() != at_return;
  }
  if (request_.step != Step::once) setup_->verify();
}

void Session::prove_check() {
  Proof& proof = outcome_.proof;
  if (!setup_->has_check()) return;
  if (proof.no_trials) {
    proof.own_state = proof.opaque;
    return;
  }
  if (outcome_.verification->doubt.empty())
    setup_->doubt(try_check(*setup_, setup_->report(), proof));
  std::vector<Block> outputs;
  if (proof.opaque) {
    for (Buffer* result : setup_->results()) outputs.push_back(result->save());
  }
  if (outcome_.verification->doubt.empty()) setup_->doubt(try_reset(*setup_, proof));
  if (!proof.opaque) return;

  set_up();
  enter(Phase::proof);
  proof.own_state = needs_own_state(*setup_, outputs);
  if (!outputs.empty() || proof.own_state) return;
  proof.own_state = true;
  setup_->doubt(try_check_without_results(*setup_));
}

void Session::profile() {
  enter(Phase::second_launch);
  setup_->prepare();
  const Threads earlier = plugin_threads();
  outcome_.startup.steady_launch_ns = backend_->observe_launch(*setup_, request_, outcome_).wall_ns;
  if (threaded_) await_threads(earlier, kAsleepS, kRunningS);
  setup_->memory().wait();
  setup_->verify(true);
}

// Returns false where its samples could not all be vouched for.
bool Session::measure_set_up(std::optional<Plan>& plan, int index, Efforts& efforts) {
  tear_down();
  const Block spacer = allocate_block(backend_->memory(), plan ? spacer_bytes(*plan, index) : 0,
                                      HARNESS_MEMORY_DEVICE);
  VerifiedSetup& setup = set_up();
  if (!plan || !plan->first_is_steady) {
    enter(Phase::first_launch);
    setup.prepare();
    setup.memory().wait();
    const Stopwatch watch;
    setup.launch();
    setup.memory().wait();
    const double ns = watch.elapsed_ns();
    if (index == 0) outcome_.startup.first_launch_ns = efforts.set_up_first_ns = ns;
    efforts.set_up_first_ns = std::min(efforts.set_up_first_ns, ns);
    setup.verify();
    setup.make_room_for_audits();
  }
  enter(Phase::timing);
  const bool probing = !plan;
  if (probing) {
    plan = backend_->probe(setup, request_.cache, outcome_);
    plan->first_is_steady = first_is_steady(outcome_.proof.first_wall_ns, plan->launch_ns);
    if (setup.audit_waits() && !is_slow(*plan)) {  // which leaves time for fewer samples
      plan->launch_ns = std::min(plan->launch_ns + outcome_.proof.check_ns, kSlowNs / 2);
    }
  }
  const auto count_clock = [&] {
    if (const double mhz = backend_->sm_clock_mhz(); mhz > 0)
      outcome_.series[kClockMhz].push_back(mhz);
  };
  if (request_.load == Load::sustained) {
    outcome_.samples.clear();
    sample_sustained(*backend_, setup, *plan, request_.cache, outcome_);
  } else {
    count_clock();
    if (!probing || !is_slow(*plan)) {
      backend_->sample(setup, *plan, request_.cache, {index, setups_per_run(*plan)}, outcome_);
    }
    count_clock();
  }
  enter(Phase::last_check);
  const Proof& proof = outcome_.proof;
  if (probing && !setup.audit_waits() && (proof.opaque || proof.check_ns < kQuickCheckNs)) {
    if (!setup.collect()) return false;
    setup.verify(true);
    --outcome_.proof.launches;  // it was counted already
    return true;
  }
  return setup.collect();
}

void Session::measure() {
  std::optional<Plan> plan = request_.plan;
  Efforts efforts;
  bool vouched = false;
  while (!vouched) {  // twice at most: outputs are then known to differ
    vouched = true;
    outcome_.samples.clear();
    outcome_.series.clear();
    for (int i = 0; i == 0 || (request_.load == Load::burst && i < setups_per_run(*plan)); ++i) {
      vouched = measure_set_up(plan, i, efforts) && vouched;
      if (!plan->shown) choose_shown_timer(*plan, outcome_);
    }
  }
  outcome_.plan = plan;
  if (is_slow(*plan) && device_ == DeviceKind::gpu && outcome_.proof.first_work_ns > 0) {
    // Only its first launch is traced.
    outcome_.series[kDeviceNs] = {std::min(outcome_.proof.first_work_ns, plan->launch_ns)};
  }
  if (!request_.plan) judge_first_run(efforts);
  for (const auto& [timer, run] : outcome_.samples) {
    if (outcome_.proof.uneven || !is_uneven(run, timer, device_ == DeviceKind::gpu)) continue;
    outcome_.proof.uneven = true;
    outcome_.proof.suspicion = std::max(outcome_.proof.suspicion, Suspicion::uneven);
  }
}

void Session::judge_first_run(Efforts efforts) {
  const bool on_gpu = device_ == DeviceKind::gpu;
  efforts.steady_wall_ns = median(outcome_.samples.at(Timer::wall));
  efforts.steady_work_ns = on_gpu ? 0 : efforts.steady_wall_ns;
  for (const Kernel& kernel : outcome_.kernels) efforts.steady_work_ns += kernel.total_ns;
  if (outcome_.series.contains(kDeviceNs))
    efforts.steady_work_ns = median(outcome_.series[kDeviceNs]);
  efforts.operations = outcome_.plan->operations;
  outcome_.proof.suspicion = suspicion_of(outcome_.proof, efforts, on_gpu);
  outcome_.proof.beyond_tuning = is_beyond_tuning(outcome_.proof, efforts, on_gpu);
}

std::vector<Library> Session::new_libraries() {
  std::vector<Library> libraries = loaded_libraries(path_);
  std::erase_if(libraries, [&](const Library& each) { return !reported_.insert(each).second; });
  return libraries;
}

}  // namespace harness::worker
