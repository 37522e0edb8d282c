// NVBench's --json and --jsonbin. A benchmark stands for a plugin, and its axes for parameters.
#include <cstring>

#include "base/disk.hpp"
#include "result/files/foreign.hpp"

namespace harness {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kSampleLimitBytes = std::size_t{256} << 20;

// Each summary's values, by its tag and their names.
using Summaries = std::map<std::string, std::map<std::string, Json>>;

// NVBench writes null for an empty list.
const Json& list_at(const Json& object, const char* key) {
  static const Json kNone = Json::array();
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? kNone : *found;
}

Summaries summaries_of(const Json& state) {
  Summaries all;
  for (const Json& summary : list_at(state, "summaries")) {
    auto& values = all[summary.at("tag").get<std::string>()];
    for (const Json& each : list_at(summary, "data")) {
      values[each.at("name").get<std::string>()] = each.at("value");
    }
  }
  return all;
}

std::optional<double> figure(Summaries& summaries, const std::string& tag) {
  if (!summaries.contains(tag)) return std::nullopt;
  return amount_of(summaries[tag]["value"]);
}

Device device_of(const Json& json) {
  const auto count = [&](const char* key) {
    return std::min(amount_of(json.value(key, Json(0))), 1e15);
  };
  const auto small = [](double value) { return static_cast<int>(std::min(value, 1e9)); };
  Device device;
  device.kind = DeviceKind::gpu;
  device.name = json.at("name");
  device.index = small(count("id"));
  device.architecture = small(count("sm_version") / 10);
  device.processors = small(count("number_of_sms"));
  device.clock_mhz = small(count("sm_default_clock_rate") / 1e6);
  device.memory_bytes = static_cast<std::int64_t>(count("global_memory_size"));
  device.l2_bytes = static_cast<std::int64_t>(count("l2_cache_size"));
  device.peak_bytes_per_s = count("global_memory_bus_bandwidth");
  return device;
}

// The index of the device with this `id`. A null one is the CPU.
int device_in(Environment& environment, const Json& id) {
  std::vector<Device>& devices = environment.devices;
  const auto found = std::ranges::find_if(devices, [&](const Device& each) {
    return each.kind == DeviceKind::cpu ? id.is_null() : id == each.index;
  });
  if (found != devices.end()) return static_cast<int>(found - devices.begin());
  if (!id.is_null()) throw JobError("a state has the device {:.20}, which is not listed", dump(id));
  devices.emplace_back().name = "CPU";
  return static_cast<int>(devices.size() - 1);
}

// The summary names a file as it was when NVBench ran. Its last folder is looked for beside the
// JSON, since both may have been moved. No samples are returned if it is not there.
Run samples_of(std::map<std::string, Json>& summary, const fs::path& json_path) {
  const fs::path written = summary["filename"].get<std::string>();
  const fs::path path =
      json_path.parent_path() / written.parent_path().filename() / written.filename();
  std::error_code missing;
  if (!is_regular_file(path, missing)) return {};
  const std::string bytes = read_file(path, kSampleLimitBytes, "sample file");
  std::vector<float> seconds(bytes.size() / sizeof(float));
  if (static_cast<double>(bytes.size()) != amount_of(summary["size"]) * sizeof(float)) {
    throw JobError("{} does not hold the {} samples that it should", path.string(),
                   amount_of(summary["size"]));
  }
  std::memcpy(seconds.data(), bytes.data(), seconds.size() * sizeof(float));
  Run samples;
  samples.reserve(seconds.size());
  for (const float each : seconds) samples.push_back(amount_of(each) * 1e9);
  return samples;
}

// Its cold measurement, and its batch measurement as the same case with a warm cache.
void add_state(Result& result, Case row, const Json& state, const fs::path& path) {
  for (const Json& axis : list_at(state, "axis_values")) {
    const Json& value = axis.at("value");
    const std::string text = value.is_string() ? value.get<std::string>() : dump(value);
    row.params[axis.at("name")] =
        axis.value("type", "") == "string" ? Value(text) : number_in(text).value_or(text);
  }
  if (state.value("is_skipped", false)) {
    // NVBench reports an exception as a skip.
    const std::string reason = state.value("skip_reason", "");
    (reason.starts_with("Unexpected error") ? set_failed : set_skipped)(row, reason);
    return result.cases.push_back(std::move(row));
  }
  Summaries summaries = summaries_of(state);
  const auto cold_s = figure(summaries, "nv/cold/time/gpu/mean");
  if (cold_s) {
    row.work.items = figure(summaries, "nv/cold/bw/item_rate").value_or(0) * *cold_s;
    row.work.bytes = figure(summaries, "nv/cold/bw/global/bytes_per_second").value_or(0) * *cold_s;
  }
  const std::size_t earlier = result.cases.size();
  const auto add = [&](std::optional<double> seconds, Cache cache, const char* samples_tag) {
    if (!seconds) return;
    Case& timed = result.cases.emplace_back(row);
    timed.cache = cache;
    set_time(timed, result.tool, Timer::nvbench, {*seconds * 1e9});
    if (!summaries.contains(samples_tag)) return;
    if (Run samples = samples_of(summaries[samples_tag], path); !samples.empty()) {
      set_time(timed, result.tool, Timer::nvbench_samples, std::move(samples));
    }
  };
  add(cold_s, Cache::cold, "nv/json/bin:nv/cold/sample_times");
  if (!cold_s) {
    add(figure(summaries, "nv/cpu_only/time/cpu/mean"), Cache::cold,
        "nv/json/bin:nv/cpu_only/sample_times");
  }
  add(figure(summaries, "nv/batch/time/gpu/mean"), Cache::warm, "");
  if (result.cases.size() > earlier) return;
  set_failed(row, "NVBench recorded no time");
  result.cases.push_back(std::move(row));
}

}  // namespace

Result from_nvbench(const Json& document, const fs::path& path) {
  const Json& meta = document.at("meta");
  if (const Json& major = meta.at("version").at("json").at("major"); major != 1) {
    throw JobError("its format has the version {:.20}, and this harness reads 1", dump(major));
  }
  Result result;
  result.tool = "NVBench";
  if (const Json& argv = list_at(meta, "argv"); !argv.empty()) {
    result.job = fs::path(argv.at(0).get<std::string>()).filename();
  }
  for (const Json& device : list_at(document, "devices")) {
    result.environment.devices.push_back(device_of(device));
  }
  for (const Json& benchmark : list_at(document, "benchmarks")) {
    Case row;
    row.plugin = benchmark.at("name");
    // A benchmark with no GPU lists no devices. Its states' `device` is then any number.
    const bool on_cpu = benchmark.contains("devices") && benchmark["devices"].empty();
    for (const Json& state : list_at(benchmark, "states")) {
      row.device = device_in(result.environment, on_cpu ? Json() : state.value("device", Json()));
      add_state(result, row, state, path);
    }
  }
  return result;
}

}  // namespace harness
