// Follows a case through a change of its parameters' list, of a path's spelling or of its program's
// name.
#pragma once

#include "compare/history/archive.hpp"

namespace harness {

// Joins the tracks that `diff` would take for one case, under the later one's id. Cases of one name
// from other tools' programs that ran side by side stay apart, and get their program's name.
void join_tracks(Archive& archive);

}  // namespace harness
