#include "cli/options.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/error.hpp"
#include "base/process/install.hpp"
#include "config/command.hpp"
#include "config/macros.hpp"
#include "config/suggest.hpp"

namespace harness::cli {

namespace fs = std::filesystem;

namespace {

fs::path config_path(const fs::path& written) {
  std::error_code ignored;
  if (exists(written, ignored) && !is_directory(written, ignored)) return written;
  for (const fs::path& shipped :
       {shared_files() / written, shared_files() / "configs" / (written.string() + ".json")}) {
    if (is_regular_file(shipped, ignored)) return shipped;
  }
  return written;
}

// A bare number could be a share or a percentage, so the sign is required.
double share_of(const std::string& text, const char* option) {
  double percent = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), percent).ptr;
  if (std::string_view(end) == "%" && percent >= 0 && percent <= 1e6) return percent / 100;
  throw JobError("{}: '{}' is not a percentage, such as 2% or 0.5%", option, text);
}

std::string slug(std::string_view text) {
  std::string made;
  for (const unsigned char letter : text.substr(0, 40)) {
    const bool kept = std::isalnum(letter) != 0 || letter == '_' || letter == '.';
    if (kept || (!made.empty() && made.back() != '-')) {
      made += kept ? static_cast<char>(std::tolower(letter)) : '-';
    }
  }
  return made;
}

WorkloadConfig workload_of_command(const Selection& selection) {
  if (selection.command[0].empty()) throw JobError("no program is named");
  WorkloadConfig workload;
  workload.plugin = selection.name.empty() ? default_name(selection.command) : selection.name;
  workload.settings.command = selection.command;
  validate_pattern(selection.expect, "--expect");
  workload.settings.expect = selection.expect;
  validate_pattern(selection.kernel, "--kernel");
  workload.settings.scope = {selection.range, selection.kernel};
  workload.settings.timeout_s = selection.timeout_s;
  workload.settings.watchdog_s = selection.watchdog_s.value_or(0);
  return workload;
}

// A command declares no parameters, so --set may give any `{x}` in it its values.
void declare_set(WorkloadConfig& workload, const Words& set) {
  for (const std::string& text : set) {
    for (const auto& [name, values] : parse_assignments(text, "--set")) {
      if (!mentions(workload.settings.command, name)) continue;
      for (Axes& axes : workload.params) axes[name] = values;
    }
  }
}

Axes axes_of(const Words& texts, const char* option) {
  Axes axes;
  for (const std::string& text : texts) {
    for (auto& [name, values] : parse_assignments(text, option)) axes[name] = std::move(values);
  }
  return axes;
}

std::vector<WorkloadConfig> workloads_in(const fs::path& path) {
  if (const auto workload = workload_of_plugin(path)) return {*workload};
  return read_config(path);
}

void add_macros(std::vector<WorkloadConfig>& workloads, const Selection& selection) {
  if (!selection.defines.empty() && std::ranges::none_of(workloads, is_source)) {
    throw JobError("-D needs a plugin that is a .cu or .cpp file");
  }
  Words defines = selection.defines;
  for (std::string& text : defines) text += !text.contains('=') ? "=1" : "";
  const Axes added = axes_of(defines, "-D");
  const Axes set = axes_of(selection.set, "--set");
  for (WorkloadConfig& workload : workloads) {
    if (is_source(workload)) add_macro_axes(workload, added, set);
  }
}

// A folder is written from the current one, and nvcc runs in the config's.
void add_given_flags(std::vector<WorkloadConfig>& workloads, const Selection& selection) {
  for (const auto& [option, values] : {std::pair<std::string, Words>{"-I", selection.include_dirs},
                                       {"-L", selection.library_dirs},
                                       {"-l", selection.libraries}}) {
    if (!values.empty() && std::ranges::none_of(workloads, is_source))
      throw JobError("{} needs a plugin that is a .cu or .cpp file", option);
    for (WorkloadConfig& workload : workloads) {
      for (const std::string& value : is_source(workload) ? values : Words{}) {
        const bool as_written = option == "-l" || value.starts_with('/');
        const fs::path from_config =
            (fs::current_path() / value).lexically_normal().lexically_relative(folder_of(workload));
        workload.build.flags.push_back(option + (as_written ? value : from_config.string()));
        workload.settings.added_flags.push_back(option + value);
      }
    }
  }
}

