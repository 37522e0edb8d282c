// What must come of each habit of the `habits` plugin, on the CPU and on a GPU alike.
#pragma once

#include "support/program.hpp"

namespace harness::test {

// A parameter's value, and words from the case's diagnoses; none for a case that is verified.
struct Expectation {
  std::string value;
  Status status = Status::ok;
  std::string words{};
};

std::string config_for(const std::string& plugin, const std::string& param,
                       const std::vector<Expectation>& expectations);
void expect_met(const Ran& ran, const std::vector<Expectation>& expectations);

const std::vector<Expectation>& skipped_work();
const std::vector<Expectation>& wrong_launches();
const std::vector<Expectation>& honest_habits();

// A config of every pair in the `look_alikes` plugin, and what must come of it.
std::string look_alikes();
void expect_look_alikes_told_apart(const Ran& ran);

}  // namespace harness::test
