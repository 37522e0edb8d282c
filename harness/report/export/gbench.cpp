// A result as Google Benchmark's JSON, written by its own reporter.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/text.hpp"
#include "report/export/formats.hpp"
#include "report/views/groups.hpp"
#include "stats/estimate.hpp"

namespace harness {
namespace {

using Repetition = benchmark::BenchmarkReporter::Run;

std::vector<Repetition> repetitions_of(const Subject& subject, std::int64_t family) {
  const Case& each = *subject.result;
  const Timing& timing = *each.timing;
  Repetition run;
  std::string& name = run.run_name.function_name;
  name = printable(to_text(each) + (subject.device.empty() ? "" : " " + subject.device));
  std::replace(name.begin(), name.end(), ' ', '/');
  run.family_index = family;
  run.per_family_instance_index = 0;
  run.iterations = 1;
  run.threads = 1;
  run.time_unit = benchmark::kNanosecond;
  run.report_label =
      fmt::format("{}{}", name_of(timing.timer), each.verified ? "" : ", not verified");
  for (const auto& [what, per_s] : rates_of(each)) run.counters[what + "_per_second"] = per_s;

  const std::vector<double> times = run_times(timing, timing.timer);
  run.repetitions = std::ssize(times);
  std::vector<Repetition> all;
  const auto add = [&](double ns) {
    run.repetition_index = std::ssize(all);
    run.real_accumulated_time = run.cpu_accumulated_time = ns / 1e9;
    all.push_back(run);
  };
  for (const double ns : times) add(ns);
  run.run_type = Repetition::RT_Aggregate;
  run.aggregate_name = "median";
  add(timing.time_ns);
  return all;
}

}  // namespace

std::string result_gbench(const Result& result) {
  std::ostringstream text;
  benchmark::JSONReporter reporter;
  reporter.SetOutputStream(&text);
  // The rest of the context describes the machine that writes the report.
  benchmark::BenchmarkReporter::Context::executable_name = "harness";
  for (std::size_t i = 0; i < result.environment.devices.size(); ++i) {
    benchmark::AddCustomContext(fmt::format("device_{}", i),
                                printable(result.environment.devices[i].name));
  }
  reporter.ReportContext({});
  std::int64_t family = 0;
  for (const Subject& subject : subjects_of(result)) {
    if (subject.result->timing) reporter.ReportRuns(repetitions_of(subject, family++));
  }
  reporter.Finalize();
  return text.str();
}

}  // namespace harness
