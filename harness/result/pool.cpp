#include "result/pool.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/error.hpp"
#include "result/launch_key.hpp"

namespace harness {
namespace {

template <class T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

// Keeps the lists that both have.
template <class Map>
void append_shared(Map& to, const Map& more) {
  std::erase_if(to, [&](const auto& entry) { return !more.contains(entry.first); });
  for (auto& [name, values] : to) append(values, more.at(name));
}

void add_runs(Timing& to, const Timing& more) {
  const int earlier = run_count(to);
  append_shared(to.runs, more.runs);
  append_shared(to.series, more.series);
  append(to.sm_clock_mhz, more.sm_clock_mhz);
  for (const int run : more.disturbed_runs)
    to.disturbed_runs.push_back(earlier + std::min(run, INT32_MAX / 2));
  for (const std::string& cause : more.disturbances) {
    if (!std::ranges::contains(to.disturbances, cause)) to.disturbances.push_back(cause);
  }
  to.scaled_to_mhz = 0;
  to.timer = std::max(to.timer, more.timer);
  if (!to.runs.empty() && !to.runs.contains(to.timer)) to.timer = to.runs.rbegin()->first;
}

void add_case(Case& to, Case more, const std::string& folder) {
  if (is_failure(to.status) || more.status == Status::skipped) return;
  if (to.status == Status::skipped || is_failure(more.status)) {
    to = std::move(more);
    return;
  }
  if (to.scope != more.scope || arguments_differ(to, more)) {
    throw JobError(
        "the files in {} ran {} with different arguments, ranges or kernels, so they are not runs "
        "of one thing",
        folder, to_text(to));
  }
  to.peak_device_bytes = std::max(to.peak_device_bytes, more.peak_device_bytes);
  to.verified = to.verified && more.verified;
  if (to.output_digest != more.output_digest) to.output_digest.clear();
  if (!to.timing || !more.timing) return;
  append_runs(to, run_count(*to.timing), more, run_count(*more.timing));
  add_runs(*to.timing, *more.timing);
  if (to.timing->runs.empty())
    throw JobError("the files in {} time {} with no timer in common", folder, to_text(to));
}

// Cards of one model share their cases' runs, unless one file has several of them.
std::vector<int> add_devices(std::vector<Device>& to, const std::vector<Device>& more) {
  std::vector<int> places;
  for (const Device& device : more) {
    int place = 0;
    while (place < std::ssize(to) &&
           (to[place].name != device.name || std::ranges::contains(places, place)))
      ++place;
    if (place == std::ssize(to)) to.push_back(device);
    if (to[place].uuid != device.uuid) to[place].uuid = "several";
    places.push_back(place);
  }
  return places;
}

void add_plugins(std::vector<PluginBuild>& to, const std::vector<PluginBuild>& more,
                 const std::string& folder) {
  for (const PluginBuild& plugin : more) {
    const auto known = std::ranges::find(to, plugin.name, &PluginBuild::name);
    if (known == to.end()) {
      to.push_back(plugin);
    } else if (known->hash != plugin.hash) {
      throw JobError(
          "the files in {} are of different builds of {}, so they are not runs of one thing; "
          "`harness history` shows a series",
          folder, plugin.name);
    }
  }
}

}  // namespace

Result pool(std::vector<Result> results, const std::string& folder) {
  if (results.size() == 1) return std::move(results[0]);
  std::set<std::string> programs;
  for (const Result& each : results) programs.insert(each.job);
  Result all = results.at(0);
  all.cases.clear();
  std::unordered_map<std::string, std::size_t> places;
  for (Result& next : results) {
    if (next.tool != all.tool) throw JobError("the files in {} are from different tools", folder);
    all.complete = all.complete && next.complete;
    add_plugins(all.environment.plugins, next.environment.plugins, folder);
    const std::vector<int> devices = add_devices(all.environment.devices, next.environment.devices);
    for (Case& each : next.cases) {
      each.device = devices[each.device];
      // Another tool's programs may each have a benchmark of one name.
      if (!all.tool.empty() && programs.size() > 1) each.plugin = next.job + ":" + each.plugin;
      const auto [place, added] = places.try_emplace(key_of(each, each.device), all.cases.size());
      added ? all.cases.push_back(std::move(each))
            : add_case(all.cases[place->second], std::move(each), folder);
    }
  }
  return all;
}

}  // namespace harness
