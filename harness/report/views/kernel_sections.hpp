// The HTML page's rooflines and SASS diffs. Each is left out where there is nothing to show.
#pragma once

#include <pugixml.hpp>

#include "compare/diff.hpp"

namespace harness {

void add_rooflines(pugi::xml_node body, const Result& result, const std::string& side = {});
void add_sass_diffs(pugi::xml_node body, const std::vector<SassDiff>& diffs);

}  // namespace harness
