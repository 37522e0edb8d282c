// What `harness doctor` makes of a machine.
#pragma once

#include "protocol/messages.hpp"

namespace harness {

struct MachineFacts {
  Survey survey;
  std::string toolkit;  // the version of the nvcc that compiles sources
  Variables variables;  // all of the environment
  std::vector<PluginInfo> plugins;
  std::vector<std::string> load_errors;
  std::optional<Result> self_test;  // a clean timed case, then a planted overrun under memcheck
  std::optional<std::string> compile_error{};  // of a small source; empty where it compiled
};

enum class Level { ok, note, problem };
constexpr auto names_of(Level) { return std::array{"ok", "note", "PROBLEM"}; }

struct Remark {
  std::string topic;
  Level level;
  std::string text;
};

std::vector<Remark> examine(const MachineFacts& facts);

}  // namespace harness
