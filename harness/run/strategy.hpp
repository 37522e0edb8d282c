// What to run next, once every case has had its required runs.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "result/result.hpp"

namespace harness {

// The keys of the cases that would gain from another run, which each side then gets. The budget
// goes to `later` once none of `first` fits.
struct Wanted {
  std::set<std::string> first;
  std::set<std::string> later;
};

// Runs that a case gets whatever the budget.
struct Demand {
  int runs = 0;      // in all
  int finalist = 0;  // above 0, these replace the runs that it has had
};
using Demands = std::map<std::string, Demand>;

class Strategy {
 public:
  virtual ~Strategy() = default;

  // `so_far` has a result for each side, with the timed cases of one device. Devices call this from
  // their own threads.
  virtual Wanted choose(const std::vector<Result>& so_far) const = 0;

  // Asked until it demands nothing new: before the budget is spent, and again, as `last`, after.
  // `so_far` is a function, since the results of many cases are costly to make.
  using SoFar = std::function<std::vector<Result>()>;
  virtual Demands demand(const SoFar& /*so_far*/, bool /*last*/) const { return {}; }
};

}  // namespace harness
