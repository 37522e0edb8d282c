// Results and diffs for other programs to read, and as one self-contained HTML page.
#pragma once

#include <string>

#include "compare/bisection.hpp"
#include "compare/diff.hpp"

namespace harness {

std::string diff_json(const Diff& diff);
std::string bisection_json(const Bisection& found);

std::string result_csv(const Result& result);
// Only the rows of the winners and their ties.
std::string winners_csv(const Result& result);
std::string diff_csv(const Diff& diff);

std::string result_junit(const Result& result);
std::string diff_junit(const Diff& diff);

// Google Benchmark's JSON, with each run as a repetition. Only cases with a time are in it.
std::string result_gbench(const Result& result);

std::string result_html(const Result& result);
std::string diff_html(const Diff& diff);

}  // namespace harness
