// harness history
#include "report/views/history.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "result/files/any.hpp"

namespace harness::cli {

int history(const HistoryOptions& options) {
  const double threshold = options_of(options.judging).threshold;
  const Words files = files_in(options.results);
  protect(files, options.output);
  const Archive archive = read_archive(files);
  if (archive.results.empty()) throw JobError("{}", archive.problems.at(0));
  const History made = history_of(archive, threshold);
  if (options.format == "json" || options.format == "html") {
    emit((options.format == "json" ? history_json : history_html)(made), options.output);
  } else {
    Document document = events_document(made);
    for (Block& block : trends_document(made)) document.push_back(std::move(block));
    emit(document, options.format, options.output);
  }
  for (const std::string& problem : archive.problems)
    fmt::print(stderr, "harness: left out: {}\n", printable(problem));
  return archive.problems.empty() ? 0 : 2;
}

}  // namespace harness::cli
