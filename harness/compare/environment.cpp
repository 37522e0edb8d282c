#include "compare/environment.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "result/conditions.hpp"

namespace harness {
namespace {

constexpr const char* kNotRecorded = "not recorded";

class Comparer {
 public:
  explicit Comparer(Diff& diff) : diff_(diff) {}

  void devices(const Device& was, const Device& is) {
    differ("device", was.name, is.name);
    if (was.kind != is.kind) {
      return note("One side ran on the CPU and the other on a GPU. Such times are never compared.");
    }
    const bool gpu = is.kind == DeviceKind::gpu;
    if (gpu) differ("GPU UUID", was.uuid, is.uuid);
    if (was.name != is.name) {
      note(fmt::format("The sides ran on different models, {} and {}, so the threshold is wider.",
                       was.name, is.name));
    } else if (was.uuid != is.uuid) {
      note(fmt::format("The sides ran on different {}, so the threshold is wider.",
                       gpu ? "cards of one model" : "hosts"));
    }
  }

  void machines(const Machine& was, const Machine& is) {
    differ("driver", was.driver.version, is.driver.version);
    differ("driver's CUDA", was.driver.cuda, is.driver.cuda);
    differ("host", was.host.name, is.host.name);
    differ("OS", was.host.os, is.host.os);
    differ("CPU", was.host.cpu, is.host.cpu);
    const auto cores = [](const Host& host) {
      return host.cores == 0 ? "" : std::to_string(host.cores);
    };
    differ("CPU cores", cores(was.host), cores(is.host));
    differ("CUPTI", was.cupti, is.cupti);
    differ("checker", was.sanitizer.version, is.sanitizer.version);
    // Release 0.1.0 stored every value of CUDA_*, and no other variable.
    std::array sides{recorded(was.variables), recorded(is.variables)};
    const std::array versions{diff_.before->environment.harness_version,
                              diff_.after->environment.harness_version};
    for (const int side : {0, 1}) {
      if (versions[side] != "0.1.0" || versions[0] == versions[1]) continue;
      for (const auto& entry : sides[1 - side]) {
        if (!entry.first.starts_with("CUDA_")) sides[side].try_emplace(entry.first);
      }
    }
    entries(sides[0], sides[1], "not set");
  }

  void plugins(const PluginBuild& was, const PluginBuild& is) {
    const std::string& name = plugin_ = was.name;
    differ("nvcc", was.nvcc, is.nvcc);
    differ("CUDA runtime", was.runtime, is.runtime);
    differ("Thrust", was.thrust, is.thrust);
    differ("cuRAND", was.curand, is.curand);
    differ("host compiler", was.host_compiler, is.host_compiler);
    differ("architectures", fmt::to_string(fmt::join(was.architectures, " ")),
           fmt::to_string(fmt::join(is.architectures, " ")));
    const auto flags = [](const PluginBuild& plugin) {
      return plugin.flags.empty() ? "none" : fmt::to_string(fmt::join(plugin.flags, " "));
    };
    differ("build flags", flags(was), flags(is));
    differ("file hash", was.hash, is.hash);
    const auto versions = [](const PluginBuild& plugin) {
      Variables known;
      for (const Library& each : plugin.libraries) {
        known[each.name] += fmt::format("{}{}(build {:.8})", each.version,
                                        each.version.empty() ? "" : " ", each.build_id);
      }
      return known;
    };
    const bool listed = !was.libraries.empty() && !is.libraries.empty();
    entries(versions(was), versions(is), listed ? "not loaded" : kNotRecorded);

    if (!was.hash.empty() && was.hash == is.hash) {
      // A launcher such as `env` or `sh` is the same whatever it starts.
      if (!other_arguments_.contains(name)) same_binaries_.push_back(name);
      return;
    }
    // What no compiler is known to have built, such as a script, is expected to load the same ones.
    if (was.nvcc.empty() && was.host_compiler.empty()) return;
    for (const Library& library : was.libraries) {
      if (is_platform(library) || library.build_id.empty() ||
          !std::ranges::contains(is.libraries, library)) {
        continue;
      }
      note(fmt::format("Both builds of {} loaded the same shared library, {} {}.", name,
                       library.name, library.version));
    }
  }

  void arguments(const Case& was, const Case& is) {
    if (!arguments_differ(was, is)) return;
    const auto text = [](const Case& each) {
      return fmt::format("{:.200}", fmt::to_string(fmt::join(each.command, " ")));
    };
    differ("command", text(was), text(is));
    other_arguments_.insert(is.plugin);
  }

