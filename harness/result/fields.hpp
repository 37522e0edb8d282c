// The keys of the result file, around its cases.
#pragma once

#include "result/case_fields.hpp"
#include "result/result.hpp"

namespace harness {

void fields(auto& visit, Host& it) {
  visit("name", it.name);
  visit("os", it.os);
  visit("cpu", it.cpu);
  visit("cores", it.cores);
}

void fields(auto& visit, Driver& it) {
  visit("version", it.version);
  visit("cuda", it.cuda);
}

void fields(auto& visit, Sanitizer& it) {
  visit("name", it.name);
  visit("version", it.version);
}

void fields(auto& visit, Machine& it) {
  visit("host", it.host);
  visit("driver", it.driver);
  visit("sanitizer", it.sanitizer);
  visit("variables", it.variables);
  visit("cupti", it.cupti);
}

void fields(auto& visit, Device& it) {
  visit("kind", it.kind, Field::required);
  visit("name", it.name);
  visit("uuid", it.uuid);
  visit("index", it.index);
  visit("architecture", it.architecture);
  visit("processors", it.processors);
  visit("clock_mhz", it.clock_mhz);
  visit("memory_bytes", it.memory_bytes);
  visit("l2_bytes", it.l2_bytes);
  visit("peak_bytes_per_s", it.peak_bytes_per_s);
  visit("watchdog", it.watchdog);
  visit("note", it.note);
  visit("machine", it.machine);
}

void fields(auto& visit, Library& it) {
  visit("name", it.name, Field::required);
  visit("version", it.version);
  visit("build_id", it.build_id);
}

void fields(auto& visit, PluginBuild& it) {
  visit("name", it.name, Field::required);
  visit("hash", it.hash);
  visit("nvcc", it.nvcc);
  visit("runtime", it.runtime);
  visit("thrust", it.thrust);
  visit("curand", it.curand);
  visit("host_compiler", it.host_compiler);
  visit("architectures", it.architectures);
  visit("flags", it.flags);
  visit("defaults", it.defaults);
  visit("libraries", it.libraries);
}

void fields(auto& visit, Environment& it) {
  visit("harness_version", it.harness_version);
  fields(visit, static_cast<Machine&>(it));
  visit("devices", it.devices, Field::required);
  visit("plugins", it.plugins);
}

void fields(auto& visit, Shard& it) {
  visit("index", it.index, Field::required);
  visit("count", it.count, Field::required);
}

void fields(auto& visit, Part& it) {
  visit("plugin", it.plugin, Field::required);
  visit("mode", it.mode, Field::required);
  visit("cache", it.cache);
  visit("load", it.load);
}

void fields(auto& visit, Revision& it) {
  visit("commit", it.commit, Field::required);
  visit("clean", it.clean, Field::always_written);
  visit("committed", it.committed);
}

// `schema_version` and `cases` are handled by the file's reader and writer, a case at a time.
void fields(auto& visit, Result& it) {
  visit("complete", it.complete, Field::always_written);
  visit("started", it.started);
  visit("job", it.job);
  visit("label", it.label);
  visit("revision", it.revision);
  visit("shard", it.shard);
  visit("not_run", it.not_run);
  visit("environment", it.environment, Field::required);
}

}  // namespace harness
