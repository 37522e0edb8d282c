#include "config/config.hpp"

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <climits>

#include "base/disk.hpp"
#include "base/error.hpp"
#include "config/command.hpp"
#include "config/document.hpp"
#include "config/range.hpp"
#include "config/suggest.hpp"
#include "result/conditions.hpp"

namespace harness {
namespace {

using Node = nlohmann::json;

constexpr std::size_t kRangedLimit = 10 * kCaseLimit;

void expect(bool holds, const Node& node, const std::string& where, const char* what) {
  if (!holds) throw JobError("{} must be {}, not {:.60}", where, what, node.dump());
}

void expect_keys(const Node& node, const std::string& prefix,
                 const std::vector<std::string>& valid) {
  for (const auto& item : node.items()) {
    if (std::find(valid.begin(), valid.end(), item.key()) != valid.end()) continue;
    throw JobError("{}{:.80} is not a key; {}", prefix, item.key(), suggest(item.key(), valid));
  }
}

// A lone item stands for a list of one.
template <class Read>
auto one_or_more(const Node& node, const std::string& where, Read read) {
  std::vector<decltype(read(node, where))> items;
  if (!node.is_array()) {
    items.push_back(read(node, where));
    return items;
  }
  expect(!node.empty(), node, where, "a list of one item or more");
  if (node.size() > kCaseLimit) {
    throw JobError("{} has {} items, and the limit is {} cases", where, node.size(), kCaseLimit);
  }
  for (const Node& item : node) {
    items.push_back(read(item, fmt::format("{}[{}]", where, items.size())));
  }
  return items;
}

std::string read_text(const Node& node, const std::string& where) {
  expect(node.is_string() && !node.get_ref<const std::string&>().empty(), node, where, "a string");
  return node.get<std::string>();
}

double read_seconds(const Node& node, const std::string& where) {
  expect(node.is_number() && node > 0, node, where, "a number of seconds above 0");
  return node.get<double>();
}

Value read_value(const Node& node, const std::string& where) {
  if (node.is_boolean()) return node.get<bool>();
  if (node.is_string()) return node.get<std::string>();
  expect(node.is_number(), node, where, "a number, a string, true or false");
  if (node.is_number_float() || node.get<double>() > 9.2e18) return node.get<double>();
  return node.get<std::int64_t>();
}

std::vector<Value> read_value_or_range(const Node& node, const std::string& where) {
  if (!node.is_object()) return {read_value(node, where)};
  const bool multiply = node.contains("times");
  expect(node.contains("from") && node.contains("to") && !(multiply && node.contains("step")), node,
         where, R"(a value, a list, or a range such as {"from": 1, "to": 64, "times": 2})");
  expect_keys(node, where + ".", {"from", "to", "step", "times"});
  return range_of(read_value(node["from"], where + ".from"), read_value(node["to"], where + ".to"),
                  read_value(node.value(multiply ? "times" : "step", Node(1)), where), multiply,
                  where);
}

// `ranged` counts the values of all ranges, since a few bytes can ask for many.
Axes read_axes(const Node& node, const std::string& where, std::size_t& ranged) {
  expect(node.is_object(), node, where, "an object");
  Axes axes;
  for (const auto& item : node.items()) {
    std::vector<Value>& values = axes[item.key()];
    one_or_more(
        item.value(), where + "." + item.key(), [&](const Node& one, const std::string& at) {
          const std::vector<Value> more = read_value_or_range(one, at);
          if (one.is_object()) ranged += more.size();
          if (ranged > kRangedLimit) {
            throw JobError("{}: the config's ranges make more than {} values", at, kRangedLimit);
          }
          values.insert(values.end(), more.begin(), more.end());
          return more.size();
        });
  }
  return axes;
}

template <class Enum>
Enum parse_name(const std::string& name, std::string_view where, const char* what) {
  if (const auto value = from_name<Enum>(name)) return *value;
  throw JobError("{}: '{:.80}' is not a {}; {}", where, name, what, suggest_name<Enum>(name));
}

template <class Enum>
std::vector<Enum> read_names(const Node& node, const std::string& where,
                             Enum (*parse)(const std::string&, std::string_view)) {
  return one_or_more(node, where, [&](const Node& item, const std::string& at) {
    return parse(read_text(item, at), at);
  });
}

Params single_values(const Axes& axes, std::string_view where) {
  Params params;
  for (const auto& [name, values] : axes) {
    if (values.size() != 1) throw JobError("{}: give '{}' one value", where, name);
    params[name] = values[0];
  }
  return params;
}

Suppression read_suppression(const Node& node, const std::string& where) {
  expect(node.is_object() && !node.empty(), node, where,
         "an object with kind, function, file or line");
  expect_keys(node, where + ".", {"kind", "function", "file", "line"});
  Suppression rule;
  for (const auto& [key, pattern] :
       {std::pair{"kind", &rule.kind}, {"function", &rule.function}, {"file", &rule.file}}) {
    if (node.contains(key)) *pattern = read_text(node[key], where + "." + key);
  }
  if (node.contains("line")) {
    const Node& line = node["line"];
    expect(line.is_number_integer() && line > 0 && line <= INT_MAX, line, where + ".line",
           "a line number");
    rule.line = line.get<int>();
  }
  return rule;
}

std::vector<std::string> read_command(const Node& node, const std::string& where) {
  expect(node.is_array() && !node.empty(), node, where,
         R"(a list of a program and its arguments, such as ["./app", "1000"])");
  read_text(node[0], where + "[0]");
  return one_or_more(node, where, [](const Node& item, const std::string& at) {
    std::string word = to_text(read_value(item, at));
    expect(word.find('\0') == std::string::npos, item, at, "free of NUL characters");
    return word;
  });
}

std::vector<std::string> read_texts(const Node& node, const std::string& where) {
  return node == Node::array() ? std::vector<std::string>{} : one_or_more(node, where, read_text);
}

void read_build(const Node& node, const std::string& where, BuildConfig& build) {
  expect(node.is_object(), node, where, "an object with command, flags or sources");
  expect_keys(node, where + ".", {"command", "from_working_tree", "flags", "sources"});
  build.command = node.contains("command") ? read_command(node["command"], where + ".command")
                                           : std::vector<std::string>{};
  build.from_working_tree =
      read_texts(node.value("from_working_tree", Node::array()), where + ".from_working_tree");
  build.flags = read_texts(node.value("flags", Node::array()), where + ".flags");
  build.sources = read_texts(node.value("sources", Node::array()), where + ".sources");
}

// An inner `plugin` or `command` replaces an outer one of either kind.
void read_target(const Node& node, WorkloadConfig& workload) {
  const std::string& where = workload.where;
  Settings& settings = workload.settings;
  if (node.contains("plugin")) {
    for (const char* key : {"command", "expect", "range", "kernel"}) {
      if (node.contains(key)) throw JobError("{}{} cannot stand beside plugin", where, key);
    }
    workload.plugin = read_text(node["plugin"], where + "plugin");
    workload.build.name.clear();
    settings.command.clear();
  }
  if (node.contains("command")) {
    settings.command = read_command(node["command"], where + "command");
    workload.plugin = default_name(settings.command);
  }
  if (node.contains("name")) {
    if (settings.command.empty() && !is_source(workload) && !is_python(workload))
      throw JobError("{}name needs a command, or a .cu, .cpp or .py file, beside it", where);
    (settings.command.empty() ? workload.build.name : workload.plugin) =
        read_text(node["name"], where + "name");
  }
  if (node.contains("expect")) {
    settings.expect = read_text(node["expect"], where + "expect");
    validate_pattern(settings.expect, where + "expect");
  }
  if (node.contains("range")) settings.scope.range = read_text(node["range"], where + "range");
  if (node.contains("kernel")) {
    settings.scope.kernel = read_text(node["kernel"], where + "kernel");
    validate_pattern(settings.scope.kernel, where + "kernel");
  }
}

void read_key(const std::string& key, const Node& node, const std::string& where,
              WorkloadConfig& workload, std::size_t& ranged) {
  const auto axes_in = [&](const Node& axes, const std::string& at) {
    return read_axes(axes, at, ranged);
  };
  if (key == "params") {
    workload.params = one_or_more(node, where, axes_in);
  } else if (key == "defines") {
    workload.defines = axes_in(node, where);
  } else if (key == "build") {
    read_build(node, where, workload.build);
  } else if (key == "reference") {
    workload.reference = workload.settings.config.parent_path() / read_text(node, where);
  } else if (key == "best") {
    workload.best = read_texts(node, where);
  } else if (key == "modes") {
    workload.modes = read_names(node, where, parse_mode);
  } else if (key == "mode_params") {
    expect(node.is_object(), node, where, "an object with a key for each mode");
    workload.mode_params.clear();
    for (const auto& item : node.items()) {
      const Mode mode = parse_mode(item.key(), where);
      workload.mode_params[mode] = axes_in(item.value(), where + "." + item.key());
    }
  } else if (key == "baseline") {
    workload.baseline = node.is_object() ? single_values(axes_in(node, where), where)
                                         : parse_baseline(read_text(node, where), where);
  } else if (key == "env") {
    workload.env = axes_in(node, where);
    for (const auto& axis : workload.env) validate_variable(axis.first, where);
  } else if (key == "cache") {
    workload.caches = read_names(node, where, parse_cache);
  } else if (key == "load") {
    workload.loads = read_names(node, where, parse_load);
  } else if (key == "timeout_s") {
    workload.settings.timeout_s = read_seconds(node, where);
  } else if (key == "watchdog_s") {
    workload.settings.watchdog_s = read_seconds(node, where);
  } else if (key == "suppress") {
    workload.settings.suppress.clear();
    if (node != Node::array()) {
      workload.settings.suppress = one_or_more(node, where, read_suppression);
    }
  }
}

std::size_t value_count(const WorkloadConfig& workload) {
  std::size_t count = 1 + workload.settings.suppress.size() + workload.settings.command.size();
  const auto add = [&](const Axes& axes) {
    for (const auto& axis : axes) count += axis.second.size();
  };
  for (const Axes& axes : workload.params) add(axes);
  for (const auto& mode : workload.mode_params) add(mode.second);
  add(workload.env);
  add(workload.defines);
  return count + workload.best.size() + workload.build.flags.size() +
         workload.build.sources.size() + workload.build.command.size() +
         workload.build.from_working_tree.size();
}

struct Collector {
  std::vector<WorkloadConfig> workloads;
  std::size_t values = 0;
  std::size_t ranged = 0;