  void data_files(const Case& was, const Case& is) {
    for (const auto& [name, hash] : is.files) {
      const std::string old_hash = was.files.contains(name) ? was.files.at(name) : "";
      if (old_hash == hash || !is.params.contains(name)) continue;
      const std::string file = to_text(is.params.at(name));
      differ("hash of " + file, old_hash, hash);
      if (!old_hash.empty()) note(fmt::format("The sides read different data from {}.", file));
    }
  }

  void differ(const std::string& what, const std::string& was, const std::string& is) {
    if (was == is || !said_.insert(fmt::format("{}\n{}\n{}\n{}", plugin_, what, was, is)).second) {
      return;
    }
    diff_.environment.push_back(
        {plugin_, what, was.empty() ? kNotRecorded : was, is.empty() ? kNotRecorded : is});
  }

  void note(const std::string& text) {
    if (said_.insert(text).second) diff_.notes.push_back(text);
  }

  void finish() {
    if (same_binaries_.empty()) return;
    note(fmt::format("Both sides ran the same binary of {}.", fmt::join(same_binaries_, ", ")));
  }

 private:
  void entries(const Variables& was, const Variables& is, const char* absent) {
    Variables names = was;
    names.insert(is.begin(), is.end());
    for (const auto& entry : names) {
      const std::string& name = entry.first;
      differ(name, was.contains(name) ? was.at(name) : absent,
             is.contains(name) ? is.at(name) : absent);
    }
  }

  Diff& diff_;
  std::string plugin_;                     // the one being compared; empty while the machines are
  std::set<std::string> said_;             // so that no note or difference is added twice
  std::set<std::string> other_arguments_;  // the commands whose arguments differ
  std::vector<std::string> same_binaries_;
};

PluginBuild build_of(const Environment& environment, const std::string& name) {
  for (const PluginBuild& plugin : environment.plugins) {
    if (plugin.name == name) return plugin;
  }
  PluginBuild unknown;
  unknown.name = name;
  return unknown;
}

}  // namespace

void compare_environments(Diff& diff) {
  const Environment& was = diff.before->environment;
  const Environment& is = diff.after->environment;
  Comparer comparer(diff);
  for (const auto& [side, result] : {std::pair{"old", diff.before}, {"new", diff.after}}) {
    if (!result->complete) {
      comparer.note(fmt::format("The {} result is incomplete: its job did not finish.", side));
    }
  }
  const auto tool = [](const Result* side) { return side->tool.empty() ? "harness" : side->tool; };
  if (diff.before->tool != diff.after->tool) {
    comparer.note(
        fmt::format("One side is from {} and the other from {}. Such times are never compared.",
                    tool(diff.before), tool(diff.after)));
  } else if (!diff.after->tool.empty()) {
    comparer.note(
        fmt::format("A file from {} is one process, and shows nothing of the noise between "
                    "processes. Where a side has one file, the intervals assume that noise. A "
                    "folder of three or more measures it.",
                    diff.after->tool));
  }
  if (diff.before->revision && diff.after->revision) {
    comparer.differ("revision", to_text(*diff.before->revision), to_text(*diff.after->revision));
  }
  std::set<std::pair<int, int>> devices;
  std::set<std::string> plugins;
  for (const CaseDiff& pair : diff.cases) {
    if (pair.before == nullptr || pair.after == nullptr) continue;
    devices.emplace(pair.before->device, pair.after->device);
    plugins.insert(pair.after->plugin);
    if (pair.before->cache != pair.after->cache) {
      comparer.note(
          "One side ran with a warm cache and the other with a cold one. Such times are not "
          "compared.");
    }
    if (pair.before->load != pair.after->load) {
      comparer.note(
          "One side ran a burst and the other a sustained load. Such times are not compared.");
    }
  }
  for (const auto& [old_index, new_index] : devices) {
    comparer.devices(was.devices[old_index], is.devices[new_index]);
    comparer.machines(machine_of(was, was.devices[old_index]),
                      machine_of(is, is.devices[new_index]));
  }
  for (const CaseDiff& pair : diff.cases) {
    if (pair.before == nullptr || pair.after == nullptr) continue;
    comparer.arguments(*pair.before, *pair.after);
    comparer.data_files(*pair.before, *pair.after);
  }
  comparer.differ("harness", was.harness_version, is.harness_version);
  for (const std::string& name : plugins) comparer.plugins(build_of(was, name), build_of(is, name));
  comparer.finish();
}

}  // namespace harness
