#include "base/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace harness {

int usable_cores() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

void for_each_index(std::size_t count, std::size_t threads,
                    const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> running(std::min(count, threads));
  for (std::future<void>& thread : running) {
    thread = std::async(std::launch::async, [&] {
      for (std::size_t index = 0; (index = next++) < count;) work(index);
    });
  }
  for (std::future<void>& thread : running) thread.get();
}

}  // namespace harness