  // `workload` arrives holding the outer object's keys.
  void collect(const Node& node, WorkloadConfig workload) {
    const std::string prefix = workload.where;
    if (!node.is_object()) {
      throw JobError("{} a config or workload is an object, such as {{\"plugin\": \"mtgp\"}}",
                     prefix.substr(0, prefix.size() - 1));
    }
    expect_keys(node, prefix,
                {"plugin",   "command",   "name",      "expect", "range",     "kernel",
                 "defines",  "build",     "best",      "params", "modes",     "mode_params",
                 "baseline", "env",       "cache",     "load",   "timeout_s", "watchdog_s",
                 "suppress", "workloads", "reference", "$schema"});
    read_target(node, workload);
    for (const auto& item : node.items()) {
      read_key(item.key(), item.value(), prefix + item.key(), workload, ranged);
    }
    if (node.contains("workloads")) {
      const Node& list = node["workloads"];
      expect(list.is_array() && !list.empty(), list, prefix + "workloads", "a list of objects");
      for (std::size_t i = 0; i < list.size(); ++i) {
        workload.where = fmt::format("{}workloads[{}].", prefix, i);
        collect(list[i], workload);
      }
      return;
    }
    if (workload.plugin.empty())
      throw JobError("{}plugin is missing; give it, or a command", prefix);
    for (const std::string key : {"defines", "build/flags", "build/sources"}) {
      if (node.contains(Node::json_pointer("/" + key)) && !is_source(workload)) {
        throw JobError("{}{} needs a plugin that is a .cu or .cpp file", prefix,
                       boost::replace_all_copy(key, "/", "."));
      }
    }
    if (node.contains("reference") && !is_python(workload))
      throw JobError("{}reference needs a plugin that is a .py file", prefix);
    // Every workload copies the defaults, so a small file could otherwise fill the memory.
    values += value_count(workload);
    if (workloads.size() == kCaseLimit || values > 40 * kCaseLimit) {
      throw JobError("{} passes the limit of {} cases", workload.settings.config.string(),
                     kCaseLimit);
    }
    workloads.push_back(std::move(workload));
  }
};

}  // namespace

std::vector<WorkloadConfig> parse_config(std::string_view text, const std::filesystem::path& path) {
  WorkloadConfig defaults;
  defaults.where = path.string() + ": ";
  defaults.settings.config = path;
  Collector collector;
  collector.collect(parse_document(text, path.string()), defaults);
  return std::move(collector.workloads);
}

std::vector<WorkloadConfig> read_config(const std::filesystem::path& path) {
  return parse_config(read_file(path, kConfigLimitBytes, "config"), path);
}

std::optional<WorkloadConfig> workload_of_plugin(const std::filesystem::path& path) {
  if (!is_source_file(path.native()) && path.extension() != ".so" && path.extension() != ".py")
    return std::nullopt;
  WorkloadConfig workload;
  workload.plugin = path.filename();
  workload.settings.config = path;
  return workload;
}

Axes parse_assignments(std::string_view text, std::string_view where) {
  std::vector<std::string> pieces(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',') {
      pieces.emplace_back();
    } else {
      pieces.back() += text[text.substr(i, 2) == "\\," ? ++i : i];
    }
  }
  Axes axes;
  std::vector<Value>* values = nullptr;
  for (const std::string& piece : pieces) {
    const std::size_t equals = piece.find('=');
    if (equals != std::string::npos) values = &axes[piece.substr(0, equals)];
    if (values == nullptr) throw JobError("{}: '{}' is not of the form PARAM=VALUE", where, text);
    const std::string value = equals == std::string::npos ? piece : piece.substr(equals + 1);
    std::ranges::copy(parse_range(value, where).value_or(std::vector<Value>{value}),
                      std::back_inserter(*values));
  }
  return axes;
}

Params parse_baseline(std::string_view text, std::string_view where) {
  return single_values(parse_assignments(text, where), where);
}

Mode parse_mode(const std::string& name, std::string_view where) {
  return parse_name<Mode>(name, where, "mode");
}

Cache parse_cache(const std::string& name, std::string_view where) {
  return parse_name<Cache>(name, where, "cache state");
}

Load parse_load(const std::string& name, std::string_view where) {
  return parse_name<Load>(name, where, "load");
}

bool is_variable(const std::string& name) {
  return name.starts_with("CUDA_") || affects_cuda(name);
}

void validate_variable(const std::string& name, std::string_view where) {
  if (!is_variable(name) || name.find('=') != std::string::npos) {
    throw JobError(
        "{}: '{:.80}' cannot be set; only CUDA_* variables can, and those of CUDA's libraries",
        where, name);
  }
  if (name == "CUDA_VISIBLE_DEVICES" || name == "CUDA_DEVICE_ORDER") {
    throw JobError("{}: {} would move cases to another GPU; use --device", where, name);
  }
}

}  // namespace harness
