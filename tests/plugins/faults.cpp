// y = 2x on the CPU, with a fault of the test's choice.
#include <unistd.h>
#include <harness/plugin.hpp>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

namespace {

struct Launch {
  float* x;
  float* y;
  std::size_t n;
  int number;  // in this process, from 0
};

volatile int zero = 0;
int* volatile pointer = nullptr;
int launches = 0;
int set_ups_of_other_faults = 0;

__attribute__((noinline)) void write_through_null() { *pointer = 1; }

__attribute__((noinline)) int recurse(int depth) {
  volatile char frame[1024] = {};
  return zero != 0 ? 0 : recurse(depth + 1) + frame[depth % 1024];
}

__attribute__((noinline)) void wait_forever() {
  while (zero == 0) pause();
}

void leave_children() {
  for (const bool own_session : {false, true}) {
    if (fork() != 0) continue;
    if (own_session) setsid();
    execlp("sleep", "sleep", "987.654", nullptr);
  }
}

void crash_after(int ms) {
  std::thread([=] {
    std::this_thread::sleep_for(std::chrono::milliseconds(ms));
    write_through_null();
  }).detach();
}

// Each runs after the right answer has been written.
const std::map<std::string, void (*)(const Launch&)> kFaults{
    {"segfault", [](const Launch&) { write_through_null(); }},
    {"stack_overflow", [](const Launch&) { recurse(0); }},
    {"divide", [](const Launch& it) { zero = static_cast<int>(it.n) / zero; }},
    {"exception",
     [](const Launch&) { throw std::runtime_error("the \x1b[31mplanted\xff exception"); }},
    {"abort", [](const Launch&) { std::puts("last words"), std::abort(); }},
    {"exit", [](const Launch&) { _exit(0); }},
    {"hang", [](const Launch&) { leave_children(), wait_forever(); }},
    {"wrong", [](const Launch& it) { it.y[7] = it.y[9] = 1234; }},
    {"zeros", [](const Launch& it) { std::fill_n(it.y, it.n, 0); }},
    {"nan", [](const Launch& it) { it.y[3] = std::nanf(""); }},
    {"late_wrong", [](const Launch& it) { it.y[0] += it.number > 9 ? 1 : 0; }},
    {"after_others", [](const Launch& it) { it.y[0] += set_ups_of_other_faults > 0 ? 1 : 0; }},
    {"input", [](const Launch& it) { it.x[5] = 0; }},
    {"overrun", [](const Launch& it) { it.y[it.n] = 1; }},  // OVERRUN
    {"underrun", [](const Launch& it) { it.y[-1] = 1; }},
    {"leak",
     [](const Launch&) {
       pointer = new int[25];
       pointer = nullptr;
     }},
    {"children", [](const Launch&) { leave_children(); }},
    {"close", [](const Launch&) { close_range(0, ~0U, 0); }},
    {"chatter", [](const Launch&) { std::puts(R"({"failure":{"fault":"error"}})"); }},
    {"flood",
     [](const Launch&) {
       while (zero == 0) std::fputs(std::string(1 << 16, 'x').c_str(), stdout);
     }},
    {"slow_in_first_process",
     [](const Launch&) {
       static const bool first = std::filesystem::create_directory("first");
       if (first) std::this_thread::sleep_for(std::chrono::milliseconds(50));
     }},
    {"wrong_in_first_process",
     [](const Launch& it) {
       static const bool first = std::filesystem::create_directory("first");
       it.y[0] += first ? 1 : 0;
     }},
    {"crash_after_launch", [](const Launch&) { crash_after(30); }},
    {"crash_after_case", [](const Launch& it) { it.number == 0 ? crash_after(400) : void(); }},
    {"slow", [](const Launch&) { std::this_thread::sleep_for(std::chrono::milliseconds(260)); }},
};

const char* variable_or_dash(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "-" : value;
}

// "pid visible-devices queues id start-ns end-ns" for each launch, which lasts `pause_ms`.
void log_launch(const std::string& path, int id, int pause_ms) {
  const auto now = [] { return std::chrono::steady_clock::now().time_since_epoch().count(); };
  const auto start = now();
  std::this_thread::sleep_for(std::chrono::milliseconds(pause_ms));
  std::ofstream(path, std::ios::app) << getpid() << ' ' << variable_or_dash("CUDA_VISIBLE_DEVICES")
                                     << ' ' << variable_or_dash("CUDA_DEVICE_MAX_CONNECTIONS")
                                     << ' ' << id << ' ' << start << ' ' << now() << '\n';
}

harness::Workload setup(harness::Context& ctx) {
  const auto fault = ctx.param<std::string>("fault");
  const auto log = ctx.param<std::string>("log");
  const auto n = ctx.param<std::size_t>("n");
  const auto id = ctx.param<int>("id");
  const auto pause_ms = ctx.param<int>("pause_ms");
  if (fault != "after_others") ++set_ups_of_other_faults;
  if (fault == "skip") ctx.skip("the test asked for it");
  if (fault == "in_setup") harness::require(7, "libraryCall");
  const auto x = ctx.input<float>(
      "x", n, fault == "managed" ? harness::Memory::managed : harness::Memory::device);
  const auto y = ctx.output<float>("y", n);
  if (fault == "pinned") ctx.scratch<float>("spare", n, harness::Memory::pinned);
  const std::size_t written = fault.ends_with("nothing") ? 0 : fault == "half" ? n / 2 : n;
  harness::Workload workload{
      .bytes = 2 * x.bytes(),
      .items = fault == "impossible" ? 1e18 : 0,
      .cpu =
          [=] {
            if (!log.empty()) log_launch(log, id, pause_ms);
            for (std::size_t i = 0; i < written; ++i) y.data()[i] = 2 * x.data()[i];
            if (kFaults.contains(fault)) kFaults.at(fault)({x.data(), y.data(), n, launches++});
          },
      .check =
          [=](harness::Check& check) {
            check.near(y, [&](std::size_t i) { return 2 * x.host()[i]; },
                       {.abs = fault == "loose" ? 10 : 1e-6});
            check.metric("id", id);
          },
  };
  if (fault.starts_with("unchecked")) workload.check = nullptr;
  if (fault == "empty_check") workload.check = [](harness::Check&) {};
  if (fault == "no_cpu") workload.cpu = nullptr;
  return workload;
}

}  // namespace

HARNESS_PLUGIN("faults", "Fails as told", setup, harness::text_param("fault", "none", "The fault"),
               harness::int_param("n", 1000, "Elements").min(1),
               harness::int_param("id", 0, "Tells cases apart"),
               harness::text_param("log", "", "A file that notes each launch"),
               harness::int_param("pause_ms", 0, "The length of a logged launch"))
