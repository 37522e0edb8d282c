// The `wall` timer, driven by Google Benchmark.
#pragma once

#include <functional>

#include "result/case.hpp"

namespace harness::worker {

// Times `count` calls of `work`, each between an untimed `before` and `after`.
Run time_wall(int count, const std::function<void()>& before, const std::function<void()>& work,
              const std::function<void()>& after);

}  // namespace harness::worker
