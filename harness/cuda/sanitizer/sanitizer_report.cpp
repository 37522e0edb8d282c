// Reads compute-sanitizer's XML.
#include <fmt/format.h>

#include "cuda/sanitizer/frames.hpp"
#include "cuda/sanitizer/report.hpp"
#include "result/kernel_name.hpp"

namespace harness {
namespace {

constexpr FrameTags kTags{"func", "path", "pc"};

// The frames outside the driver.
std::vector<pugi::xml_node> host_frames(const pugi::xml_node& record) {
  std::vector<pugi::xml_node> frames;
  for (const pugi::xml_node& frame : record.child("hostStack").children("frame")) {
    const std::string module = file_name(frame.child_value("module"));
    if (!module.starts_with("libcuda.so") && !module.starts_with("libsanitizer")) {
      frames.push_back(frame);
    }
  }
  return frames;
}

std::string kind_of(const pugi::xml_node& record) {
  const std::string_view kind = record.child_value("kind");
  const pugi::xml_node what = record.child("what");
  if (kind == "Precise" && what.child("direction")) {
    const bool misaligned = std::string_view(what.child_value("error")) == "misaligned";
    return fmt::format("{}_{}", misaligned ? "misaligned" : "invalid",
                       what.child_value("direction"));
  }
  if (kind == "Analysis" || kind == "Hazard") return "race";
  if (kind.starts_with("Initcheck")) return "uninitialised";
  if (kind == "Synccheck") return "barrier";
  if (kind == "Leak") return std::string(kLeak);
  if (kind == "Api") return std::string(kApiError);
  return kind.empty() ? "unknown" : std::string(kind);
}

void describe_race(const pugi::xml_node& what, Finding& finding) {
  locate(finding, {what.child("source").child("where")}, kTags);
  finding.message = fmt::format("Race in shared memory between a {}",
                                what.child("source").child_value("direction"));
  finding.count = 0;
  for (const pugi::xml_node& other : what.children("destination")) {
    Finding there;
    locate(there, {other.child("where")}, kTags);
    finding.message += fmt::format(
        " and a {} at {}", other.child_value("direction"),
        there.file.empty() ? there.offset : fmt::format("{}:{}", there.file, there.line));
    finding.count += other.child("count").text().as_uint(1);
  }
  finding.count = std::max<std::int64_t>(finding.count, 1);
}

Record record_of(const pugi::xml_node& node, const std::string& plugin) {
  const pugi::xml_node what = node.child("what");
  Record record;
  Finding& finding = record.finding;
  finding.kind = kind_of(node);
  finding.message =
      what.child("text") ? what.child_value("text") : "An error that the report does not describe";
  finding.count = 1;
  record.address = what.child("address").text().as_ullong();
  if (finding.kind == kLeak) record.leaked_bytes = what.child("size").text().as_llong();
  if (finding.kind == "barrier") finding.message += fmt::format(": {}", what.child_value("type"));

  if (what.child("source")) {
    describe_race(what, finding);
  } else if (node.child("where")) {
    std::vector<pugi::xml_node> frames{node.child("where")};
    for (const pugi::xml_node& frame : node.child("deviceStack").children("frame")) {
      frames.push_back(frame);
    }
    locate(finding, frames, kTags);
    finding.function = stable_name(frames.back().child_value("func"));  // the kernel
  } else if (finding.kind == kApiError) {
    finding.function = what.child_value("api");
    if (what.child("error")) {
      finding.message =
          fmt::format("{} ({})", what.child_value("error"), what.child_value("message"));
    }
  } else {
    std::vector<pugi::xml_node> frames = host_frames(node);
    std::erase_if(frames, [&](const pugi::xml_node& frame) {
      return !plugin.empty() && file_name(frame.child_value("module")) != plugin;
    });
    locate(finding, frames, kTags);
    for (const pugi::xml_node& frame : frames) {
      record.plugin_offsets += fmt::format("{} ", frame.child_value("pc"));
    }
  }
  return record;
}

// The harness's copies read outputs that a workload may rightly leave unwritten, and after a
// failure its buffers are not freed. Anything else is kept, whoever's call ran into it.
bool is_the_harness_own(const pugi::xml_node& node, const Finding& finding) {
  if (node.child("where")) return false;
  if (finding.kind != kLeak && finding.kind != kApiError && finding.kind != "uninitialised") {
    return false;
  }
  const std::vector<pugi::xml_node> frames = host_frames(node);
  return !frames.empty() && file_name(frames[0].child_value("module")) == "harness-worker";
}

}  // namespace

Report parse_sanitizer_report(std::string_view xml, std::string_view plugin_path) {
  pugi::xml_document document;
  const bool parsed = document.load_buffer(xml.data(), xml.size());
  const pugi::xml_node root = document.child("ComputeSanitizerOutput");
  Report report{.records = {}, .whole = parsed && root};
  for (const pugi::xml_node& node : root.children()) {
    if (node.type() != pugi::node_element) continue;
    Record record = record_of(node, file_name(plugin_path));
    if (!is_the_harness_own(node, record.finding)) report.records.push_back(std::move(record));
  }
  return report;
}

}  // namespace harness
