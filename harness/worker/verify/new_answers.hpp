// Whether each of a set-up's launches works out its answer, or only some of them do.
#pragma once

#include "worker/plugin/setup.hpp"

namespace harness::worker {

enum class NewAnswers {
  all,
  some,     // the others repeated an answer that their inputs no longer give
  unknown,  // the answers were not seen to follow the inputs
};

// Gives each launch new inputs. After uneven times, that goes on for about as many launches as a
// timed set-up makes.
NewAnswers try_new_answers(const FreshSetup& fresh, const Proof& proof);

}  // namespace harness::worker
