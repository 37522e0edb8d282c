// Results in any format that we read, from files and folders. Each function throws JobError.
#pragma once

#include "result/files/result_file.hpp"

namespace harness {

// Works out each case's time and interval from its samples.
void summarize_all(Result& result);

// `path` is where the text came from.
Result parse_any(std::string text, const std::filesystem::path& path);
Result read_any(const std::filesystem::path& path);

// The paths, with each folder replaced by its result files in order of name. A journal counts where
// its result file is missing.
std::vector<std::string> files_in(const std::vector<std::string>& paths);

// One side of a diff: a file, or the files of a folder pooled as runs. With `latest`, the journal
// of a later job that did not finish is read in place of each file.
Latest read_side(const std::filesystem::path& path, bool latest);

}  // namespace harness
