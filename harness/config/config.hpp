// A config file, checked for its shape but not yet against any plugin. See docs/reference.md.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "result/case.hpp"

namespace harness {

inline constexpr std::size_t kConfigLimitBytes = std::size_t{16} << 20;
inline constexpr std::size_t kConfigLimitDepth = 64;
inline constexpr std::size_t kCaseLimit = 100'000;

// Every combination of one value for each name is a case.
using Axes = std::map<std::string, std::vector<Value>>;

// Shell patterns for findings that are known to be harmless.
struct Suppression {
  std::string kind = "*";
  std::string function = "*";
  std::string file = "*";
  int line = 0;  // any
};

// What a workload's cases share.
struct Settings {
  std::filesystem::path config;
  std::optional<double> timeout_s;
  double watchdog_s = 0;  // none
  std::vector<Suppression> suppress;
  std::vector<std::string> command;       // in place of a plugin, with its `{x}` not yet filled in
  std::string expect;                     // a regular expression for the command's output
  Scope scope;                            // the part of the command's work that is judged
  std::vector<std::string> added_macros;  // by -D
  std::vector<std::string> added_flags;   // by -I, -L and -l, as they were written
  std::string side;                       // of `ab`, as it was written; empty for the working tree
  bool compiles_in_run = false;           // so its default deadline is longer
};

// How a workload is built.
struct BuildConfig {
  std::vector<std::string> command;            // the project's own build, which runs first
  std::vector<std::string> from_working_tree;  // for every git: side
  // For a source.
  std::vector<std::string> flags;
  std::vector<std::string> sources;  // beside the plugin's own
  std::string name;                  // in place of the one that it declares
  bool operator==(const BuildConfig&) const = default;
};

struct WorkloadConfig {
  std::string where;                 // "a.json: workloads[1]." or "a.json: ", for messages
  std::string plugin;                // or a command's name
  std::vector<Axes> params{Axes{}};  // their union
  std::vector<Mode> modes{Mode::timing};
  std::map<Mode, Axes> mode_params;
  Axes defines;
  BuildConfig build;
  Params baseline;
  std::vector<std::string> best;
  Axes env;
  std::vector<Cache> caches{Cache::cold};
  std::vector<Load> loads{Load::burst};
  // For a Python file.
  std::filesystem::path reference;  // a KernelBench task, from the current folder
  // By variant: the parameters that it does not read, and so runs only at their defaults.
  std::map<std::string, std::vector<std::string>> unread;
  Settings settings;
};

inline bool is_source_file(std::string_view path) {
  return path.ends_with(".cu") || path.ends_with(".cpp");
}

inline bool is_source(const WorkloadConfig& workload) {
  return workload.settings.command.empty() && is_source_file(workload.plugin);
}

inline bool is_python(const WorkloadConfig& workload) {
  return workload.settings.command.empty() && workload.plugin.ends_with(".py");
}

// A source, a .py or a .so file, at its defaults. Nothing for any other.
std::optional<WorkloadConfig> workload_of_plugin(const std::filesystem::path& path);

// Both throw JobError, naming the file, the key and what was wrong.
std::vector<WorkloadConfig> parse_config(std::string_view text, const std::filesystem::path& path);
std::vector<WorkloadConfig> read_config(const std::filesystem::path& path);

// "n=1,2,variant=tuned": a piece without `=` is one more value. `\,` is a comma, and a
// value may be a range.
Axes parse_assignments(std::string_view text, std::string_view where);

// "variant=curand"
Params parse_baseline(std::string_view text, std::string_view where);

Mode parse_mode(const std::string& name, std::string_view where);
Cache parse_cache(const std::string& name, std::string_view where);
Load parse_load(const std::string& name, std::string_view where);

// Whether a name in `--set` is meant for the worker's environment.
bool is_variable(const std::string& name);

// Throws unless a worker may be given the variable.
void validate_variable(const std::string& name, std::string_view where);

}  // namespace harness
