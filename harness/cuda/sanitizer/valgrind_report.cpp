// Reads Valgrind's XML.
#include <cstdlib>
#include <map>

#include "cuda/sanitizer/frames.hpp"
#include "cuda/sanitizer/report.hpp"

namespace harness {
namespace {

std::string kind_of(std::string_view kind) {
  if (kind == "InvalidRead") return "invalid_read";
  if (kind == "InvalidWrite") return "invalid_write";
  if (kind == "InvalidFree" || kind == "MismatchedFree") return "invalid_free";
  if (kind.starts_with("Uninit") || kind == "SyscallParam") return "uninitialised";
  if (kind.starts_with("Leak_")) return std::string(kLeak);
  return kind.empty() ? "unknown" : std::string(kind);
}

// From "Address 0x4a5b0a0 is 0 bytes after a block of size 400 alloc'd".
std::uint64_t address_in(const std::string& text) {
  return text.starts_with("Address ") ? std::strtoull(&text[8], nullptr, 16) : 0;
}

bool is_of_the_system(std::string_view object) {
  return object.starts_with("vgpreload_") || object.starts_with("ld-linux") ||
         object.starts_with("libc.so") || object.starts_with("libstdc++.so");
}

}  // namespace

Report parse_valgrind_report(std::string_view xml, std::string_view plugin_path) {
  pugi::xml_document document;
  const bool parsed = document.load_buffer(xml.data(), xml.size());
  const pugi::xml_node root = document.child("valgrindoutput");
  Report report{.records = {}, .whole = parsed && root.child("errorcounts")};

  std::map<std::string_view, unsigned> counts;
  for (const pugi::xml_node& pair : root.child("errorcounts").children("pair")) {
    counts[pair.child_value("unique")] = pair.child("count").text().as_uint();
  }
  const std::string plugin = file_name(plugin_path);
  for (const pugi::xml_node& error : root.children("error")) {
    std::vector<pugi::xml_node> all;
    std::vector<pugi::xml_node> own;
    for (const pugi::xml_node& frame : error.child("stack").children("frame")) {
      all.push_back(frame);
      const std::string object = file_name(frame.child_value("obj"));
      if (plugin.empty() ? !is_of_the_system(object) : object == plugin) own.push_back(frame);
    }
    Record record;
    Finding& finding = record.finding;
    finding.kind = kind_of(error.child_value("kind"));
    // The harness reads outputs that may be unwritten, and the dynamic loader reads past its
    // strings a word at a time.
    const bool loader =
        !all.empty() && file_name(all[0].child_value("obj")).starts_with("ld-linux");
    const bool harmless = loader || finding.kind == kLeak || finding.kind == "uninitialised";
    if (plugin.empty() ? loader : !all.empty() && own.empty() && harmless) {
      continue;
    }

    finding.message =
        error.child("what") ? error.child_value("what") : error.child("xwhat").child_value("text");
    finding.count = std::max(counts[error.child_value("unique")], 1U);
    locate(finding, own.empty() ? all : own, {"fn", "file", "ip"});
    record.address = address_in(error.child_value("auxwhat"));
    record.leaked_bytes = error.child("xwhat").child("leakedbytes").text().as_llong();
    report.records.push_back(std::move(record));
  }
  return report;
}

}  // namespace harness
