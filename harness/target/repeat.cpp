#include "target/repeat.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "base/process/install.hpp"
#include "base/secrets.hpp"
#include "base/variables.hpp"
#include "config/coerce.hpp"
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

// Nothing for the device that `auto` takes.
std::string device_option(const Device& device) {
  if (device.kind == DeviceKind::cpu) return device.note.empty() ? " --device cpu" : "";
  return device.index == 0 && !device.watchdog ? "" : fmt::format(" --device {}", device.index);
}

// What a case's file runs when it is given no option.
class FileDefaults {
 public:
  // A file that cannot be read again, such as a pipe, implies nothing.
  explicit FileDefaults(const CaseSpec& spec) : spec_(spec) {
    const std::filesystem::path& file = spec.settings->config;
    std::error_code missing;
    if (!std::filesystem::is_regular_file(file, missing)) return;
    try {
      const std::optional<WorkloadConfig> bare = workload_of_plugin(file);
      workloads_ = bare ? std::vector{*bare} : read_config(file);
    } catch (const JobError&) {
      return;
    }
    has_one_plugin_ = always([&](const WorkloadConfig& each) {
      return each.plugin == workloads_[0].plugin && each.build.name == workloads_[0].build.name;
    });
    std::erase_if(workloads_, [&](const WorkloadConfig& each) {
      return !each.plugin.contains('.') && each.plugin != spec.plugin;
    });
    // A script declares its own workloads and axes.
    if (!always([](const WorkloadConfig& each) { return !each.plugin.ends_with(".py"); }))
      workloads_.clear();
  }

  bool has_one_plugin() const { return has_one_plugin_ && !workloads_.empty(); }

  template <class Test>
  bool always(Test test) const {
    return !workloads_.empty() && std::ranges::all_of(workloads_, test);
  }

  // Whether every case of `mode` has the value that this one has.
  bool gives(const std::string& name, Mode mode) const {
    return always([&](const WorkloadConfig& each) {
      const auto replaced = each.mode_params.find(mode);
      return std::ranges::all_of(each.params, [&](const Axes& params) {
        for (const Axes* axes : {replaced == each.mode_params.end() ? &params : &replaced->second,
                                 &params, &each.defines}) {
          if (axes->contains(name)) return is_only(name, axes->at(name));
        }
        const Params& defaults = spec_.info->build.defaults;
        return defaults.contains(name) && defaults.at(name) == spec_.params.at(name);
      });
    });
  }

 private:
  bool is_only(const std::string& name, const std::vector<Value>& values) const {
    try {
      return values.size() == 1 &&
             coerce(values[0], find_param(*spec_.info, name, ""), "") == spec_.params.at(name);
    } catch (const JobError&) {  // the command line replaced a value that is not valid
      return false;
    }
  }

  const CaseSpec& spec_;
  std::vector<WorkloadConfig> workloads_;
  bool has_one_plugin_ = false;
};

// A shipped config goes by its name, unless that is a file here.
std::string file_word(const std::filesystem::path& file) {
  std::error_code missing;
  const bool shipped = file.parent_path() == shared_files() / "configs" &&
                       !std::filesystem::is_regular_file(file.stem(), missing);
  return quoted((shipped ? file.stem() : file).string());
}

// The options that `exec` does not take.
std::string measuring_options(const CaseSpec& spec, const FileDefaults& file) {
  std::string options;
  const auto add = [&](const char* option, auto key, auto value) {
    if (!file.always([&](const WorkloadConfig& each) { return each.*key == std::vector{value}; }))
      options += fmt::format(" {} {}", option, name_of(value));
  };
  add("--mode", &WorkloadConfig::modes, spec.mode);
  if (traits_of(spec.mode).launches) add("--cache", &WorkloadConfig::caches, spec.cache);
  if (traits_of(spec.mode).timed) add("--load", &WorkloadConfig::loads, spec.load);
  const std::optional<double>& timeout_s = spec.settings->timeout_s;
  if (timeout_s && !file.always([&](auto& each) { return each.settings.timeout_s == timeout_s; }))
    options += fmt::format(" --timeout {}", *timeout_s);
  return options;
}

std::string case_options(const CaseSpec& spec, const FileDefaults& file, Mode mode) {
  std::string options = file.has_one_plugin() ? "" : " --only " + quoted(spec.plugin);
  Params params = spec.params;
  for (const std::string& name : spec.settings->added_macros) {
    options += " -D " + quoted(assignment(name, to_text(spec.params.at(name))));
    params.erase(name);
  }
  for (const std::string& flag : spec.settings->added_flags) options += " " + quoted(flag);
  std::erase_if(params, [&](const auto& param) { return file.gives(param.first, mode); });
  Variables env = spec.env;
  std::erase_if(env, [&](const auto& variable) {
    return file.always([&](const WorkloadConfig& each) {
      const auto axis = each.env.find(variable.first);
      return axis != each.env.end() && axis->second.size() == 1 &&
             to_text(axis->second[0]) == variable.second;
    });
  });
  return options + set_option(params, env);
}

}  // namespace

std::string repeat_by_record(const Settings& settings, const Case& failed, const Device& device) {
  if (settings.side.starts_with("git:")) {  // which only `ab` can build again
    return fmt::format("harness ab {} {} . --only {} --mode {}{}{}", quoted(settings.config),
                       quoted(settings.side), quoted(failed.plugin), name_of(failed.mode),
                       set_option(failed.params, failed.env), device_option(device));
  }
  const std::string folder = settings.config.parent_path();
  std::string command = (folder.empty() ? "" : "cd " + quoted(folder) + " && ") + "harness record";
  if (failed.mode != Mode::timing) command += fmt::format(" --mode {}", name_of(failed.mode));
  command += set_option({}, failed.env);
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
  const bool of_source = spec.info->compilation || spec.settings->compiles_in_run;
  // Only `ab` can compile a side again.
  const bool of_side =
      spec.settings->side.starts_with("git:") || (of_source && !spec.settings->side.empty());
  const bool exec = !of_side && exec_repeats(failed);
  const FileDefaults file(spec);
  const std::string name = file_word(spec.settings->config);
  std::string command =
      (of_side ? fmt::format("harness ab {} {} .", name, quoted(spec.settings->side))
               : fmt::format("harness {} {}", exec ? "exec" : "run", name)) +
      case_options(spec, file, exec ? Mode::timing : spec.mode) +
      (exec ? "" : measuring_options(spec, file)) + device_option(device);
  const auto names_a_file = [](const WorkloadConfig& each) { return each.plugin.ends_with(".so"); };
  if (of_side || of_source || file.always(names_a_file)) return command;
  const std::filesystem::path folder = std::filesystem::path(spec.info->path).parent_path();
  if (folder == installed_plugins() || folder.parent_path() == installed_plugins()) return command;
  // A path that climbs could spell out a home folder in a form that result files cannot hide.
  const std::string relative = std::filesystem::proximate(folder);
  return command + " --plugin-dir " +
         quoted(relative.starts_with("..") ? folder.string() : relative);
}

}  // namespace harness
