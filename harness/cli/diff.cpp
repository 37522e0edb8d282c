// harness diff
#include <fmt/format.h>

#include <future>

#include "base/text.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "compare/sass_diff.hpp"
#include "report/export/formats.hpp"
#include "report/views/documents.hpp"
#include "result/files/any.hpp"

namespace harness::cli {

int diff_files(const DiffFilesOptions& options) {
  const DiffOptions judging = options_of(options.judging);
  protect(files_in({options.before, options.after}), options.output);
  std::future<Latest> reading = std::async(std::launch::async, read_side, options.after, true);
  const Result before = read_side(options.before, false).result;
  const Latest after = reading.get();
  Diff made = diff(before, after.result, judging);
  if (!after.warning.empty()) made.notes.insert(made.notes.begin(), after.warning);
  if (options.format == "html") made.sass = sass_diffs_of(made);

  const std::map<std::string, std::string (*)(const Diff&)> writers{
      {"json", diff_json}, {"html", diff_html}, {"junit", diff_junit}, {"csv", diff_csv}};
  if (writers.contains(options.format)) {
    emit(writers.at(options.format)(made), options.output);
  } else {
    emit(diff_document(made), options.format, options.output);
  }
  // CSV has no place for the notes, and a file hides them.
  if (options.format == "csv" || made.exit_status == 2 || !after.result.complete) {
    for (const std::string& note : made.notes) fmt::print(stderr, "harness: {}\n", printable(note));
  }
  return made.exit_status;
}

}  // namespace harness::cli
