#include "target/command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <limits>
#include <sstream>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/process/scratch.hpp"
#include "base/secrets.hpp"
#include "base/variables.hpp"
#include "config/command.hpp"
#include "diagnose/codes.hpp"
#include "target/execution.hpp"
#include "target/injection.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

// Of the contents of the program and of its script, so that two copies of one build are alike.
std::string hash_of_program(const std::vector<std::string>& words, const fs::path& program,
                            const fs::path& folder) {
  const auto hash_of_content = [](const fs::path& file) {
    std::error_code ignored;
    const bool readable = is_regular_file(file, ignored) && access(file.c_str(), R_OK) == 0;
    return readable ? hash_of(hash_of_file(file)) : "";
  };
  const std::size_t script = main_word(words);
  return hash_of(hash_of_content(program) +
                 (script == 0 ? "" : hash_of_content(folder / words[script])));
}

// The failure that the program's exit status or its output shows, if any.
std::optional<Failure> failure_of(const Execution& ran, const std::string& expect) {
  if (!ran.status) return Failure{Fault::deadline};
  const char* signal = sigabbrev_np(*ran.status - 128);
  if (ran.signal != 0) {
    return Failure{Fault::command_crashed,
                   fmt::format("the program ended on SIG{}", signal == nullptr ? "?" : signal)};
  }
  if (*ran.status != 0) {
    const std::string hint =
        *ran.status <= 128 || signal == nullptr
            ? ""
            : fmt::format(", which a shell also returns when its child ends on signal {}",
                          *ran.status - 128);
    return Failure{Fault::command_failed,
                   fmt::format("the program exited with status {}{}", *ran.status, hint)};
  }
  if (expect.empty() || matches(expect, ran.output)) return std::nullopt;
  return Failure{Fault::unexpected_output,
                 fmt::format("the output does not match /{}/{}", expect,
                             ran.output_cut ? ", in its first and last 256 KiB" : "")};
}

// Keeps `expect` from matching the sanitizer's own lines, such as "0 errors".
std::string without_sanitizer_lines(const std::string& output) {
  std::istringstream lines(output);
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t theirs = line.find("========= ");
    if (theirs != 0) kept += line.substr(0, theirs) + "\n";
  }
  return kept;
}

Verification verification_by(const std::string& expect) {
  Verification verification;
  if (expect.empty()) {
    verification.doubt = "the command has no `expect`, so only its exit status was checked";
  } else if (matches(expect, "")) {
    verification.doubt = fmt::format("a program that prints nothing would match /{}/ too", expect);
  }
  return verification;
}

class CommandRunner final : public Runner {
 public:
  CommandRunner(const CommandTarget& target, fs::path folder, std::string expect, Scope scope,
                Start how)
      : target_(target),
        folder_(std::move(folder)),
        expect_(std::move(expect)),
        scope_(std::move(scope)),
        how_(std::move(how)) {}

  Answer<Ready> await_ready(double /*seconds*/) override { return Ready{tool_, {}}; }

  Answer<Outcome> run(const Request& request, double seconds) override {
    Traced answer = observe(request, seconds);
    if (!answer.failure) return std::move(*answer.outcome);
    answer.failure->phase = Phase::command;
    const Secrets secrets(target_.words_of(request.params), variables_of_process());
    answer.failure->message = secrets.masked(answer.failure->message);  // it may quote `expect`
    answer.failure->output = std::exchange(output_tail_, {});
    return std::unexpected(std::move(*answer.failure));
  }

  void dismiss() override {}
  Failure await_end(double /*seconds*/) override { return {}; }
  std::string await_exit(double /*seconds*/) override { return std::exchange(output_tail_, {}); }

