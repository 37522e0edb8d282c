// Finds where a loss of speed lies in a line of commits, with few builds and fewer timings. Commits
// are numbered from 0, the good one. The last is the bad one.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace harness {

// Two commits, and those between them.
struct Span {
  std::size_t before = 0;
  std::size_t after = 0;
  bool operator==(const Span&) const = default;
};

// What the search needs of the commits.
class CommitTrials {
 public:
  virtual ~CommitTrials() = default;

  // Builds them at once. Each gives a name that equal builds share, or nothing if it failed. Builds
  // outside `needed` may be dropped.
  virtual std::vector<std::optional<std::string>> build(const std::vector<std::size_t>& commits,
                                                        Span needed) = 0;

  // The share of the loss that a commit has: about 0 or 1. Nothing if it cannot be timed. With
  // `level`, it is timed beside the good commit until it is known to be above or below that.
  virtual std::optional<double> share_of(std::size_t commit, std::optional<double> level) = 0;
};

class BisectSearch {
 public:
  // `width` commits are built at once.
  BisectSearch(CommitTrials& trials, std::size_t commits, std::size_t width);

  // Builds the two ends, and up to so many commits between them.
  void build_ends(std::size_t others);

  // The narrowest part of `span` over which the share rises past `level`. Any commits inside it
  // were skipped.
  Span narrow(Span span, double level);

  // At first, a commit is timed briefly and alone, and not at all if an equal build has been. This
  // forgets those timings, and takes no such short cut again.
  void become_careful();

  Span whole() const { return whole_; }
  bool is_skipped(std::size_t commit) const { return skipped_.contains(commit); }

 private:
  std::vector<std::size_t> open_in(Span span) const;
  void build(const std::vector<std::size_t>& commits, Span needed);
  std::optional<double> share_of(std::size_t commit, double level);

  CommitTrials& trials_;
  Span whole_;
  std::size_t width_;
  bool careful_ = false;
  std::map<std::size_t, std::string> builds_;
  std::map<std::size_t, double> shares_;
  std::set<std::size_t> skipped_;
};

}  // namespace harness
