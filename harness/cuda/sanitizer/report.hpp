// A sanitizer's XML report as a list of records, whichever sanitizer wrote it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "result/case.hpp"

namespace harness {

// A failing CUDA call, which the plugin may well have handled.
inline constexpr std::string_view kApiError = "api_error";
inline constexpr std::string_view kLeak = "leak";

struct Record {
  Finding finding;            // with no buffer yet
  std::uint64_t address = 0;  // 0 where there is none
  std::int64_t leaked_bytes = 0;
  std::string plugin_offsets;  // of a host backtrace that has no lines, innermost first
};

// Records about the harness's own code are left out. A report that is cut off gives the records
// that it has, and an element of an unknown kind is kept under that kind.
struct Report {
  std::vector<Record> records;
  bool whole = false;
};

// With no `plugin_path` the report is of a command, and all of the code is the user's.
Report parse_sanitizer_report(std::string_view xml, std::string_view plugin_path);
Report parse_valgrind_report(std::string_view xml, std::string_view plugin_path);

}  // namespace harness
