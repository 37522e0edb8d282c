// harness bisect
#include "run/bisect.hpp"

#include "base/error.hpp"
#include "base/process/interrupt.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "report/export/formats.hpp"
#include "report/views/documents.hpp"

namespace harness::cli {

namespace {

std::string revision_in(const std::string& word) {
  return word.substr(word.starts_with("git:") ? 4 : 0);
}

}  // namespace

int bisect(const BisectOptions& options) {
  catch_interrupts();
  DeviceMonitor monitor(options.selection.device);
  const BisectRequest request{workloads_of(options.selection), choice_of(options.selection),
                              policy_of(options.sampling), options_of(options.judging)};
  // Claimed now, so that a folder that cannot be written fails before the search.
  std::vector<Journal> files;
  for (const char* name : {"before.json", "after.json"}) {
    if (options.output.empty()) break;
    std::error_code reported_below;
    std::filesystem::create_directories(options.output, reported_below);
    files.push_back(Journal::at(std::filesystem::path(options.output) / name));
  }
  if (monitor.devices().size() > 1) {
    throw JobError("bisect compares builds on one card; give --device a number");
  }
  const Bisection found =
      harness::bisect(request, revision_in(options.good), revision_in(options.bad), monitor);

  Document document = bisection_document(found);
  for (std::size_t side = 0; side < files.size(); ++side) {
    files[side].begin(false);
    files[side].finish(found.last.results[side]);
    document.emplace_back(Line{"Result: " + files[side].path().string(), 0, true});
  }
  options.format == "json" ? emit(bisection_json(found)) : emit(document, options.format);
  return found.cause == Cause::unconfirmed ? 2 : 0;
}

}  // namespace harness::cli
