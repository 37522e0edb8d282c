#include "run/bisect_search.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace harness {
namespace {

// A brief timing that comes this near to the level decides nothing.
constexpr double kDoubtfulShare = 0.2;

// Up to `count` of them, which cut the rest into even parts.
std::vector<std::size_t> evenly_among(const std::vector<std::size_t>& commits, std::size_t count) {
  if (commits.size() <= count) return commits;
  std::vector<std::size_t> chosen;
  for (std::size_t i = 1; i <= count; ++i)
    chosen.push_back(commits[i * (commits.size() + 1) / (count + 1) - 1]);
  return chosen;
}

}  // namespace

BisectSearch::BisectSearch(CommitTrials& trials, std::size_t commits, std::size_t width)
    : trials_(trials), whole_{0, commits - 1}, width_(width), shares_{{0, 0}, {commits - 1, 1}} {}

std::vector<std::size_t> BisectSearch::open_in(Span span) const {
  std::vector<std::size_t> open;
  for (std::size_t commit = span.before + 1; commit < span.after; ++commit) {
    if (!is_skipped(commit)) open.push_back(commit);
  }
  return open;
}

void BisectSearch::build(const std::vector<std::size_t>& commits, Span needed) {
  const auto names = trials_.build(commits, needed);
  for (const auto& [commit, name] : std::views::zip(commits, names)) {
    if (name) {
      builds_[commit] = *name;
    } else {
      skipped_.insert(commit);
    }
  }
}

void BisectSearch::build_ends(std::size_t others) {
  std::vector<std::size_t> commits = open_in(whole_);
  // Where two waves of builds will do, the first leaves gaps that the second can fill.
  const auto for_two_waves = static_cast<std::size_t>(std::sqrt(commits.size())) + 2;
  commits =
      evenly_among(commits, commits.size() <= others ? others : std::min(others, for_two_waves));
  commits.insert(commits.begin(), {whole_.before, whole_.after});
  build(commits, whole_);
}

std::optional<double> BisectSearch::share_of(std::size_t commit, double level) {
  if (shares_.contains(commit)) return shares_.at(commit);
  for (const auto& [other, share] : shares_) {
    if (!careful_ && builds_.at(other) == builds_.at(commit)) return share;
  }
  std::optional<double> share =
      trials_.share_of(commit, careful_ ? std::optional(level) : std::nullopt);
  if (!careful_ && share && std::abs(*share - level) < kDoubtfulShare)
    share = trials_.share_of(commit, level);
  if (share) shares_[commit] = *share;
  return share;
}

Span BisectSearch::narrow(Span span, double level) {
  for (std::vector<std::size_t> open; !(open = open_in(span)).empty();) {
    std::vector<std::size_t> built = open;
    std::erase_if(built, [&](std::size_t commit) { return !builds_.contains(commit); });
    if (built.empty()) {
      build(evenly_among(open, width_), span);
      continue;
    }
    const std::size_t commit = built[built.size() / 2];
    if (const std::optional<double> share = share_of(commit, level)) {
      (*share < level ? span.before : span.after) = commit;
    } else {
      skipped_.insert(commit);
    }
  }
  return span;
}

void BisectSearch::become_careful() {
  careful_ = true;
  shares_ = {{whole_.before, 0}, {whole_.after, 1}};
}

}  // namespace harness
