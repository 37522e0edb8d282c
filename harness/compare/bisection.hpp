// What a search for the commit that made a case slower has found.
#pragma once

#include "compare/diff.hpp"

namespace harness {

struct Commit {
  std::string hash;
  std::string subject{};
};

struct SkippedCommit {
  Commit commit;
  std::string reason;
};

enum class Cause {
  none,           // nothing got slower
  one_commit,     // which is the only candidate
  among_skipped,  // one of the candidates, which could not be told apart
  spread,         // no one commit holds most of the loss
  unconfirmed,    // the ends differ, but noise hid where
};
constexpr auto names_of(Cause) {
  return std::array{"none", "one_commit", "among_skipped", "spread", "unconfirmed"};
}

struct Bisection {
  Cause cause = Cause::none;
  std::string slowed;              // the case that was followed
  double whole_ratio = 1;          // of its times, at the two ends
  double last_ratio = 1;           // the same around the candidates
  std::vector<Commit> candidates;  // oldest first
  std::optional<Commit> merged_by;
  std::vector<std::string> unexplained;  // other cases that got slower, but not with the candidates
  std::vector<SkippedCommit> skipped;
  std::size_t commits = 0;  // after the good one
  std::size_t built = 0;    // these two count the good one too
  std::size_t timed = 0;
  Comparison last;  // from before the candidates to the last of them; with none, of the two ends
};

}  // namespace harness
