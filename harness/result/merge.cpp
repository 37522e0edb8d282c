#include "result/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "result/conditions.hpp"

namespace harness {
namespace {

void require_one_job(const std::vector<NamedResult>& shards) {
  std::map<int, std::string> seen;
  const NamedResult* revised = nullptr;  // the last shard that knows its revision
  for (const NamedResult& shard : shards) {
    const auto& [name, result] = shard;
    if (!result.shard) {
      throw JobError("{} is not a shard; shards come from runs with --shard I/N", name);
    }
    const NamedResult& first = shards[0];
    if (result.job != first.result.job || result.shard->count != first.result.shard->count) {
      throw JobError("{} and {} are shards of different jobs", first.name, name);
    }
    if (const auto what =
            changed_variable(first.result.environment.variables, result.environment.variables)) {
      throw JobError("{} differs between {} and {}", *what, first.name, name);
    }
    if (result.label != first.result.label) {
      throw JobError("{} has the label '{}', but {} has '{}'", first.name, first.result.label, name,
                     result.label);
    }
    if (result.revision && revised != nullptr &&
        revised->result.revision.value().commit != result.revision->commit) {
      throw JobError("{} is of the revision {}, but {} of {}", revised->name,
                     to_text(revised->result.revision.value()), name, to_text(*result.revision));
    }
    if (result.revision) revised = &shard;
    if (const auto [twin, added] = seen.try_emplace(result.shard->index, name); !added) {
      throw JobError("shard {}/{} is doubled: {} and {}", result.shard->index, result.shard->count,
                     twin->second, name);
    }
  }
}

void add_plugins(std::vector<PluginBuild>& plugins, const NamedResult& shard) {
  for (const PluginBuild& plugin : shard.result.environment.plugins) {
    const auto known = std::ranges::find_if(
        plugins, [&](const PluginBuild& each) { return each.name == plugin.name; });
    if (known == plugins.end()) {
      plugins.push_back(plugin);
      continue;
    }
    if (known->hash != plugin.hash) {
      throw JobError("{} ran another build of {} than the shards before it", shard.name,
                     plugin.name);
    }
    // The C library and the driver may differ from machine to machine.
    std::vector<Library> own = plugin.libraries;
    std::erase_if(own, is_platform);
    if (const auto what = changed_library(known->libraries, own)) {
      throw JobError("{} ran {} with another build of {} than the shards before it", shard.name,
                     plugin.name, *what);
    }
    add_libraries(known->libraries, plugin.libraries);
  }
}

}  // namespace

int add_device(Environment& merged, Device device, const Machine& machine) {
  for (std::size_t i = 0; i < merged.devices.size(); ++i) {
    const Device& known = merged.devices[i];
    if (known.uuid == device.uuid && known.name == device.name &&
        (!known.uuid.empty() || known.index == device.index) &&
        machine_of(merged, known) == machine) {
      return static_cast<int>(i);
    }
  }
  if (machine != static_cast<const Machine&>(merged)) device.machine = machine;
  merged.devices.push_back(std::move(device));
  return static_cast<int>(merged.devices.size()) - 1;
}

Merged merge(std::vector<NamedResult> shards) {
  require_one_job(shards);
  std::sort(shards.begin(), shards.end(),
            [](auto& a, auto& b) { return a.result.shard->index < b.result.shard->index; });
  for (NamedResult& shard : shards) {  // one from release 0.1.0 may hold a secret
    shard.result.environment.variables = recorded(shard.result.environment.variables);
  }
  Merged merged;
  Result& all = merged.result;
  const Result& first = shards.at(0).result;
  all.job = first.job;
  all.label = first.label;
  all.started = first.started;
  all.not_run = first.not_run;
  static_cast<Machine&>(all.environment) = first.environment;
  all.environment.harness_version = first.environment.harness_version;

  std::set<int> present;
  for (NamedResult& shard : shards) {
    Result& result = shard.result;
    present.insert(result.shard->index);
    if (!result.complete) {
      merged.gaps.push_back(
          fmt::format("shard {} ({}) is unfinished", result.shard->index, shard.name));
    }
    all.started = std::min(all.started, result.started);
    if (result.revision && (!all.revision || !result.revision->clean))
      all.revision = result.revision;
    add_plugins(all.environment.plugins, shard);
    for (Case& each : result.cases) {
      const Device& device = result.environment.devices[each.device];
      each.device = add_device(all.environment, device, machine_of(result.environment, device));
      all.cases.push_back(std::move(each));
    }
  }
  for (int index = 1; index <= first.shard->count && merged.gaps.size() < 1000; ++index) {
    if (!present.contains(index)) {
      merged.gaps.push_back(fmt::format("shard {}/{} is missing", index, first.shard->count));
    }
  }
  all.complete = merged.gaps.empty();
  return merged;
}

}  // namespace harness