void add_reference(std::vector<WorkloadConfig>& workloads, const std::string& task) {
  if (task.empty()) return;
  if (std::ranges::none_of(workloads, is_python))
    throw JobError("--reference needs a solution that is a .py file");
  for (WorkloadConfig& workload : workloads) {
    if (!is_python(workload)) continue;
    workload.reference = task;
    workload.settings.added_flags.push_back("--reference=" + task);
  }
}

}  // namespace

std::vector<WorkloadConfig> workloads_of(const Selection& selection) {
  std::vector<WorkloadConfig> workloads;
  for (const std::string& config : selection.configs) {
    for (WorkloadConfig& each : workloads_in(config_path(config))) {
      if (selection.timeout_s) each.settings.timeout_s = selection.timeout_s;
      workloads.push_back(std::move(each));
    }
  }
  if (!selection.command.empty()) workloads.push_back(workload_of_command(selection));
  for (WorkloadConfig& workload : workloads) declare_set(workload, selection.set);
  add_macros(workloads, selection);
  add_given_flags(workloads, selection);
  add_reference(workloads, selection.reference);
  return workloads;
}

CaseChoice choice_of(const Selection& selection) {
  Overrides overrides;
  overrides.set = axes_of(selection.set, "--set");
  overrides.best = selection.best;
  for (const std::string& name : selection.modes) {
    overrides.modes.push_back(parse_mode(name, "--mode"));
  }
  for (const std::string& name : selection.caches) {
    overrides.caches.push_back(parse_cache(name, "--cache"));
  }
  for (const std::string& name : selection.loads) {
    overrides.loads.push_back(parse_load(name, "--load"));
  }
  if (!selection.baseline.empty()) {
    overrides.baseline = parse_baseline(selection.baseline, "--baseline");
  }
  return {overrides, selection.only};
}

Policy policy_of(const SamplingOptions& sampling) {
  return {sampling.runs, share_of(sampling.precision, "--precision"), sampling.budget_s};
}

DiffOptions options_of(const Judging& judging) {
  const auto verdicts = names_of(Verdict{});
  Words valid(verdicts.begin(), verdicts.end());
  valid.emplace_back(kOutputChanged);
  for (const std::string& name : judging.allow) {
    if (!std::ranges::contains(valid, name)) {
      throw JobError("--allow: '{}' is not a verdict; {}", name, suggest(name, valid));
    }
  }
  return {share_of(judging.threshold, "--threshold"),
          {judging.allow.begin(), judging.allow.end()},
          !judging.fail_on.empty()};
}

std::string stem_for(const Selection& selection, const Result& head) {
  const Device& device = head.environment.devices.at(0);
  std::string_view model = device.name;
  if (model.starts_with("NVIDIA ")) model.remove_prefix(7);
  std::string stem =
      slug(selection.configs.empty() ? head.environment.plugins.at(0).name
                                     : fs::path(selection.configs[0]).stem().string());
  if (selection.configs.size() > 1) stem += fmt::format("+{}", selection.configs.size() - 1);
  stem += "-" + (device.kind == DeviceKind::cpu ? "cpu" : slug(model));
  if (const std::string& runtime = head.environment.plugins.at(0).runtime; !runtime.empty()) {
    stem += "-cuda" + slug(runtime);
  }
  if (head.shard) stem += fmt::format("-shard{}of{}", head.shard->index, head.shard->count);
  return stem;
}

}  // namespace harness::cli
