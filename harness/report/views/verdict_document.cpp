// How a diff opens: pass or fail, why, what was compared, and how to waive a failure.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "report/views/documents.hpp"

namespace harness {
namespace {

std::string counts_text(const std::map<std::string, int>& counts) {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts) {
    const bool doubtful = name == name_of(Verdict::inconclusive);
    parts.push_back(fmt::format("{} {}{}", count, name, doubtful ? " that may be slower" : ""));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string devices_text(const Result& result) {
  std::set<std::string> names;
  for (const Device& device : result.environment.devices) {
    if (device.kind == DeviceKind::gpu) {
      names.insert(device.name.empty() ? "a GPU" : device.name);
    } else {
      names.insert(device.note.empty() ? "the CPU" : "the CPU, since " + device.note);
    }
  }
  return names.empty() ? "no device" : fmt::to_string(fmt::join(names, " and "));
}

std::string side_text(const Result& result, const std::string& name) {
  std::vector<std::string> parts;
  if (!name.empty()) parts.push_back(name);
  if (result.revision) parts.push_back("commit " + to_text(*result.revision));
  parts.push_back("on " + devices_text(result));
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

std::string reason_for_status(const Diff& diff) {
  if (diff.exit_status == 1)
    return counts_text(diff.failures) +
           (diff.failures.contains("failing") ? ", and no case passes" : "");
  if (diff.exit_status == 2)
    return diff.after->complete ? "nothing could be compared" : "the new result is incomplete";
  std::string reason =
      diff.waived.empty() ? "nothing got worse" : counts_text(diff.waived) + " waived";
  for (const Verdict verdict : {Verdict::faster, Verdict::inconclusive, Verdict::failing}) {
    const auto count = std::ranges::count(diff.cases, verdict, &CaseDiff::verdict);
    if (count > 0) reason += fmt::format("; {} {}", count, name_of(verdict));
  }
  return reason;
}

void add_subjects(Document& document, std::span<const Diff> diffs,
                  const std::vector<std::string>& names) {
  const auto name = [&](std::size_t side) { return names.empty() ? "" : names.at(side); };
  document.emplace_back(Line{"Old: " + side_text(*diffs.front().before, name(0)), 1});
  for (std::size_t side = 0; side < diffs.size(); ++side)
    document.emplace_back(Line{"New: " + side_text(*diffs[side].after, name(side + 1)), 1});
}

Document verdict_document(std::span<const Diff> diffs, const std::vector<std::string>& names) {
  const int status = std::ranges::max(diffs | std::views::transform(&Diff::exit_status));
  std::vector<std::string> reasons;
  std::set<std::string> waivers;
  for (std::size_t side = 0; side < diffs.size(); ++side) {
    const Diff& diff = diffs[side];
    if (diff.exit_status != status) continue;
    reasons.push_back(reason_for_status(diff));
    if (diffs.size() > 1) reasons.back() += " in " + names.at(side + 1);
    for (const auto& counts : {diff.failures, diff.waived}) {
      for (const auto& count : counts) waivers.insert(count.first);
    }
  }
  if (status == 0 && diffs.size() > 1 && waivers.empty()) reasons = {"nothing got worse"};
  Document document{
      Heading{fmt::format("{}: {}", std::array{"Pass", "Fail", "No verdict"}.at(status),
                          fmt::join(reasons, "; ")),
              status == 0 ? Tone::good : Tone::bad}};
  add_subjects(document, diffs, names);
  if (status == 1) {
    document.emplace_back(Line{
        fmt::format("If that is intended, waive it with --allow {}", fmt::join(waivers, ",")), 1});
  }
  return document;
}

}  // namespace harness
