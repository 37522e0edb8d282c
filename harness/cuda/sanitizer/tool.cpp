#include "cuda/sanitizer/tool.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "base/places.hpp"

namespace harness {

namespace fs = std::filesystem;

std::string sanitizer_name(DeviceKind device) {
  return device == DeviceKind::gpu ? "compute-sanitizer" : "valgrind";
}

bool can_sanitize(DeviceKind device, Mode mode) {
  return device == DeviceKind::gpu || mode == Mode::memcheck || mode == Mode::initcheck;
}

fs::path find_sanitizer(DeviceKind device) { return find_toolkit_program(sanitizer_name(device)); }

std::string version_in(const std::string& printed) {
  for (const std::string_view before : {"Version ", "valgrind-"}) {
    const std::size_t at = printed.find(before);
    if (at == std::string::npos) continue;
    const std::size_t start = at + before.size();
    return printed.substr(start, printed.find_first_of(" \r\n", start) - start);
  }
  return {};
}

std::vector<std::string> sanitizer_options(DeviceKind device, Mode mode,
                                           const std::string& report_path, bool children) {
  const std::string report = boost::replace_all_copy(report_path, "%", "%%");  // an escape in both
  if (device == DeviceKind::cpu) {
    return {"--command-line-only=yes",
            "--tool=memcheck",
            "--quiet",
            "--xml=yes",
            "--xml-file=" + report + (children ? ".%p" : ""),
            "--leak-check=full",
            mode == Mode::memcheck ? "--show-leak-kinds=definite" : "--show-leak-kinds=none",
            "--redzone-size=4096",
            "--num-callers=40",
            "--error-limit=no",
            children ? "--trace-children=yes" : "--trace-children=no",
            children ? "--child-silent-after-fork=no" : "--child-silent-after-fork=yes"};
  }
  std::vector<std::string> options{"--tool",
                                   std::string(name_of(mode)),
                                   "--xml",
                                   "--save",
                                   report,
                                   "--print-level",
                                   "warn",
                                   "--print-limit",
                                   std::to_string(kRecordLimit),
                                   "--show-backtrace",
                                   "yes",
                                   "--demangle",
                                   "full",
                                   "--destroy-on-device-error",
                                   "context",
                                   "--target-processes",
                                   children ? "all" : "application-only",
                                   "--check-exit-code",
                                   "no",
                                   "--launch-timeout",
                                   "60"};
  const auto add = [&](std::initializer_list<std::string> more) {
    options.insert(options.end(), more);
  };
  // Without padding, an overrun that lands in the next allocation goes unseen.
  if (mode == Mode::memcheck) {
    add({"--padding", "65536", "--leak-check", "full", "--report-api-errors", "explicit",
         "--track-stream-ordered-races", "all", "--check-device-heap", "yes"});
  }
  if (mode == Mode::racecheck) {
    add({"--racecheck-report", "analysis", "--racecheck-detect-level", "warn"});
  }
  if (mode == Mode::initcheck) add({"--check-api-memory-access", "yes"});
  return options;
}

Report parse_report(DeviceKind device, std::string_view xml, std::string_view plugin_path) {
  return device == DeviceKind::gpu ? parse_sanitizer_report(xml, plugin_path)
                                   : parse_valgrind_report(xml, plugin_path);
}

}  // namespace harness
