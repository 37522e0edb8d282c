// People publish result files, so these hold no home folder, and no folder named after the user.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "result/case.hpp"

namespace harness {

// With stand-ins for the home folder, by either of its paths, and for the user's name in a path.
std::string anonymous(const std::string& text, std::string_view home = "~",
                      std::string_view user = "$USER");

bool has_stand_in(const std::string& text);

// Whether `anonymous` could have made `hidden` of `text`, for some user.
bool may_stand_for(const std::string& hidden, const std::string& text);

// Passes each text value of a case's parameters and variables through `spelling`.
void respell(CaseId& id, const std::function<std::string(const std::string&)>& spelling);

// Equal for a case of this job and for the same case as a file of this user's holds it.
std::string stored_key_of(CaseId id, int device);

}  // namespace harness