 private:
  Traced observe(const Request& request, double seconds) {
    std::vector<std::string> words = target_.words_of(request.params);
    const fs::path program = find_program(words[0], folder_);
    TracedRun answer;
    if (program.empty()) {
      answer.failure = {Fault::command_failed, words[0] + " is not a program that can be run"};
      return answer;
    }
    words[0] = program;
    words.insert(words.begin(), how_.wrapper.begin(), how_.wrapper.end());

    const bool timed = traits_of(how_.mode).timed;
    if (timed && has_foreign_injection(how_.variables)) {
      answer.failure = {Fault::other_tool, "CUDA_INJECTION64_PATH names another tool"};
      return answer;
    }
    Execution ran;
    answer = timed ? trace(words, request, seconds, ran) : sanitize(words, seconds, ran);
    output_tail_ = ran.output_tail;

    // A CUDA error is reported ahead of the exit that followed it. An error that the program
    // handled is reported only if the program then failed, other than by its deadline.
    const std::optional<Failure> own = failure_of(ran, expect_);
    if (!answer.failure || (answer.failure->handled && (!own || !ran.status))) answer.failure = own;
    Outcome& outcome = *answer.outcome;
    if (!answer.failure) answer.failure = answer.broken_rule;
    if (!ran.killed.empty()) {
      outcome.notes.push_back(diagnose(
          "killed_background", fmt::format("the program left processes running. They were killed, "
                                           "and the rest of their work is in no time: {}",
                                           fmt::join(ran.killed, ", "))));
    }
    outcome.verification = verification_by(expect_);
    outcome.needs_new_worker =
        true;  // each run is alone in its process, so no other case can be to blame
    return answer;
  }

  TracedRun trace(const std::vector<std::string>& words, const Request& request, double seconds,
                  Execution& ran) const {
    const Scratch scratch;
    const bool first_run = !request.plan || !request.plan->shown;
    Variables variables = tracer_variables(how_, scratch.path(), scope_.range, first_run);
    bool escaped = false;
    std::function<void(pid_t)> look;
    if (!variables.empty()) look = [&](pid_t pid) { escaped = escaped || escapes_tracer(pid); };
    variables.insert(how_.variables.begin(), how_.variables.end());
    ran = execute(words, folder_, variables, seconds, look);
    return read_traces(how_, scratch.path(), ran, {scope_, request.watchdog_s, escaped});
  }

  TracedRun sanitize(const std::vector<std::string>& words, double seconds, Execution& ran) {
    const Scratch scratch;
    Variables variables = witness_variables(scratch.path());
    variables.insert(how_.variables.begin(), how_.variables.end());
    ran = execute(words, folder_, variables, seconds);
    // compute-sanitizer is inside a program that never uses CUDA too, but checks nothing there.
    const bool idle = ran.output_tail.contains("before first instrumented API call");
    tool_ = idle ? "" : witnessed_tool(scratch.path());
    ran.output = without_sanitizer_lines(ran.output);
    TracedRun answer;
    answer.outcome.emplace();
    return answer;
  }

  const CommandTarget& target_;
  fs::path folder_;
  std::string expect_;
  Scope scope_;
  Start how_;
  std::string tool_;
  std::string output_tail_;
};

}  // namespace

CommandTarget::CommandTarget(const WorkloadConfig& workload, std::string side, Variables variables)
    : words_(workload.settings.command),
      expect_(workload.settings.expect),
      scope_(workload.settings.scope),
      folder_(workload.settings.config.parent_path()),
      side_(workload.settings.config.empty() ? "" : std::move(side)),
      variables_(std::move(variables)) {
  info_.params = params_of_command(workload);
  info_.build.name = workload.plugin;
  for (const ParamInfo& param : info_.params) info_.build.defaults[param.name] = param.preset;
  const std::string first = words_of(info_.build.defaults)[0];
  const fs::path program = find_program(first, folder_);
  if (program.empty()) {
    throw JobError("{}command: {} is not {}", workload.where, first,
                   !first.contains('/') ? "on PATH; a program in this folder is written ./" + first
                   : folder_.empty()
                       ? "a program that can be run"
                       : "a program that can be run; a path is relative to the config");
  }
  info_.build.hash = hash_of_program(words_of({}), program, folder_);
}

bool CommandTarget::is_of(const WorkloadConfig& workload) const {
  const Settings& settings = workload.settings;
  return words_ == settings.command && expect_ == settings.expect && scope_ == settings.scope &&
         folder_ == settings.config.parent_path();
}

std::vector<std::string> CommandTarget::command_of(const Params& params) const {
  return without_secrets(words_of(params));
}

std::vector<std::string> CommandTarget::words_of(const Params& params) const {
  Params values = params;
  if (!side_.empty()) values[kSide] = side_;
  return filled(words_, values);
}

// The GPU's time is shown however much time the host adds, since the wall time is judged apart.
std::optional<Plan> CommandTarget::known_plan() const {
  return Plan{.allowance_ns = std::numeric_limits<double>::infinity()};
}

std::unique_ptr<Runner> CommandTarget::start(Start how) const {
  how.variables.insert(variables_.begin(), variables_.end());
  return std::make_unique<CommandRunner>(*this, folder_, expect_, scope_, std::move(how));
}

}  // namespace harness
