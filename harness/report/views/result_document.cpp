// The report of one result: its devices, a table for each plugin and mode, and then each failure.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/units.hpp"
#include "compare/baseline.hpp"
#include "report/views/documents.hpp"
#include "report/views/groups.hpp"
#include "report/views/kernel_documents.hpp"
#include "result/foreign_timers.hpp"
#include "stats/centre.hpp"
#include "stats/levels.hpp"

namespace harness {
namespace {

void add_devices(Document& document, const Result& result) {
  const Environment& environment = result.environment;
  for (std::size_t i = 0; i < environment.devices.size(); ++i) {
    const Device& device = environment.devices[i];
    const Machine& machine = machine_of(environment, device);
    std::string text =
        environment.devices.size() > 1
            ? fmt::format("Device {}{}{}: ", i, machine.host.name.empty() ? "" : ", on ",
                          machine.host.name)
            : "";
    if (!result.tool.empty()) {
      text += fmt::format("{}, timed by {}", device.name, result.tool);
    } else if (device.kind == DeviceKind::cpu) {
      text += fmt::format("Ran on the CPU ({}, {} cores)", device.name, device.processors);
    } else {
      text += fmt::format("{} (sm_{})", device.name, device.architecture);
      if (!machine.driver.version.empty()) text += ", driver " + machine.driver.version;
    }
    if (!device.note.empty()) text += ": " + device.note;
    document.emplace_back(Line{text});
  }
  if (!result.complete) {
    document.emplace_back(Line{"This result is incomplete: its job did not finish."});
  }
}

std::string percent_text(double share) {
  return fmt::format("{:.{}f}%", 100 * share, share < 0.1 ? 1 : 0);
}

std::string throughput_text(const Case& each, const Device& device) {
  if (is_impossible(each)) return "impossible";
  const std::map<std::string, double> rates = rates_of(each);
  if (rates.contains("flops")) {
    return si_text(rates.at("flops"), "FLOP/s") + flop_share_text(rates.at("flops"), each, device);
  }
  if (rates.contains("items")) return si_text(rates.at("items"), "/s");
  if (rates.empty()) return {};
  const double rate = rates.at("bytes");
  return si_text(rate, "B/s") +
         (device.peak_bytes_per_s > 0
              ? fmt::format(" {:2.0f}%", 100 * rate / device.peak_bytes_per_s)
              : "");
}

std::string speedup_text(const std::optional<Ratio>& ratio) {
  if (!ratio) return "baseline";
  const std::string text = ratio->value < 0.1
                               ? fmt::format("1/{:.0f}x", 1 / ratio->value)
                               : fmt::format("{:.{}f}x", ratio->value, ratio->value < 100 ? 2 : 0);
  return ratio->ci95
             ? fmt::format("{} ±{}", text, percent_text((*ratio->ci95)[1] / ratio->value - 1))
             : text;
}

Cell status_cell(const Case& each) {
  if (each.status != Status::ok) {
    return {std::string(name_of(each.status)),
            is_failure(each.status) ? Tone::bad : Tone::doubtful};
  }
  if (!each.verified && traits_of(each.mode).launches) {
    return {traits_of(each.mode).sanitizer ? "clean, not verified" : "not verified",
            Tone::doubtful};
  }
  if (has_diagnosis(each, "noisy")) return {"noisy", Tone::doubtful};
  return {traits_of(each.mode).sanitizer ? "clean" : "ok", Tone::good};
}

// For a time that has the host's part in it.
std::string device_text(const Timing& timing) {
  if (!timing.series.contains(kDeviceNs)) return {};
  const double ns = median(timing.series.at(kDeviceNs));
  return fmt::format("{} {:2.0f}%", time_text(ns),
                     std::min(100.0, 100 * ns / std::max(timing.time_ns, kLeastNs)));
}

std::string sustained_text(const Timing& timing) {
  std::vector<std::string> parts;
  if (!timing.sm_clock_mhz.empty()) {
    parts.push_back(fmt::format("{:.0f} MHz",
                                median({timing.sm_clock_mhz.begin(), timing.sm_clock_mhz.end()})));
  }
  if (timing.series.contains(kPowerW))
    parts.push_back(fmt::format("{:.0f} W", median(timing.series.at(kPowerW))));
  if (timing.series.contains(kEnergyJ)) {
    parts.push_back(fmt::format("{:.3g} J for a launch", median(timing.series.at(kEnergyJ))));
  }
  return parts.empty() ? "" : fmt::format("settled at {}", fmt::join(parts, ", "));
}

// What the timed launches of a group's cases were shown to do, in one line.
std::string proof_text(const Group& group, const std::vector<Subject>& subjects) {
  std::set<std::int64_t> counts;
  std::set<std::string> inputs;
  for (const std::size_t member : group.members) {
    const Case& each = *subjects[member].result;
    if (!each.launches || !each.verified) continue;
    counts.insert(each.launches->checked);
    inputs.insert(each.followed.empty()
                      ? "no input can be varied"
                      : fmt::format("they follow {}", fmt::join(each.followed, ", ")));
  }
  if (counts.empty()) return {};
  return fmt::format("{}{} launches of each verified case were checked; {}", *counts.begin(),
                     counts.size() == 1 ? "" : fmt::format(" to {}", *counts.rbegin()),
                     fmt::join(inputs, ", or "));
}

std::vector<Cell> figures_of(const Case& each, const Device& device, const Speedups& speedups) {
  std::vector<Cell> cells(9, Cell(""));
  if (each.peak_device_bytes > 0)
    cells[6] = bytes_text(static_cast<double>(each.peak_device_bytes));
  cells[8] = status_cell(each);
  if (!each.timing) return cells;
  const Timing& timing = *each.timing;
  cells[0] = time_text(timing.time_ns);
  if (timing.ci95_ns) {
    cells[1] = "±" + percent_text((*timing.ci95_ns)[1] / std::max(timing.time_ns, 1.0) - 1);
  }
  if (has_diagnosis(each, "noisy")) cells[1].tone = Tone::doubtful;
  cells[2] = std::string(name_of(timing.timer));
  if (device.kind == DeviceKind::gpu &&
      (timing.timer == Timer::blend || timing.timer == Timer::wall))
    cells[3] = device_text(timing);
  cells[7] = fmt::to_string(fmt::join(each.prepared, ","));
  cells[4] = throughput_text(each, device);
  if (const auto found = speedups.find(&each); found != speedups.end()) {
    cells[5] = speedup_text(found->second.ratio);
  }
  return cells;
}

// What there is to say of the cases that did not fail.
void add_remarks(Document& document, const Group& group, const std::vector<Subject>& subjects,
                 const Speedups& speedups) {
  Remarks remarks(group);
  std::set<std::string> of_marked_rows;
  for (const std::size_t member : group.members) {
    const Case& each = *subjects[member].result;
    const auto remark = [&](const std::string& text) { remarks.add(each, text); };
    if (is_failure(each.status)) continue;
    if (!each.metrics.empty() && group.members.size() <= 8) remark(to_text(each.metrics));
    Params replaced;
    for (const std::string& name : each.mode_params) {
      if (each.params.contains(name)) replaced[name] = each.params.at(name);
    }
    if (!replaced.empty()) remark(fmt::format("ran at {}, from mode_params", to_text(replaced)));
    if (const auto found = speedups.find(&each); found != speedups.end() && found->second.ratio &&
                                                 found->second.ratio->timer != each.timing->timer) {
      remark(fmt::format("its speed is by {}, which the baseline shows",
                         name_of(found->second.ratio->timer)));
    }
    if (each.timing && each.load == Load::sustained && !sustained_text(*each.timing).empty())
      remark(sustained_text(*each.timing));
    if (const std::string levels =
            each.timing ? two_levels_text(*each.timing, each.timing->timer) : "";
        !levels.empty())
      remark(levels);
    if (each.suppressed > 0) remark(fmt::format("suppressed findings: {}", each.suppressed));
    for (const Finding& error : each.handled_api_errors) {
      remark(fmt::format("handled API error: {} gave {} (x{})", error.function, error.message,
                         error.count));
    }
    for (const Diagnosis& note : each.diagnoses) {
      const std::string text = fmt::format("{}: {}. {}", note.code, note.message, note.remedy);
      if (note.code == status_cell(each).text) {
        of_marked_rows.insert(text);
      } else {
        remark(text);
      }
    }
  }
  if (const std::string proof = proof_text(group, subjects); !proof.empty()) {
    document.emplace_back(Line{proof, 1});
  }
  remarks.write(document);
  for (const std::string& text : of_marked_rows) document.emplace_back(Line{text, 1});
}

void add_failure(Document& document, const Subject& subject) {
  const Case& each = *subject.result;
  document.emplace_back(
      Heading{fmt::format("{}: {} ({}{}{}{}{})", name_of(each.status), to_text(each),
                          name_of(each.mode), each.phase.empty() ? "" : ", in ", each.phase,
                          subject.device.empty() ? "" : ", ", subject.device),
              Tone::bad});
  for (const Diagnosis& diagnosis : each.diagnoses) {
    document.emplace_back(Line{fmt::format("{} [{}]", diagnosis.message, diagnosis.code), 1});
    if (!diagnosis.remedy.empty()) document.emplace_back(Line{diagnosis.remedy, 1});
  }
  for (const Finding& finding : each.findings) {
    if (finding.function.empty() && each.findings.size() == 1) continue;  // the diagnosis said all
    const std::string detail = &finding == each.findings.data() ? "" : ": " + finding.message;
    document.emplace_back(Line{
        fmt::format("{} x {} in {}{}", finding.count, finding.kind, place_of(finding), detail), 2});
  }
  const auto quote = [&](const char* title, const std::string& text) {
    if (text.empty()) return;
    document.emplace_back(Line{title, 1});
    document.emplace_back(Line{text, 2, true});
  };
  quote("Backtrace:", fmt::to_string(fmt::join(each.backtrace, "\n")));
  quote("Its last output:", each.output);
  quote("To repeat it:", each.repeat);
}

}  // namespace

Document result_document(const Result& result) {
  Document document;
  add_devices(document, result);
  const Speedups speedups = speedups_in(result);
  const std::vector<Subject> subjects = subjects_of(result);
  for (const Group& group : groups_of(subjects)) {
    Table table = group.table(
        {"time", "95%", "timer", "device", "throughput", "speed", "memory", "prepared", "status"});
    for (const std::size_t member : group.members) {
      const Case& each = result.cases[member];
      std::vector<Cell>& row = table.rows.emplace_back(group.labels_of(each));
      const std::vector<Cell> figures =
          figures_of(each, result.environment.devices[each.device], speedups);
      row.insert(row.end(), figures.begin(), figures.end());
    }
    document.emplace_back(Heading{group.title});
    const auto is_counted = [&](std::size_t member) {
      return result.cases[member].mode == Mode::counters && result.cases[member].verified;
    };
    if (!std::ranges::all_of(group.members, is_counted)) document.emplace_back(std::move(table));
    add_counters(document, group, result);
    add_remarks(document, group, subjects, speedups);
  }

  std::map<Status, int> counts;
  for (const Subject& subject : subjects) {
    const Case& each = *subject.result;
    ++counts[each.status];
    if (each.mode == Mode::profile && each.status == Status::ok) add_profile(document, each);
    if (each.mode == Mode::code) add_code(document, each);
    add_command(document, each);
  }
  for (const Subject& subject : subjects) {
    if (is_failure(subject.result->status)) add_failure(document, subject);
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts) {
    parts.push_back(fmt::format("{} {}", count, name_of(status)));
  }
  const bool failed = !counts.empty() && is_failure(counts.rbegin()->first);
  document.emplace_back(Heading{parts.empty() ? "No cases" : fmt::to_string(fmt::join(parts, ", ")),
                                failed ? Tone::bad : Tone::good});
  return document;
}

}  // namespace harness
