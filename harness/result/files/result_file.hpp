// Reads and writes result files, and the journal that a job keeps beside one while it runs.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <unordered_map>

#include "result/result.hpp"

namespace harness {

inline constexpr std::size_t kResultLimitBytes = std::size_t{1} << 30;

// Throws JobError, naming `name` and the key at fault. In what it returns, every `device` is in
// range, only `ok` cases have timing, the shown timer has runs, and no run is empty.
Result parse_result(std::string_view text, const std::string& name);

// Also reads the journal that a killed run leaves, as an incomplete result.
Result read_result(const std::filesystem::path& path);

// Nothing unless `path` is a regular file that holds a result or a journal.
std::optional<Result> result_in(const std::filesystem::path& path);

// Throws JobError if `path` ends as a journal's does.
void require_no_journal_name(const std::filesystem::path& path);

// Throws JobError if writing a result to `path` would destroy anything but an earlier result.
void require_place_for_result(const std::filesystem::path& path);

// The newest result at a path. That is the file's, unless a later job did not finish: then it is
// that job's journal, and `warning` says so.
struct Latest {
  Result result;
  std::string warning;
};
// `held` is what the file at `path` holds.
Latest latest_at(const std::filesystem::path& path, Result held);
inline Latest read_latest(const std::filesystem::path& path) {
  return latest_at(path, read_result(path));
}

// One line for each case, with the home folder written as `~`.
std::string result_json(const Result& result);

// A journal is lines of JSON: a result with no cases, and then cases. A later head, or a later line
// for the same case and device, replaces an earlier one.
std::string journal_head(const Result& result);
std::string journal_line(const Case& result);

// Gives a case's first line whole, and later ones as what changed, so that each run is written
// once.
class JournalLines {
 public:
  std::string next(const Case& result);

 private:
  std::unordered_map<std::string, std::string> last_;  // whole, by the name of case and device
};

std::filesystem::path journal_path(const std::filesystem::path& result);
Result parse_journal(std::string_view text, const std::string& name);

}  // namespace harness
