// harness history
#include "report/views/history.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "result/files/any.hpp"
#include "run/revision.hpp"

namespace harness::cli {
namespace {

// Asks the repository that holds the file, and then that of the current folder.
class GitDates {
 public:
  std::string operator()(const std::string& file, const std::string& commit) {
    if (commit.find_first_not_of("0123456789abcdef") != std::string::npos) return {};
    for (const auto& folder :
         {std::filesystem::absolute(file).parent_path(), std::filesystem::path(".")}) {
      const auto [is_repository, added] = repositories_.try_emplace(folder);
      if (added) is_repository->second = revision_named(folder, "HEAD").has_value();
      if (!is_repository->second) continue;
      if (const std::optional<Revision> revision = revision_named(folder, commit))
        return revision->committed;
    }
    return {};
  }

 private:
  std::map<std::filesystem::path, bool> repositories_;
};

}  // namespace

int history(const HistoryOptions& options) {
  const double threshold = options_of(options.judging).threshold;
  const Words files = files_in(options.results);
  protect(files, options.output);
  const Archive archive = read_archive(files, GitDates());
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
