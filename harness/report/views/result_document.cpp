// The report of one result: its devices, a table for each plugin and mode, and then each failure.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report/views/case_notes.hpp"
#include "report/views/case_table.hpp"
#include "report/views/documents.hpp"
#include "report/views/kernel_documents.hpp"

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

void add_failure(Document& document, const Subject& subject) {
  const Case& each = *subject.result;
  document.emplace_back(
      Heading{fmt::format("{}: {} ({}{}{}{}{})", name_of(each.status), to_text(each),
                          name_of(each.mode), each.phase.empty() ? "" : ", in ", each.phase,
                          subject.device.empty() ? "" : ", ", subject.device),
              Tone::bad});
  for (const Diagnosis& diagnosis : each.diagnoses) {
    // Later lines may be a compiler's, which point into the source.
    const std::string& message = diagnosis.message;
    const std::size_t end = message.find('\n');
    document.emplace_back(Line{fmt::format("{} [{}]", message.substr(0, end), diagnosis.code), 1});
    if (end != std::string::npos) document.emplace_back(Line{message.substr(end + 1), 2, true});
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

// "3 ok, 1 crashed; 2 not verified"
Heading counts_of(const Result& result) {
  std::map<Status, int> counts;
  int doubtful = 0;
  for (const Case& each : result.cases) {
    ++counts[each.status];
    doubtful +=
        each.status == Status::ok && !each.verified && traits_of(each.mode).launches ? 1 : 0;
  }
  if (counts.empty()) return {"No cases", Tone::good};
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts) {
    parts.push_back(fmt::format("{} {}", count, name_of(status)));
  }
  return {fmt::format("{}{}", fmt::join(parts, ", "),
                      doubtful > 0 ? fmt::format("; {} not verified", doubtful) : ""),
          is_failure(counts.rbegin()->first) ? Tone::bad
          : doubtful > 0                     ? Tone::doubtful
                                             : Tone::good};
}

}  // namespace

Document result_document(const Result& result) {
  Document document;
  add_devices(document, result);
  const Speedups speedups = speedups_in(result);
  const std::vector<Subject> subjects = subjects_of(result);
  CaseNotes notes(result, speedups);
  for (const Group& group : groups_of(subjects)) {
    document.emplace_back(Heading{group.title});
    const auto is_counted = [&](std::size_t member) {
      return result.cases[member].mode == Mode::counters && result.cases[member].verified;
    };
    if (!std::ranges::all_of(group.members, is_counted))
      document.emplace_back(case_table(group, result, speedups));
    add_counters(document, group, result);
    notes.write(document, group);
  }
  for (const Case& each : result.cases) {
    if (each.mode == Mode::profile && each.status == Status::ok) add_profile(document, each);
    if (each.mode == Mode::code) add_code(document, each);
    add_command(document, each);
  }
  for (const Subject& subject : subjects) {
    if (is_failure(subject.result->status)) add_failure(document, subject);
  }
  document.emplace_back(counts_of(result));
  return document;
}

}  // namespace harness
