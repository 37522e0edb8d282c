#include "target/worker.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/process/install.hpp"
#include "base/text.hpp"
#include "result/kernel_name.hpp"

namespace harness {
namespace {

// On other values a workload may never end. It gets this long, and this many times what the request
// has taken on the true ones.
constexpr double kPatienceS = 5;
constexpr double kPatience = 20;

constexpr double kBacktraceDeadlineS = 2;

std::vector<std::string> command_of(std::vector<std::string> wrapper,
                                    const std::vector<std::string>& arguments) {
  wrapper.push_back(helper_path("harness-worker"));
  wrapper.insert(wrapper.end(), arguments.begin(), arguments.end());
  return wrapper;
}

// Demangled, and without the frames that std::function and the SDK put around a plugin's code.
std::vector<std::string> readable(const std::vector<std::string>& frames) {
  std::vector<std::string> shown;
  for (const std::string& frame : frames) {
    const std::string text = demangled(frame);
    const auto has = [&](const char* part) { return text.contains(part); };
    if (has("std_function.h") || has("invoke.h") || has("entry.hpp") || has("_Function_handler") ||
        text.starts_with("_FUN ")) {
      continue;
    }
    const std::size_t place = std::min(text.rfind(" at "), text.size());
    shown.push_back((place > 100 ? short_name(text.substr(0, place)) : text.substr(0, place)) +
                    text.substr(place));
  }
  shown.erase(std::unique(shown.begin(), shown.end()), shown.end());
  return shown;
}

}  // namespace

Worker::Worker(const std::vector<std::string>& arguments, const Variables& variables,
               const std::vector<std::string>& wrapper)
    : process_(command_of(wrapper, arguments), variables) {}

Answer<Outcome> Worker::run(const Request& request, double seconds) {
  process_.take_output();  // an earlier case's
  process_.send_line(to_line(request));
  return await<Outcome>(seconds);
}

Failure Worker::await_end(double seconds) { return await<Outcome>(seconds).error_or(Failure{}); }

std::string Worker::await_exit(double seconds) {
  process_.wait(deadline_in(seconds));
  return process_.take_output();
}

Answer<Message> Worker::await(bool (*wanted)(const Message&), double seconds) {
  const Clock::time_point began = Clock::now();
  Clock::time_point deadline = deadline_in(seconds);
  try {
    while (const auto line = process_.read_line(deadline)) {
      Message message = parse_message(*line);
      if (auto* failure = std::get_if<Failure>(&message)) return failed(std::move(*failure));
      if (wanted(message)) return message;
      if (auto* hello = std::get_if<Hello>(&message); hello && pid_ <= 1) pid_ = hello->pid;
      if (auto* buffers = std::get_if<std::vector<BufferRange>>(&message)) buffers_ = *buffers;
      if (auto* phase = std::get_if<Phase>(&message)) {
        const bool was_on_other_values = std::exchange(phase_, *phase) == Phase::other_values;
        phase_began_ = Clock::now();
        // Trials are not the case's own time.
        if (phase_ == Phase::proof || was_on_other_values) deadline = deadline_in(seconds);
        if (phase_ == Phase::other_values) {
          deadline = deadline_in(std::min(seconds, kPatienceS + kPatience * seconds_since(began)));
        }
      }
    }
    return failed(unreported_failure());
  } catch (const JobError&) {
    return failed({Fault::exited, "the plugin wrote to the worker's channel to the harness"});
  }
}

Failure Worker::unreported_failure() {
  if (const std::optional<int> status = process_.status()) {
    if (process_.signal() != 0) return {.fault = Fault::signal, .signal = process_.signal()};
    if (*status == kChannelLostStatus) {
      return {Fault::exited, "the plugin closed the worker's channel to the harness"};
    }
    return {Fault::exited,
            fmt::format("the worker exited with status {} before it had finished", *status)};
  }
  Failure late{Fault::deadline};
  if (pid_ <= 1) return late;
  kill(pid_, kWhereSignal);
  const Clock::time_point deadline = deadline_in(kBacktraceDeadlineS);
  while (const auto line = process_.read_line(deadline)) {
    const Message message = parse_message(*line);
    if (!std::holds_alternative<Failure>(message)) continue;
    late.backtrace = std::get<Failure>(message).backtrace;
    break;
  }
  return late;
}

std::unexpected<Failure> Worker::failed(Failure failure) {
  failure.phase = phase_;
  if (failure.kernel_ns == 0) failure.kernel_ns = seconds_since(phase_began_) * 1e9;
  failure.backtrace = readable(failure.backtrace);
  failure.output = process_.take_output();
  return std::unexpected(std::move(failure));
}

}  // namespace harness
