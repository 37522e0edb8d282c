// What is worth saying about a case that passed, a slow job, and a sanitizer's findings.
#pragma once

#include "diagnose/context.hpp"

namespace harness {

// From the case's time, kernels and start-up.
std::vector<Diagnosis> notes_on(const Case& result, const DiagnosisContext& context);

// The time that a job's workloads spent in their own code, other than launches.
struct OwnTime {
  double checks_s = 0;
  double setups_s = 0;
};

// What to do where that was most of a job that was worth waiting for.
std::optional<std::string> advice_on_speed(OwnTime compiled, OwnTime python, double job_s);

// From a sanitizer's record of its own failure, where that means that it cannot work on this
// machine.
std::optional<Diagnosis> diagnose_refusal(const std::string& complaint);

// The cause of a case with findings, and then any notes.
std::vector<Diagnosis> explain(const std::vector<Finding>& findings);

}  // namespace harness
