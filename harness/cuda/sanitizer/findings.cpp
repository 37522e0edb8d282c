#include "cuda/sanitizer/findings.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "result/kernel_name.hpp"

namespace harness {
namespace {

// An address further than this from every buffer is not blamed on one.
constexpr std::uint64_t kNearBytes = 4096;

struct Placed {
  const BufferRange* buffer = nullptr;
  std::uint64_t distance = kNearBytes;
  const char* side = "in";
};

Placed place(std::uint64_t address, const std::vector<BufferRange>& buffers) {
  Placed best;
  for (const BufferRange& buffer : buffers) {
    const auto start = static_cast<std::uint64_t>(buffer.address);
    const std::uint64_t end = start + static_cast<std::uint64_t>(buffer.bytes);
    if (address >= start && address < end) return {&buffer, 0, "in"};
    // Overruns are far more common than underruns, so a gap belongs mostly to the buffer before.
    const std::uint64_t distance = address < start ? (start - address) * 8 : address - end;
    if (distance < best.distance) {
      best = {&buffer, distance, address < start ? "before the start of" : "past the end of"};
    }
  }
  return best;
}

bool matches(const Suppression& rule, const Finding& finding) {
  const auto like = [](const std::string& pattern, const std::string& text) {
    return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
  };
  return like(rule.kind, finding.kind) && like(rule.file, finding.file) &&
         (like(rule.function, finding.function) ||
          like(rule.function, short_name(finding.function))) &&
         (rule.line == 0 || rule.line == finding.line);
}

}  // namespace

Findings group_records(const std::vector<Record>& records, const std::vector<BufferRange>& buffers,
                       const std::vector<Suppression>& suppress, bool failed) {
  struct Group {
    Finding finding;
    Placed nearest;
    std::int64_t leaked_bytes = 0;
    std::int64_t count = 0;
  };
  // Sorted by place, because the order of a GPU's records changes from run to run.
  std::map<std::tuple<bool, std::string, int, std::string, std::string, std::string, std::string>,
           Group>
      groups;
  for (const Record& record : records) {
    const Finding& found = record.finding;
    const bool api = found.kind == kApiError;
    if (failed && (api || found.kind == kLeak)) continue;
    if (api && (found.function == "cudaGetLastError" || found.function == "cudaPeekAtLastError")) {
      continue;
    }
    const Placed placed =
        found.kind == kLeak || record.address == 0 ? Placed{} : place(record.address, buffers);
    Group& group = groups
                       .try_emplace({found.kind == kLeak, found.file, found.line, found.function,
                                     found.offset, found.kind, api ? found.message : ""},
                                    Group{found, placed})
                       .first->second;
    group.nearest = placed.distance < group.nearest.distance ? placed : group.nearest;
    group.leaked_bytes += std::clamp<std::int64_t>(record.leaked_bytes, 0, std::int64_t{1} << 40);
    group.count += found.count;
  }

  Findings all;
  for (auto& [key, group] : groups) {
    Finding& finding = group.finding;
    finding.count = group.count;
    if (finding.kind == kLeak) finding.message = fmt::format("Leaked {} bytes", group.leaked_bytes);
    if (const BufferRange* buffer = group.nearest.buffer) {
      finding.buffer = buffer->name;
      finding.message += fmt::format(", {} the buffer '{}' ({} bytes)", group.nearest.side,
                                     buffer->name, buffer->bytes);
    }
    if (std::ranges::any_of(suppress, [&](auto& rule) { return matches(rule, finding); })) {
      ++all.suppressed;
    } else {
      (finding.kind == kApiError ? all.handled_api_errors : all.findings)
          .push_back(std::move(finding));
    }
  }
  return all;
}

}  // namespace harness
