// Chooses how a group's cases are drawn: throughput or time, against a size where there is one.
#pragma once

#include "report/render/markup.hpp"
#include "report/views/groups.hpp"

namespace harness {

// A case of one side: "old", "new", or "" for a lone result.
using Sided = std::pair<std::string, const Case*>;

// Every case that has a time gets a point.
void add_sweep_charts(pugi::xml_node body, const Group& group, std::vector<Sided> cases);

}  // namespace harness
