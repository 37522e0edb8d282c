// Many results, read into a track for each case. Samples are not kept.
#pragma once

#include <functional>
#include <memory>

#include "result/result.hpp"

namespace harness {

// One case in one result.
struct Point {
  std::size_t at = 0;  // indexes Archive::results
  int device = 0;
  // Its status, digest, findings and kernels. Points in which these are alike share one.
  std::shared_ptr<const Case> outcome;

  struct Time {
    Timer timer = Timer::wall;
    float ns = 0;
    float error = 0;  // the standard error, as a share of the time
  };
  std::vector<Time> times;  // the shown one first; none without a time
  float clock_mhz = 0;      // 0 where it is not known
  std::int64_t peak_device_bytes = 0;
};

struct Track {
  CaseId id;
  std::vector<Point> points;  // in order
};

struct Dated {
  std::string file;
  Result head;  // with no cases
};

struct Archive {
  std::vector<Dated> results;  // in order of their commits where known, and else of `started`
  std::vector<Track> tracks;   // in order of first appearance
  std::vector<std::string> problems;  // of the files that were left out
  bool reordered_by_commit = false;
};

// Gives `Revision::committed` for a file's commit, or nothing.
using CommitDates = std::function<std::string(const std::string& file, const std::string& commit)>;

// `commit_dates` is asked once about each commit whose date no file records.
Archive read_archive(const std::vector<std::string>& files, const CommitDates& commit_dates);

}  // namespace harness
