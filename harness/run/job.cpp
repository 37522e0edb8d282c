#include "run/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <ranges>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/process/interrupt.hpp"
#include "base/secrets.hpp"
#include "base/units.hpp"
#include "diagnose/notes.hpp"
#include "result/conditions.hpp"
#include "result/privacy.hpp"
#include "run/modes/modes.hpp"

namespace harness {
namespace {

// Of everything in the configs that can change an outcome, apart from deadlines: a job that ran out
// of time may be resumed with more.
std::string job_hash(const std::vector<CaseSpec>& cases) {
  std::string text;
  for (const CaseSpec& spec : cases) {
    std::string line =
        fmt::format("{} {} {}", key_of(spec), spec.settings->watchdog_s, to_text(spec.baseline));
    for (const Suppression& rule : spec.settings->suppress) {
      line += fmt::format(" {} {} {} {}", rule.kind, rule.function, rule.file, rule.line);
    }
    for (const std::string& word : without_secrets(spec.settings->command))
      line += " " + hash_of(anonymous(word));
    if (const Scope& scope = spec.settings->scope; scope != Scope{})
      line += fmt::format(" {} {}", hash_of(scope.range), scope.kernel);
    for (const std::string& name : spec.best) line += " best " + name;
    for (const auto& file : spec.files) line += " " + file.second;
    text += hash_of(line + spec.settings->expect);
  }
  return hash_of(text);
}

OwnTime own_time_of(const std::deque<CaseRecord>& records, bool interpreted) {
  OwnTime own;
  for (const CaseRecord& record : records) {
    if (!traits_of(record.spec().mode).timed || record.target().traits().interpreted != interpreted)
      continue;
    own.checks_s += record.state().all_checks_ns / 1e9;
    own.setups_s += record.state().all_setups_ns / 1e9;
  }
  return own;
}

}  // namespace

Result head_for(const std::vector<CaseSpec>& cases, DeviceMonitor& monitor) {
  Result head;
  head.complete = false;
  head.started = utc_text(std::time(nullptr));
  head.job = job_hash(cases);
  head.environment.devices = monitor.devices();
  static_cast<Machine&>(head.environment) = monitor.machine();
  head.environment.harness_version = HARNESS_VERSION;
  std::set<std::string> seen;
  std::unordered_set<std::uint64_t> stored;
  for (const CaseSpec& spec : cases) {
    if (seen.insert(spec.plugin).second) {
      // A result lists the libraries that the cases' own workers load.
      head.environment.plugins.emplace_back(spec.info->build).libraries.clear();
    }
    if (!stored.insert(hash_bits(stored_key_of(spec, 0))).second) {
      throw JobError(
          "two cases would be stored as {}, since a result writes the home folder as ~; keep one",
          anonymous(to_text(spec)));
    }
  }
  return head;
}

Job::Job(std::vector<Side> sides, DeviceMonitor& monitor, const Policy& policy,
         const Strategy& strategy)
    : sides_(std::move(sides)), monitor_(monitor), policy_(policy) {
  const std::vector<Result> heads = results();
  for (const Device& device : heads.at(0).environment.devices) {
    const auto index = static_cast<int>(devices_.size());
    devices_.push_back({device, monitor_, policy_, strategy, *this, heads});
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      for (const CaseSpec& spec : sides_[side].cases) {
        records_.emplace_back(spec, sides_[side].targets.at(spec.plugin)->build_for(spec.params),
                              side, index, policy_);
        total_ += records_.back().runs_due();
      }
    }
  }
}

void Job::on_start(const CaseRecord& record) {
  const std::lock_guard lock(mutex_);
  progress_.show(done_, total_,
                 fmt::format("{} {}",
                             record.runs() < record.runs_due() ? name_of(record.spec().mode)
                                                               : "a further run of",
                             to_text(record.spec())));
}

void Job::on_sanitizer(const Sanitizer& sanitizer) {
  const std::lock_guard lock(mutex_);
  for (Side& side : sides_) {
    side.head.environment.sanitizer = sanitizer;
    side.journal.record_head(side.head);
  }
}

void Job::on_timed() {
  const std::lock_guard lock(mutex_);
  if (++devices_timed_ == devices_.size()) monitor_.dismiss();
}

std::string Job::on_attachment(const CaseRecord& record, std::string_view extension,
                               const std::string& text) {
  std::filesystem::path path = sides_[record.side()].journal.path();
  if (is_stream(path)) return {};
  path.replace_extension(
      fmt::format("{}-{:.8}.{}", record.device(), hash_of(key_of(record.spec())), extension));
  write_file(path, text);
  return path.filename();
}

