#include "worker/commands.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "base/text.hpp"
#include "diagnose/codes.hpp"
#include "diagnose/failure.hpp"
#include "worker/channel.hpp"
#include "worker/crash.hpp"
#include "worker/plugin/plugin.hpp"
#include "worker/plugin/source.hpp"
#include "worker/session.hpp"

namespace harness::worker {
namespace {

using Arguments = std::vector<std::string>;

// Outside any function, so that unwinding from a failure tears nothing down.
Session* session = nullptr;

void survey(const Gpus& gpus) {
  send(gpus.survey());
  while (const auto uuid = receive()) send(gpus.read(*uuid));
}

void introduce(const std::string& path, const harness_plugin& plugin) {
  send(describe(plugin, path));
  while (const auto offsets = receive()) send(source_of(plugin, *offsets));
}

void open_session(const Arguments& arguments, Mode mode, const PluginLoader& load,
                  const Gpus& gpus) {
  session = new Session(arguments.at(1), load, from_name<DeviceKind>(arguments.at(2)).value(), gpus,
                        mode);
}

void serve(const Arguments& arguments, const PluginLoader& load, const Gpus& gpus,
           const Language& language) {
  const Mode mode = from_name<Mode>(arguments.at(3)).value();
  open_session(arguments, mode, load, gpus);
  send(session->ready());
  while (const auto line = receive()) {
    Outcome outcome = session->run(parse_request(*line));
    language.amend_outcome(outcome);
    send(std::move(outcome));
  }
  if (!traits_of(mode).sanitizer) return;
  // A sanitizer looks for leaks, so the plugin's statics get their chance to clean up.
  delete session;
  std::exit(0);
}

void execute(const Arguments& arguments, const PluginLoader& load, const Gpus& gpus) {
  open_session(arguments, Mode::memcheck, load, gpus);  // which adds nothing for a tool to see
  const Outcome outcome = session->run(parse_request(arguments.at(3)));
  delete session;
  if (!outcome.skipped.empty()) {
    fmt::print(stderr, "skipped: {}\n", outcome.skipped);
    std::exit(2);
  }
  const Verification& check = outcome.verification.value();
  fmt::print("ok, {}\n", check.doubt.empty() ? "verified" : "not verified: " + check.doubt);
  if (!check.metrics.empty()) fmt::print("{}\n", to_text(check.metrics));
  std::exit(0);
}

void report(const std::string& command, Failure failure, const Language& language) {
  language.amend_failure(failure);
  if (command != "exec") return send(std::move(failure));
  failure.phase = current_phase();
  const Diagnosis why = explain(failure, {});
  fmt::print(stderr, "{} in {}: {}\n{}\n", name_of(code_named(why.code).status),
             name_of(failure.phase), printable(why.message), why.remedy);
  for (const std::string& frame : failure.backtrace) fmt::print(stderr, "  {}\n", printable(frame));
}

int run(const Arguments& arguments, const PluginLoader& load, const Gpus& gpus,
        const Language& language) {
  const std::string& command = arguments.at(0);
  try {
    if (command == "exec") execute(arguments, load, gpus);
    open_channel();
    report_crashes(language.frames);
    if (command == "survey") survey(gpus);
    if (command == "serve") serve(arguments, load, gpus, language);
    if (command == "describe") introduce(arguments.at(1), load(arguments.at(1)));
    return 0;
  } catch (const Failure& failure) {
    report(command, failure, language);
  } catch (const std::exception& error) {
    report(command, {Fault::error, error.what()}, language);
  }
  return 1;
}

}  // namespace

void run_worker(const Arguments& arguments, const PluginLoader& load, const Gpus& gpus,
                const Language& language) {
  if (arguments.empty()) {
    std::fputs("harness-worker is started by harness; see `harness exec --help`\n", stderr);
    _exit(2);
  }
  const int status = run(arguments, load, gpus, language);
  std::fflush(nullptr);
  _exit(status);  // destructors would only take time, or abort in a spoiled context
}

}  // namespace harness::worker
