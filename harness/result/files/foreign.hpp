// Readers of other tools' files, and what they share. Each throws JobError or Json::exception.
#pragma once

#include <filesystem>

#include "base/json.hpp"
#include "result/result.hpp"

namespace harness {

// Sample files are looked for beside `path`.
Result from_nvbench(const Json& document, const std::filesystem::path& path);
Result from_gbench(const Json& document);

// A number, or a string that holds one. Throws unless it is finite and not negative.
double amount_of(const Json& json);

// The whole number or real that the text is, if it is one.
std::optional<Value> number_in(const std::string& text);

// Give a case its outcome, as `tool` reported it.
void set_time(Case& row, const std::string& tool, Timer timer, Run samples);
void set_skipped(Case& row, const std::string& reason);
void set_failed(Case& row, const std::string& message);

}  // namespace harness
