// The sanitizer for a mode and a device: where it is, and how it is started.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cuda/sanitizer/report.hpp"
#include "result/result.hpp"

namespace harness {

// compute-sanitizer stops writing records after this many.
inline constexpr std::size_t kRecordLimit = 2000;

// "compute-sanitizer" on a GPU, "valgrind" on the CPU.
std::string sanitizer_name(DeviceKind device);

bool can_sanitize(DeviceKind device, Mode mode);

// On PATH, then in the toolkit. Empty when it is in neither.
std::filesystem::path find_sanitizer(DeviceKind device);

// The version in what `--version` printed, or nothing.
std::string version_in(const std::string& printed);

// What goes between the sanitizer and the worker. Defaults differ by version, so all are spelled
// out. With `children`, it follows them too, and Valgrind adds a process's id to `report_path`.
std::vector<std::string> sanitizer_options(DeviceKind device, Mode mode,
                                           const std::string& report_path, bool children = false);

Report parse_report(DeviceKind device, std::string_view xml, std::string_view plugin_path);

}  // namespace harness
