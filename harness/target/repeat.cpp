#include "target/repeat.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <cctype>

#include "base/process/install.hpp"
#include "base/secrets.hpp"
#include "base/variables.hpp"
#include "protocol/messages.hpp"
#include "result/privacy.hpp"

namespace harness {
namespace {

std::string quoted(const std::string& word) {
  const bool plain = std::ranges::all_of(word, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_-+=.,/:").contains(letter);
  });
  if (plain && anonymous(word) == word) return word;
  // The result file's own stand-ins would not be expanded inside quotes, or after `=`.
  std::string text = anonymous("'" + boost::replace_all_copy(word, "'", "'\\''") + "'",
                               R"('"$HOME"')", R"('"$USER"')");
  return text.starts_with("''\"") ? text.substr(2) : text;
}

// A word that was masked as `$NAME` is left for the shell to expand again.
std::string argument(const std::string& word) {
  const std::size_t sign = word.find('$');
  const std::string name = sign == std::string::npos ? "" : word.substr(sign + 1);
  const std::string value = variable(name.c_str());
  if (!value.empty() && without_secrets({value})[0] == '$' + name)
    return fmt::format(R"({}"${}")", quoted(word.substr(0, sign)), name);
  return word.empty() ? "''" : quoted(word);
}

// `harness exec` makes one launch, with no deadline, tracing, guard bands or sanitizer.
bool exec_repeats(const Case& failed) {
  const bool early = failed.phase == name_of(Phase::setup) ||
                     failed.phase == name_of(Phase::first_launch) ||
                     failed.phase == name_of(Phase::check);
  return early && !traits_of(failed.mode).sanitizer && failed.status != Status::timeout &&
         !has_diagnosis(failed, "out_of_bounds");
}

std::string assignment(const std::string& name, const std::string& value) {
  return name + "=" + boost::replace_all_copy(value, ",", "\\,");
}

std::string set_option(const Params& params, const Variables& env) {
  std::vector<std::string> assignments;
  for (const auto& [name, value] : params) assignments.push_back(assignment(name, to_text(value)));
  for (const auto& [name, value] : env) assignments.push_back(assignment(name, value));
  return assignments.empty() ? ""
                             : " --set " + quoted(fmt::format("{}", fmt::join(assignments, ",")));
}

std::string device_option(const Device& device) {
  return " --device " + (device.kind == DeviceKind::cpu ? "cpu" : std::to_string(device.index));
}

}  // namespace

std::string repeat_by_record(const Settings& settings, const Case& failed, const Device& device) {
  if (settings.side.starts_with("git:")) {  // which only `ab` can build again
    return fmt::format("harness ab {} {} . --only {} --mode {}{}{}", quoted(settings.config),
                       quoted(settings.side), quoted(failed.plugin), name_of(failed.mode),
                       set_option(failed.params, failed.env), device_option(device));
  }
  const std::string folder = settings.config.parent_path();
  std::string command = fmt::format("{}harness record --mode {}{}",
                                    folder.empty() ? "" : "cd " + quoted(folder) + " && ",
                                    name_of(failed.mode), set_option({}, failed.env));
  const Secrets secrets(settings.command, variables_of_process());
  if (!settings.expect.empty() && secrets.masked(settings.expect) == settings.expect)
    command += " --expect " + quoted(settings.expect);
  if (!settings.scope.range.empty()) command += " --range " + quoted(settings.scope.range);
  if (!settings.scope.kernel.empty()) command += " --kernel " + quoted(settings.scope.kernel);
  if (settings.timeout_s) command += fmt::format(" --timeout {}", *settings.timeout_s);
  if (settings.watchdog_s > 0) command += fmt::format(" --watchdog {}", settings.watchdog_s);
  command += device_option(device) + " --";
  for (const std::string& word : failed.command) command += " " + argument(word);
  return command;
}

std::string repeat_by_config(const CaseSpec& spec, const Case& failed, const Device& device) {
  // Only `ab` can compile a side again.
  const bool of_side = spec.settings->side.starts_with("git:") ||
                       (spec.info->compilation && !spec.settings->side.empty());
  const bool exec = !of_side && exec_repeats(failed);
  std::string command =
      fmt::format("harness {} {}{} --only {}",
                  of_side ? "ab"
                  : exec  ? "exec"
                          : "run",
                  quoted(spec.settings->config),
                  of_side ? " " + quoted(spec.settings->side) + " ." : "", quoted(spec.plugin));
  for (const std::string& name : spec.settings->added_macros) {
    command += " -D " + quoted(assignment(name, to_text(spec.params.at(name))));
  }
  for (const std::string& flag : spec.settings->added_flags) command += " " + quoted(flag);
  if (!exec) {
    command += fmt::format(" --mode {} --cache {}", name_of(spec.mode), name_of(spec.cache));
    if (traits_of(spec.mode).timed) command += fmt::format(" --load {}", name_of(spec.load));
  }
  command += set_option(spec.params, spec.env);
  if (!exec && spec.settings->timeout_s) {
    command += fmt::format(" --timeout {}", *spec.settings->timeout_s);
  }
  command += device_option(device);
  if (of_side || spec.info->compilation) return command;
  const std::filesystem::path folder = std::filesystem::path(spec.info->path).parent_path();
  if (folder == installed_plugins() || folder.parent_path() == installed_plugins()) return command;
  // A path that climbs could spell out a home folder in a form that result files cannot hide.
  const std::string relative = std::filesystem::proximate(folder);
  return command + " --plugin-dir " +
         quoted(relative.starts_with("..") ? folder.string() : relative);
}

}  // namespace harness
