// What a plugin says about itself, which is what configs are validated against.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "result/result.hpp"

namespace harness {

// In the order of HARNESS_PARAM_*.
enum class ParamType { integer, real, boolean, text };
constexpr auto names_of(ParamType) { return std::array{"int", "real", "bool", "text"}; }

struct ParamInfo {
  std::string name;
  std::string help;
  ParamType type = ParamType::integer;
  Value preset;
  std::optional<Value> min;
  std::optional<Value> max;
  std::vector<std::string> choices;
  bool is_file = false;
};

struct PluginInfo {
  std::string path;
  std::string description;
  std::vector<ParamInfo> params;
  PluginBuild build;  // its `name` is the one that results use
  std::optional<Compilation> compilation{};
};

}  // namespace harness
