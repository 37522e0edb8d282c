// The table of diagnoses: each stable code, the status that it gives a case, and its remedy.
// docs/debugging.md lists every one.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "result/case.hpp"

namespace harness {

struct Code {
  std::string_view name;
  Status status;  // `ok` for a note
  std::string_view remedy;
};

std::span<const Code> all_codes();

// Throws std::out_of_range for a name that is not in the table.
const Code& code_named(std::string_view name);

// `advice`, which uses this run's numbers, goes ahead of the table's remedy.
Diagnosis diagnose(std::string_view code, std::string message, std::string_view advice = {});

// Puts the diagnosis first and gives the case its status. No time survives that.
void conclude(Case& result, Diagnosis cause);

}  // namespace harness
