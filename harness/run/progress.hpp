// Progress on stderr: a bar on a terminal, and otherwise a line now and then.
#pragma once

#include <string>

#include "base/process/process.hpp"

namespace harness {

class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(std::size_t done, std::size_t total, const std::string& doing);
  void say(const std::string& line);
  void clear();

 private:
  bool terminal_;
  bool drawn_ = false;
  Clock::time_point shown_at_;
};

}  // namespace harness
