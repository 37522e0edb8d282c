// Which case of a sweep is the best, and which others cannot be told from it.
#pragma once

#include "compare/diff.hpp"

namespace harness {

// The timed cases of one device that differ only in their `best` parameters.
struct Contest {
  std::vector<const Case*> entrants;
  // Those that may win: the winner, and then the rest by time. A case that failed in any mode or
  // has an impossible time is not here, nor is an unverified one beside a verified one.
  std::vector<const Case*> ranked;
  double noise = 0;  // the standard deviation of a run, as a share; 0 until a case has two runs

  // Whether the job has made its choice, and begun to measure that afresh.
  bool is_decided() const;

  // These need a winner.
  const Case& winner() const { return *ranked.at(0); }
  Ratio against_winner(const Case& rival) const;  // the rival's time over the winner's
  // Whether even its fastest run is too slow for noise to explain, had it `runs` runs like it.
  bool is_beaten(const Case& rival, int runs) const;
  bool is_beaten(const Case& rival) const;
  std::vector<const Case*> ties() const;
};

// They point into the result.
std::vector<Contest> contests_in(const Result& result);

}  // namespace harness