void Job::resume() {
  for (std::size_t index = 0; index < sides_.size(); ++index) {
    Side& side = sides_[index];
    std::optional<Result> earlier = side.journal.earlier();
    if (!earlier) continue;
    require_same_job(*earlier, side.head, side.journal.path());
    std::set<std::string> seen;
    for (const CaseSpec& spec : side.cases) {
      if (!seen.insert(spec.plugin).second) continue;
      require_same_libraries(*earlier, spec.plugin, spec.info->build.libraries,
                             side.journal.path());
    }
    side.head.started = earlier->started;
    side.head.environment.plugins = earlier->environment.plugins;
    side.head.environment.sanitizer = earlier->environment.sanitizer;
    std::unordered_map<std::string, Case*> finished;
    for (Case& each : earlier->cases) finished[stored_key_of(each, each.device)] = &each;
    for (CaseRecord& record : records_) {
      const auto found = finished.find(stored_key_of(record.spec(), record.device()));
      if (record.side() == index && found != finished.end()) {
        // As this job spells them, where the file has placeholders for private text.
        static_cast<CaseId&>(*found->second) = record.spec();
        found->second->baseline = record.spec().baseline;
        record.resume(*found->second, earlier->complete);
      }
      count(record);
    }
    progress_.say(fmt::format("resuming {}: {} of {} runs are done", side.journal.path().string(),
                              done_, total_));
    side.resumed = side.head;
  }
}

void Job::count(const CaseRecord& record) {
  const int due = record.runs_due();
  const int done = record.is_closed() ? due : std::min(record.runs(), due);
  done_ += done - std::exchange(counted_[&record], done);
}

Case Job::result_of(const CaseRecord& record) const {
  const DeviceJob& job = devices_[record.device()];
  Case result = record.result(job.context_of(record.spec()));
  if (is_failure(result.status))
    result.repeat = record.target().repeat_command(record.spec(), result, job.device);
  return result;
}

void Job::on_news(const CaseRecord& record, const std::vector<Library>& libraries) {
  const std::optional<Case> result =
      record.has_result() ? std::optional(result_of(record)) : std::nullopt;
  const std::lock_guard lock(mutex_);
  Side& side = sides_[record.side()];
  // A library that the plugin opens for itself shows only now, before its run is kept.
  if (side.resumed) {
    require_same_libraries(*side.resumed, record.spec().plugin, libraries, side.journal.path());
  }
  for (PluginBuild& plugin : side.head.environment.plugins) {
    if (plugin.name == record.spec().plugin && add_libraries(plugin.libraries, libraries)) {
      side.journal.record_head(side.head);
    }
  }
  if (result) side.journal.record(*result);
  count(record);
}

std::vector<Result> Job::results() const {
  std::vector<Result> results;
  results.reserve(sides_.size());
  for (const Side& side : sides_) results.push_back(side.head);
  for (const CaseRecord& record : records_) {
    if (record.has_result()) results[record.side()].cases.push_back(result_of(record));
  }
  return results;
}

void Job::run_device(std::size_t device) {
  const DeviceJob& job = devices_[device];
  for (CaseRecord& record : records_) {
    if (record.device() != static_cast<int>(device) || record.is_closed()) continue;
    if (const auto defect = record.target().defect()) job.end(record, *defect);
  }
  const Descriptor lock = lock_gpu(job.device, [&] {
    const std::lock_guard guard(mutex_);
    progress_.say(fmt::format("waiting for another run to finish with GPU {}", job.device.index));
  });
  for (const auto [mode, run_mode] : std::views::enumerate(kModeRunners)) {
    Records due;
    for (CaseRecord& record : records_) {
      if (record.device() == static_cast<int>(device) && !record.is_closed() &&
          std::to_underlying(record.spec().mode) == mode) {
        due.push_back(&record);
      }
    }
    run_mode(job, due);
  }
}

std::vector<Result> Job::run() {
  const std::vector<Result> so_far = results();
  for (std::size_t i = 0; i < sides_.size(); ++i) {
    Journal& journal = sides_[i].journal;
    if (const std::string aside = journal.begin(sides_[i].resumed.has_value()); !aside.empty()) {
      progress_.say(fmt::format("the runs of an unfinished job were moved to {}", aside));
    }
    journal.record_head(so_far[i]);
    for (const Case& each : so_far[i].cases) journal.record(each);
  }

  const Clock::time_point began = Clock::now();
  std::vector<std::future<bool>> devices;
  for (std::size_t device = 0; device < devices_.size(); ++device) {
    devices.push_back(std::async(std::launch::async, [&, device] {
      try {
        run_device(device);
        return true;
      } catch (const Interrupted&) {
        return false;
      } catch (...) {
        interrupt_waits();  // the other devices' too
        throw;
      }
    }));
  }
  bool complete = true;
  for (std::future<bool>& device : devices) complete = device.get() && complete;
  progress_.clear();
  const double seconds = seconds_since(began) * static_cast<double>(devices_.size());
  const auto advice =
      advice_on_speed(own_time_of(records_, false), own_time_of(records_, true), seconds);
  if (advice) progress_.say(*advice);

  std::vector<Result> all = results();
  for (std::size_t i = 0; i < sides_.size(); ++i) {
    all[i].complete = complete;
    sides_[i].journal.finish(all[i]);
  }
  return all;
}

}  // namespace harness
