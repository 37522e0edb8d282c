// Many results, read into a track for each case. Samples are not kept.
#pragma once

#include <memory>

#include "result/result.hpp"

namespace harness {

// One case in one result.
struct Point {
  std::size_t at = 0;  // the result's place
  int device = 0;
  // Its status, digest, findings and kernels. Points in which these are alike share one.
  std::shared_ptr<const Case> outcome;

  struct Time {
    Timer timer = Timer::wall;
    float ns = 0;
    float error = 0;  // standard, as a share
  };
  std::vector<Time> times;  // the shown one first; none without a time
  float clock_mhz = 0;      // 0 where it is not known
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
  std::vector<Dated> results;         // in order of `started`, and then of the files
  std::vector<Track> tracks;          // in order of first appearance
  std::vector<std::string> problems;  // of the files that were left out
};

Archive read_archive(const std::vector<std::string>& files);

}  // namespace harness
