// The keys of a case in the result file. Adding one here adds it to reading and writing alike.
#pragma once

#include "base/json.hpp"
#include "result/case.hpp"

namespace harness {

void fields(auto& visit, Timing& it) {
  visit("timer", it.timer, Field::required);
  visit("median_ns", it.time_ns, Field::always_written);
  visit("ci95_ns", it.ci95_ns);
  visit("runs", it.runs, Field::required);
  visit("tick_ns", it.tick_ns);
  visit("sm_clock_mhz", it.sm_clock_mhz);
  visit("scaled_to_mhz", it.scaled_to_mhz);
  visit("clock_margin", it.clock_margin);
  visit("series", it.series);
  visit("disturbed_runs", it.disturbed_runs);
  visit("disturbances", it.disturbances);
}

void fields(auto& visit, Work& it) {
  visit("bytes", it.bytes);
  visit("items", it.items);
  visit("flops", it.flops);
}

void fields(auto& visit, Bottleneck& it) {
  visit("bound", it.bound, Field::required);
  visit("share", it.share, Field::always_written);
  visit("cause", it.cause, Field::required);
}

void fields(auto& visit, Kernel& it) {
  visit("name", it.name, Field::required);
  visit("calls", it.calls);
  visit("total_ns", it.total_ns);
  visit("min_ns", it.min_ns);
  visit("max_ns", it.max_ns);
  visit("grid", it.grid);
  visit("block", it.block);
  visit("registers", it.registers);
  visit("local_bytes", it.local_bytes, Field::always_written);
  visit("shared_bytes", it.shared_bytes, Field::always_written);
  visit("occupancy", it.occupancy);
  visit("code_hash", it.code_hash);
  visit("run_ns", it.run_ns);
  visit("run_calls", it.run_calls);
  visit("instructions", it.instructions);
  visit("opcodes", it.opcodes);
  visit("architecture", it.architecture);
  visit("counters", it.counters);
  visit("bottleneck", it.bottleneck);
  visit("range", it.range);
}

void fields(auto& visit, Startup& it) {
  visit("context_ns", it.context_ns);
  visit("load_ns", it.load_ns);
  visit("setup_ns", it.setup_ns);
  visit("jit_ns", it.jit_ns);
  visit("jit_warm_ns", it.jit_warm_ns);
  visit("first_launch_ns", it.first_launch_ns);
  visit("steady_launch_ns", it.steady_launch_ns);
}

void fields(auto& visit, Activity& it) {
  visit("name", it.name, Field::required);
  visit("count", it.count);
  visit("total_ns", it.total_ns);
  visit("bytes", it.bytes);
  visit("run_ns", it.run_ns);
}

void fields(auto& visit, Profile& it) {
  visit("copies", it.copies);
  visit("api_calls", it.api_calls);
  visit("unified_memory", it.unified_memory);
  visit("timeline", it.timeline);
}

void fields(auto& visit, Finding& it) {
  visit("kind", it.kind, Field::always_written);
  visit("message", it.message);
  visit("function", it.function);
  visit("file", it.file);
  visit("line", it.line);
  visit("offset", it.offset);
  visit("buffer", it.buffer);
  visit("count", it.count);
}

void fields(auto& visit, Diagnosis& it) {
  visit("code", it.code, Field::required);
  visit("message", it.message, Field::always_written);
  visit("remedy", it.remedy, Field::always_written);
}

void fields(auto& visit, Compilation& it) {
  visit("total_ns", it.total_ns);
  visit("cached", it.cached, Field::always_written);
}

void fields(auto& visit, Retry& it) {
  visit("phase", it.phase);
  visit("failure", it.failure);
  visit("reason", it.reason);
}

void fields(auto& visit, LaunchCounts& it) {
  visit("made", it.made);
  visit("checked", it.checked);
}

void fields(auto& visit, Scope& it) {
  visit("range", it.range);
  visit("kernel", it.kernel);
  visit("profiler", it.profiler);
}

void fields(auto& visit, CaseId& it) {
  visit("plugin", it.plugin, Field::required);
  visit("params", it.params, Field::always_written);
  visit("env", it.env, Field::always_written);
  visit("cache", it.cache);
  visit("load", it.load);
  visit("mode", it.mode, Field::required);
}

void fields(auto& visit, Case& it) {
  fields(visit, static_cast<CaseId&>(it));
  visit("device", it.device, Field::always_written);
  visit("status", it.status, Field::required);
  visit("verified", it.verified, Field::always_written);
  visit("followed", it.followed);
  visit("prepared", it.prepared);
  visit("launches", it.launches);
  visit("retries", it.retries);
  visit("baseline", it.baseline);
  visit("mode_params", it.mode_params);
  visit("command", it.command);
  visit("scope", it.scope);
  visit("best", it.best);
  visit("finalist", it.finalist);
  visit("files", it.files);
  visit("compilation", it.compilation);
  visit("metrics", it.metrics, Field::always_written);
  visit("worst_error", it.worst_error);
  visit("work", it.work);
  visit("peak_device_bytes", it.peak_device_bytes);
  visit("timing", it.timing);
  visit("output_digest", it.output_digest);
  visit("kernels", it.kernels);
  visit("startup", it.startup);
  visit("profile", it.profile);
  visit("findings", it.findings, Field::always_written);
  visit("handled_api_errors", it.handled_api_errors);
  visit("suppressed", it.suppressed);
  visit("diagnoses", it.diagnoses, Field::always_written);
  visit("phase", it.phase);
  visit("backtrace", it.backtrace);
  visit("output", it.output);
  visit("repeat", it.repeat);
}

}  // namespace harness
