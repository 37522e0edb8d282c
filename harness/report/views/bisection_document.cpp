// The report of a bisection: the commit, what it changed, and what could not be tried.
#include <fmt/format.h>

#include <algorithm>

#include "report/views/documents.hpp"

namespace harness {
namespace {

constexpr std::size_t kMostCommitsListed = 20;

std::string commit_text(const Commit& commit) {
  return fmt::format("{:.10} {}", commit.hash, commit.subject);
}

Heading answer_of(const Bisection& found) {
  const std::size_t count = found.candidates.size();
  if (found.cause == Cause::one_commit)
    return {"First slower commit: " + commit_text(found.candidates[0]), Tone::bad};
  if (found.cause == Cause::among_skipped) {
    return {
        fmt::format("One of {} commits is the cause, but all before the last were skipped", count),
        Tone::doubtful};
  }
  if (found.cause == Cause::spread)
    return {fmt::format("The loss is spread over several of {} commits", count), Tone::doubtful};
  if (found.cause == Cause::unconfirmed) {
    return {"It got slower, but no part of the range could be confirmed; raise --budget or --runs",
            Tone::doubtful};
  }
  const bool doubtful = std::ranges::any_of(found.last.diffs.at(0).cases, [](const CaseDiff& pair) {
    return pair.ratio ? pair.verdict == Verdict::inconclusive : pair.fails;
  });
  return doubtful ? Heading{"Nothing got measurably slower, but some cases have no verdict on their time", Tone::doubtful}
                  : Heading{"Nothing got slower", Tone::good};
}

void add_candidates(Document& document, const std::vector<Commit>& commits) {
  constexpr std::size_t kAtEachEnd = kMostCommitsListed / 2;
  for (std::size_t i = 0; i < commits.size(); ++i) {
    if (i == kAtEachEnd && commits.size() > kMostCommitsListed) {
      document.emplace_back(Line{fmt::format("({} more)", commits.size() - kMostCommitsListed), 1});
      i = commits.size() - kAtEachEnd;
    }
    document.emplace_back(Line{commit_text(commits[i]), 1});
  }
}

// A compiler's errors follow a line that only says that there are some.
std::string gist_of(const std::string& reason) {
  const std::size_t error = reason.find("error");
  const std::size_t start = error == std::string::npos ? 0 : reason.rfind('\n', error) + 1;
  return reason.substr(start, reason.find('\n', start) - start);
}

}  // namespace

Document bisection_document(const Bisection& found) {
  Document document{answer_of(found)};
  if (found.merged_by)
    document.emplace_back(Line{"It was merged by " + commit_text(*found.merged_by)});
  if (found.cause != Cause::none) {
    document.emplace_back(
        Line{fmt::format("{}: {} over the whole range, and {} with {}", found.slowed,
                         change_text(found.whole_ratio), change_text(found.last_ratio),
                         found.candidates.size() == 1 ? "this commit" : "these commits")});
  }
  if (found.cause != Cause::one_commit) add_candidates(document, found.candidates);
  for (const std::string& other : found.unexplained) {
    document.emplace_back(
        Line{other + " got slower elsewhere; choose it with --set or --only, and bisect again"});
  }
  document.emplace_back(
      Line{fmt::format("The range has {} commits; {} revisions were built and {} timed.",
                       found.commits, found.built, found.timed)});
  add_subjects(document, found.last.diffs, {});
  std::ranges::move(diff_details(found.last.diffs.at(0)), std::back_inserter(document));
  if (!found.skipped.empty()) document.emplace_back(Heading{"Skipped"});
  for (const auto& [commit, reason] : found.skipped)
    document.emplace_back(Line{fmt::format("{}: {}", commit_text(commit), gist_of(reason)), 1});
  return document;
}

}  // namespace harness
