// Workloads that are programs: their words, their parameters and the output that they must print.
#pragma once

#include "config/config.hpp"
#include "config/plugin_info.hpp"

namespace harness {

// In a command, `{side}` is the folder of a side of `ab`.
inline constexpr const char* kSide = "side";

// Splits a line as a shell would, but expands nothing. Throws JobError, beginning with `where`, for
// an open quote and for what only a shell could do.
std::vector<std::string> split_words(std::string_view line, std::string_view where);

// Which word is the user's own program: the script that an interpreter is given, or else the first.
std::size_t main_word(const std::vector<std::string>& words);

// The name of a command's cases where none is given.
std::string default_name(const std::vector<std::string>& words);

bool mentions(const std::vector<std::string>& words, const std::string& name);

// With each `{x}` replaced by the value of x. Other braces stay as they are.
std::vector<std::string> filled(std::vector<std::string> words, const Params& values);

// A command has the parameters that its workload gives values to, and their types follow from
// those. Throws JobError for one that the command never uses, or that looks like a secret.
std::vector<ParamInfo> params_of_command(const WorkloadConfig& workload);

// Throws JobError, beginning with `where`, unless `pattern` is a regular expression.
void validate_pattern(const std::string& pattern, std::string_view where);

// Whether `pattern` matches any part of `text`. `^` and `$` match at each line.
bool matches(const std::string& pattern, const std::string& text);

}  // namespace harness
