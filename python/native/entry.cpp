// The worker as a library for Python, which gives it a plugin's table and never gets control back.
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <utility>

#include "base/hash.hpp"
#include "services.hpp"
#include "worker/commands.hpp"

namespace harness::worker {

// `_abi.py` mirrors it.
struct Python {
  const char* (*load)();  // imports the workloads, and returns why it could not, or null
  std::int32_t (*setup)(const harness_host*, harness_workload*);
  // Has frames as faulthandler writes them: an exception's, or on `stack_signal` the thread's.
  std::int32_t stack_file;
  std::int32_t stack_signal;
  const char* package;  // whose own frames are left out
  // A framework's allocator hides these from a trace. They are of the latest set-up.
  std::int64_t peak_bytes;
  std::int64_t leaked_bytes;
};

namespace {

// For each operation. A Triton launch takes the most, and twice its usual time after a pause.
constexpr double kDispatchNs = 50e3;

Python* python = nullptr;
std::vector<Library> packages;

// It allocates nothing, since a signal's handler calls it.
std::span<const Symbol> written_frames() {
  static std::array<char, 1 << 16> text;
  static std::array<Symbol, 128> frames;
  const ssize_t size = pread(python->stack_file, text.data(), text.size(), 0);
  std::string_view rest(text.data(), std::max<ssize_t>(size, 0));
  const auto take_until = [&](std::string_view end) {
    const std::string_view taken = rest.substr(0, rest.find(end));
    rest.remove_prefix(std::min(taken.size() + end.size(), rest.size()));
    return taken;
  };
  std::size_t count = 0;
  for (take_until("File \""); !rest.empty() && count < frames.size(); take_until("File \"")) {
    Symbol& frame = frames[count];
    frame.file = take_until("\", line ");
    const std::string_view line = take_until(" in ");
    std::from_chars(line.begin(), line.end(), frame.line);
    frame.function = take_until("\n");
    if (!frame.file.starts_with(python->package) && !frame.file.starts_with("<frozen") &&
        frame.file != "<string>") {
      ++count;
    }
  }
  return {frames.data(), count};
}

std::span<const Symbol> current_frames() {
  if (ftruncate(python->stack_file, 0) != 0 || lseek(python->stack_file, 0, SEEK_SET) != 0)
    return {};
  std::raise(python->stack_signal);
  return written_frames();
}

void amend_outcome(Outcome& outcome) {
  if (const auto host = outcome.series.find(kHostNs);
      host != outcome.series.end() && outcome.startup.context_ns > 0) {
    outcome.series["dispatch_ns"] = host->second;
  }
  if (outcome.peak_device_bytes > 0) outcome.peak_device_bytes = python->peak_bytes;
  // The others are extension modules, for which their packages stand.
  std::erase_if(outcome.libraries, [](const Library& it) { return !it.name.starts_with("lib"); });
  std::ranges::move(std::exchange(packages, {}), std::back_inserter(outcome.libraries));
}

void amend_failure(Failure& failure) {
  if (failure.fault != Fault::error && failure.fault != Fault::load) return;
  if (python->leaked_bytes > 0) {
    failure.fault = Fault::leak;
    failure.leaked_bytes = python->leaked_bytes;
    return;
  }
  for (const auto& [function, file, line] : written_frames()) {
    failure.backtrace.push_back(std::string(function) + " at " +
                                std::string(file.substr(file.rfind('/') + 1)) + ":" +
                                std::to_string(line));
  }
}

const harness_plugin& load(const std::string& /*path*/) {
  if (const char* why = python->load()) throw Failure{Fault::load, why};
  static const harness_ext_adapter adapter{prepare_outputs, collect_outputs, kDispatchNs};
  static harness_plugin table{};
  table.setup = python->setup;
  table.extension = [](const char* name) -> const void* {
    return std::string_view(name) == HARNESS_EXT_ADAPTER ? &adapter : nullptr;
  };
  return table;
}

}  // namespace

extern "C" {

int harness_python_cuda_major() { return CUDART_VERSION / 1000; }

void harness_python_add_package(const char* name, const char* version) {
  packages.push_back({name, version, hash_of(version)});
}

void harness_python_run(Python* from, const char* const* arguments, std::uint64_t count) {
  python = from;
  run_worker({arguments, arguments + count}, load, {open_gpu, survey_gpus, read_gpu},
             {current_frames, amend_outcome, amend_failure});
}
}

}  // namespace harness::worker
