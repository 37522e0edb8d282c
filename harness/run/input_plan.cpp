#include "run/input_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "diagnose/codes.hpp"

namespace harness {

InputPlan::InputPlan(const Names& variable) {
  if (!variable.empty()) due_.push_back(variable);
}

void InputPlan::add(const LateChange& answer) {
  const Names names = std::move(due_.front());
  due_.pop_front();
  const bool passed = answer.response == Response::followed || answer.response == Response::ignored;
  for (const std::string& name : names) {
    if (!passed && names.size() > 1) {
      due_.push_back({name});
      continue;
    }
    responses_[name] = answer.response;
    if (answer.response == Response::followed) followed_[name] = answer.salt;
  }
}

InputPlan::Names InputPlan::with(Response response) const {
  Names names;
  for (const auto& [name, own] : responses_) {
    if (own == response) names.push_back(name);
  }
  return names;
}

std::optional<Diagnosis> InputPlan::doubt() const {
  if (responses_.empty() || !followed_.empty()) return std::nullopt;
  struct Reason {
    Response response;
    const char* seen;
    const char* remedy;
  };
  static constexpr Reason kReasons[] = {
      {Response::prepared, "a launch does not give the true answer after '{}' has changed",
       "Let each launch read its inputs, or redo in .reset what is kept of them. If the set-up is "
       "meant to prepare from one, declare it harness::fixed. With an output in the plugin's own "
       "memory, make the reference in .check."},
      {Response::ignored, "other values in '{}' give the same answer",
       "Choose a fill on which the answer depends, or declare the input harness::fixed (fixed= in "
       "Python)."},
      {Response::unsafe, "the workload does not survive other values in '{}'",
       "Give a range of which every value is valid, or declare the input harness::fixed (fixed= in "
       "Python)."}};
  std::vector<std::string> seen;
  std::vector<std::string> remedies;
  for (const Reason& reason : kReasons) {
    const Names names = with(reason.response);
    if (names.empty()) continue;
    seen.push_back(fmt::format(fmt::runtime(reason.seen), fmt::join(names, "' or '")));
    remedies.emplace_back(reason.remedy);
  }
  return diagnose(kWorkNotProved, fmt::to_string(fmt::join(seen, ", and ")),
                  fmt::to_string(fmt::join(remedies, " ")));
}

}  // namespace harness
