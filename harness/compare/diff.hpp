// What changed between two results. docs/comparing.md gives the rules.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "compare/kernel_pairs.hpp"
#include "result/result.hpp"
#include "stats/ratio.hpp"

namespace harness {

// Failures first, which is the order that reports use.
enum class Verdict {
  broken,
  slower,
  spills,
  missing,
  not_comparable,
  inconclusive,
  faster,
  fixed,
  changed,
  added,
  failing,
  same,
  skipped,
  not_run
};
constexpr auto names_of(Verdict) {
  return std::array{"broken",       "slower", "spills",  "missing", "not_comparable",
                    "inconclusive", "faster", "fixed",   "changed", "added",
                    "failing",      "same",   "skipped", "not_run"};
}

inline constexpr const char* kOutputChanged = "output_changed";

struct DiffOptions {
  double threshold = 0.01;
  std::set<std::string> allowed;  // verdicts, or kOutputChanged
  bool fail_on_inconclusive = false;
  bool needs_a_passing_case = false;  // without one on the new side, `failing` fails too
};

// Whether its time is too short for the device to have done the work that it declares.
inline bool is_impossible(const Case& each) { return has_diagnosis(each, kImpossibleThroughput); }

// A part of a program's time on the GPU, or its wall time. A side that lacks it has zeros.
struct PartDiff {
  // `rest` is what the files do not break down, so that the parts add up to the total.
  enum class Kind { kernel, copy, rest, wall };
  Kind kind = Kind::kernel;
  std::string name;
  Verdict verdict = Verdict::same;
  std::optional<Ratio> ratio;
  bool per_call = false;  // the ratio and the verdict are of one call, since the count changed
  double old_ns = 0;      // in a whole run
  double new_ns = 0;
  std::int64_t old_calls = 0;
  std::int64_t new_calls = 0;
  CodeChange code = CodeChange::not_recorded;
  bool decides = false;  // it gave its case a verdict that the total did not
  std::vector<std::string> evidence;
};

// The cases point into the two results, which must outlive it. One may be null.
struct CaseDiff {
  const Case* before = nullptr;
  const Case* after = nullptr;
  Verdict verdict = Verdict::same;
  std::optional<Ratio> ratio;
  double threshold = 0;
  bool output_changed = false;
  bool fails = false;
  std::vector<std::string> evidence;
  std::vector<KernelPair> kernel_pairs;  // where there are both sides
  std::vector<PartDiff> parts;           // of a program, the largest change first
  std::optional<PartDiff> wall;          // where `ratio` is of its time on the GPU

  const Case& either() const { return after != nullptr ? *after : *before; }
};

struct Difference {
  std::string plugin;  // empty for the machine
  std::string what;
  std::string before;
  std::string after;
};

struct SassDiff {
  std::string title;
  std::string text;
};

struct Diff {
  const Result* before = nullptr;
  const Result* after = nullptr;
  std::vector<std::string> notes;  // what a reader must know first
  std::vector<Difference> environment;
  std::vector<CaseDiff> cases;
  std::optional<double> mean_ratio;  // geometric, of the cases that were judged by their times
  std::vector<SassDiff> sass;  // which `diff` leaves to its caller, since it takes a disassembler
  int exit_status = 0;
  // Counts of cases, by the word that --allow takes for what is wrong with them.
  std::map<std::string, int> failures;
  std::map<std::string, int> waived;
};

Diff diff(const Result& before, const Result& after, const DiffOptions& options);

// Sides that ran in turn. A moved one stays valid. In a copy, the diffs would point into the
// original.
struct Comparison {
  std::vector<std::string> names;
  std::vector<std::string> paths;  // of the result files
  std::vector<Result> results;
  std::vector<Diff> diffs;  // one for each side after the first
};

// Whether a case may get a speed against a baseline, win, or be called faster.
inline bool has_trusted_time(const Case& result) {
  return result.timing && !is_impossible(result) && !has_diagnosis(result, kWorkNotProved);
}

}  // namespace harness
