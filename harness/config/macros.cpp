#include "config/macros.hpp"

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "config/coerce.hpp"

namespace harness {

void validate_macros(const Axes& defines, std::string_view where) {
  for (const auto& [name, values] : defines) {
    if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ||
        !std::ranges::all_of(name, [](unsigned char letter) {
          return std::isalnum(letter) != 0 || letter == '_';
        })) {
      throw JobError("{}: '{:.80}' cannot name a macro", where, name);
    }
    if (is_variable(name))
      throw JobError("{}: --set would take {} for a variable of CUDA's; rename the macro", where,
                     name);
    for (const Value& value : values) {
      const std::string text = to_text(value);
      if (text.find_first_of(std::string_view("\0\r\n", 3)) != std::string::npos ||
          text.ends_with('\\')) {
        throw JobError("{}: each value of {} must be one line", where, name);
      }
    }
  }
}

void add_macro_axes(WorkloadConfig& workload, const Axes& added, const Axes& set) {
  for (const auto& [name, values] : added) {
    workload.defines[name] = values;
    workload.settings.added_macros.push_back(name);
    for (Axes& axes : workload.params) axes.erase(name);
  }
  for (auto& [name, values] : workload.defines) {
    if (set.contains(name)) values = set.at(name);
    for (Axes& axes : workload.params) axes.try_emplace(name, values);
  }
  validate_macros(workload.defines, workload.where + "defines");
}

std::vector<ParamInfo> macro_params(const Axes& defines) {
  std::vector<ParamInfo> params;
  for (const auto& [name, values] : defines) {
    ParamInfo& param = params.emplace_back();
    param.name = name;
    param.help = "a macro";
    param.type =
        std::ranges::all_of(values, is_plainly_whole) ? ParamType::integer : ParamType::text;
    param.preset = coerce(values.at(0), param, "defines");
  }
  return params;
}

std::vector<Params> macro_combinations(const Axes& defines, std::string_view where) {
  std::vector<Params> all(1);
  for (const ParamInfo& param : macro_params(defines)) {
    const std::vector<Value>& values = defines.at(param.name);
    if (all.size() * values.size() > kBuildLimit) {
      throw JobError("{}defines make more than {} builds; use fewer values", where, kBuildLimit);
    }
    std::vector<Params> product;
    for (const Params& each : all) {
      for (const Value& value : values)
        product.emplace_back(each)[param.name] = coerce(value, param, "defines");
    }
    all = std::move(product);
  }
  return all;
}

}  // namespace harness
