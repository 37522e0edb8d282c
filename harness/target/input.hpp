// Gives every run of a program the harness's own standard input, from its start.
#pragma once

#include <thread>

#include "base/disk.hpp"

namespace harness {

// The input of one run. A file is opened again. What comes through a pipe or a socket is kept in a
// temporary file for the later runs. A terminal gives no input.
class Input {
 public:
  // Throws JobError where the input cannot be kept.
  Input();

  // For the program to read, or -1 where there is no input.
  int descriptor() const { return source_.get(); }

  // Stops feeding the program. Throws JobError if it was given only a part of the input.
  void finish();

 private:
  Descriptor source_;
  int error_ = 0;
  std::jthread feeder_;
};

}  // namespace harness
