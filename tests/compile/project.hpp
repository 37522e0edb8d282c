// A user's folder of sources, with a cache of its own.
#pragma once

#include "package/script.hpp"
#include "result/files/result_file.hpp"

namespace harness::test {

class Project : public Script {
 protected:
  // A plugin in plain C, which is quick to compile. Its metric `answer` is the macro ANSWER.
  Project() {
    write("my project/k.cu", R"(#include <harness/abi.h>
#ifndef __CUDA_ARCH__
#include "answer.h"
#else
#define ANSWER 0
#endif
static const harness_host* host;
static int32_t launch(void*) {
#ifdef WORK
  WORK;
#endif
  return 0;
}
static int32_t check(void*) {
  host->metric(host->self, "answer", HARNESS_PARAM_INT, {ANSWER, 0, nullptr});
  return 0;
}
static int32_t setup(const harness_host* given, harness_workload* workload) {
  host = given;
  workload->cpu = launch;
  workload->check = check;
  return 0;
}
const harness_plugin* harness_plugin_entry() {
  static const harness_plugin table{HARNESS_ABI_VERSION, 0, "k", "", nullptr, {}, setup, nullptr};
  return &table;
}
)");
    write("my project/k.cpp", read("my project/k.cu"));  // quicker still
    write("my project/answer.h", "#define ANSWER 1\n");
  }

  // Runs a script in the project's folder. `quick` is the harness with no further runs.
  Ran in_project(const std::string& text) const {
    return script(R"(export XDG_CACHE_HOME="$PWD/the cache" CUDAARCHS=90-virtual HOME=$PWD
        cd 'my project'
        quick() { "$build/bin/harness" "$@" --device cpu --budget 0; }
        commit() { git add -A && git -c user.name=a -c user.email=a@example.com commit -qm "$1"; }
        )" + text);
  }

  Result result(const std::string& name) const { return read_result(dir_ / "my project" / name); }

  // Of a result's one case: "2", or "2 cached".
  std::string answer_in(const std::string& name) const {
    const Case only = result(name).cases.at(0);
    return to_text(only.metrics.at("answer")) + (only.compilation.value().cached ? " cached" : "");
  }
};

}  // namespace harness::test
