// A lock that so many threads can hold at once.
#pragma once

#include <condition_variable>
#include <mutex>

namespace harness {

class Limit {
 public:
  explicit Limit(std::size_t holders) : free_(holders) {}

  void lock() {
    std::unique_lock guard(mutex_);
    freed_.wait(guard, [&] { return free_ > 0; });
    --free_;
  }
  void unlock() {
    const std::lock_guard guard(mutex_);
    ++free_;
    freed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  std::size_t free_;
};

}  // namespace harness
