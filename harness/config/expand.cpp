#include "config/expand.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/error.hpp"
#include "base/units.hpp"
#include "config/coerce.hpp"
#include "config/data_files.hpp"

namespace harness {
namespace {

constexpr double kDefaultTimeoutS = 60;
constexpr double kCompilingTimeoutS = 300;
constexpr double kSanitizerSlowdown = 10;
constexpr double kTextLimitBytes = 128 << 20;

const std::vector<Mode>& modes_of(const WorkloadConfig& workload, const Overrides& overrides) {
  return overrides.modes.empty() ? workload.modes : overrides.modes;
}

// The parameters that `mode_params` gives this mode. They outrank `--set`, unless every mode has
// that parameter, since `--set` would then do nothing.
Axes replaced_in(Mode mode, const WorkloadConfig& workload, const Overrides& overrides) {
  const auto found = workload.mode_params.find(mode);
  if (found == workload.mode_params.end()) return {};
  Axes replaced = found->second;
  const std::vector<Mode>& modes = modes_of(workload, overrides);
  std::erase_if(replaced, [&](const auto& axis) {
    return overrides.set.contains(axis.first) && std::ranges::all_of(modes, [&](Mode other) {
             const auto axes = workload.mode_params.find(other);
             return axes != workload.mode_params.end() && axes->second.contains(axis.first);
           });
  });
  return replaced;
}

// How many cases the axes make. Where two layers have the same name, the earlier one counts.
double combinations(std::initializer_list<const Axes*> layers) {
  std::map<std::string_view, std::size_t> sizes;
  for (const Axes* layer : layers) {
    for (const auto& [name, values] : *layer) sizes.try_emplace(name, values.size());
  }
  double count = 1;
  for (const auto& size : sizes) count *= static_cast<double>(size.second);
  return count;
}

void enforce_limit(const std::vector<WorkloadConfig>& workloads, const Overrides& overrides) {
  double count = 0;
  for (const WorkloadConfig& workload : workloads) {
    for (const Mode mode : modes_of(workload, overrides)) {
      const Axes replaced = replaced_in(mode, workload, overrides);
      for (const Axes& params : workload.params) {
        count += combinations({&replaced, &overrides.set, &params, &workload.env}) *
                 static_cast<double>(states_in(mode, workload, overrides).size());
        if (count <= kCaseLimit) continue;
        throw JobError("{}params make {:g} cases or more, and the limit is {}; use fewer values",
                       workload.where, count, kCaseLimit);
      }
    }
  }
}

Axes validated(const Axes& axes, const PluginInfo& plugin, const std::string& where) {
  Axes valid;
  for (const auto& [name, values] : axes) {
    const ParamInfo& param = find_param(plugin, name, where);
    for (const Value& value : values) valid[name].push_back(coerce(value, param, where));
  }
  return valid;
}

Params validated(Params params, const PluginInfo& plugin, const std::string& where) {
  for (auto& [name, value] : params) value = coerce(value, find_param(plugin, name, where), where);
  return params;
}

// The part of a command-line option that one plugin knows, since several may share the command.
template <class Map>
Map known_to(const PluginInfo& plugin, Map map) {
  std::erase_if(map, [&](const auto& item) { return !plugin.build.defaults.contains(item.first); });
  return map;
}

template <class Assign>
void multiply(std::vector<CaseSpec>& cases, const std::vector<Value>& values, Assign assign) {
  std::vector<CaseSpec> product;
  product.reserve(cases.size() * values.size());
  for (const CaseSpec& each : cases) {
    for (const Value& value : values) assign(product.emplace_back(each), value);
  }
  cases = std::move(product);
}

// The plugin's first parameter varies fastest, so the variants of one size stand together.
std::vector<CaseSpec> product_of(const CaseSpec& seed, const Axes& params, const Axes& env) {
  std::vector<CaseSpec> cases{seed};
  for (const auto& axis : env) {
    multiply(cases, axis.second,
             [&](CaseSpec& spec, const Value& value) { spec.env[axis.first] = to_text(value); });
  }
  for (auto param = seed.info->params.rbegin(); param != seed.info->params.rend(); ++param) {
    const auto axis = params.find(param->name);
    if (axis == params.end()) continue;
    multiply(cases, axis->second,
             [&](CaseSpec& spec, const Value& value) { spec.params[param->name] = value; });
  }
  return cases;
}

// Cases that differ only in what their variant does not read then become one.
CaseSpec without_unread(CaseSpec spec, const WorkloadConfig& workload) {
  if (workload.unread.empty()) return spec;
  for (Params* params : {&spec.params, &spec.baseline}) {
    if (!params->contains("variant")) continue;
    for (const std::string& name : workload.unread.at(to_text(params->at("variant"))))
      (*params)[name] = spec.info->build.defaults.at(name);
  }
  return spec;
}

// Refuses the modes and states that need the harness to act between a program's launches.
void require_fit_for_command(const CaseSpec& spec, const std::string& where) {
  if (!traits_of(spec.mode).for_commands) {
    throw JobError(
        "{}modes: {} needs a plugin. A command has timing, which lists its kernels, and the "
        "checkers",
        where, name_of(spec.mode));
  }
  if (spec.cache != Cache::cold || spec.load != Load::burst) {
    throw JobError("{}cache and load need a plugin; a command runs as it is", where);
  }
}

class Expansion {
 public:
  explicit Expansion(const Overrides& overrides) : overrides_(overrides) {}

  void add(const WorkloadConfig& workload, const std::shared_ptr<const PluginInfo>& info) {
    const PluginInfo& plugin = *info;
    const std::string& where = workload.where;
    for (const auto& [mode, axes] : workload.mode_params) {
      validated(axes, plugin, fmt::format("{}mode_params.{}", where, name_of(mode)));
    }
    const Axes set = validated(known_to(plugin, overrides_.set), plugin, "--set");
    Axes env = workload.env;
    for (const auto& [name, values] : overrides_.set) {
      if (is_variable(name)) env[name] = values;
    }

    CaseSpec seed = seed_of(workload, info);
    const std::vector<std::string> best = best_of(workload, plugin);
    for (const Mode mode : modes_of(workload, overrides_)) {
      const Axes replaced = validated(replaced_in(mode, workload, overrides_), plugin, where);
      seed.mode = mode;
      seed.best = traits_of(mode).timed ? best : std::vector<std::string>{};
      seed.mode_params.clear();
      for (const auto& axis : replaced) seed.mode_params.push_back(axis.first);
      for (const auto& [cache, load] : states_in(mode, workload, overrides_)) {
        seed.cache = cache;
        seed.load = load;
        if (!workload.settings.command.empty()) require_fit_for_command(seed, where);
        for (const Axes& written : workload.params) {
          Axes params = replaced;
          params.insert(set.begin(), set.end());
          params.merge(validated(written, plugin, where + "params"));
          if (!traits_of(mode).launches &&
              !workload.settings.compiles_in_run) {  // which only macros can change
            std::erase_if(params,
                          [&](const auto& it) { return !workload.defines.contains(it.first); });
          }
          const Axes variables = !traits_of(mode).launches ? Axes{} : env;
          count_text(seed, params, variables, where);
          for (CaseSpec& spec : product_of(seed, params, variables))
            keep(without_unread(std::move(spec), workload), where);
        }
      }
    }
  }

  std::vector<CaseSpec> finish() {
    const auto require_known = [&](const std::string& name, const char* option) {
      const bool known = std::ranges::any_of(
          cases_, [&](const CaseSpec& spec) { return spec.params.contains(name); });
      if (!known && !cases_.empty()) find_param(*cases_[0].info, name, option);
    };
    for (const auto& axis : overrides_.set) {
      is_variable(axis.first) ? validate_variable(axis.first, "--set")
                              : require_known(axis.first, "--set");
    }
    for (const auto& item : overrides_.baseline) require_known(item.first, "--baseline");
    for (const std::string& name : overrides_.best) require_known(name, "--best");
    find_data_files(cases_);
    return std::move(cases_);
  }

 private:
  CaseSpec seed_of(const WorkloadConfig& workload,
                   const std::shared_ptr<const PluginInfo>& info) const {
    CaseSpec seed;
    seed.plugin = info->build.name;
    seed.params = info->build.defaults;
    seed.info = info;
    seed.settings = std::make_shared<const Settings>(workload.settings);
    seed.baseline = validated(workload.baseline, *info, workload.where + "baseline");
    if (const Params asked = known_to(*info, overrides_.baseline); !asked.empty()) {
      seed.baseline = validated(asked, *info, "--baseline");
    }
    return seed;
  }

  std::vector<std::string> best_of(const WorkloadConfig& workload, const PluginInfo& plugin) const {
    for (const std::string& name : workload.best) find_param(plugin, name, workload.where + "best");
    return known_once(overrides_.best.empty() ? workload.best : overrides_.best,
                      plugin.build.defaults);
  }

  // Every case holds its own copy of each value, and so does its line of the result.
  void count_text(const CaseSpec& seed, const Axes& params, const Axes& env,
                  const std::string& where) {
    auto each = static_cast<double>(key_of(seed).size() + to_text(seed.baseline).size());
    for (const Axes* axes : {&params, &env}) {
      for (const auto& [name, values] : *axes) {
        for (const Value& value : values) {
          each += static_cast<double>(name.size() + to_text(value).size()) /
                  static_cast<double>(values.size());
        }
      }
    }
    text_bytes_ += each * combinations({&params, &env});
    if (text_bytes_ <= kTextLimitBytes) return;
    throw JobError(
        "{}params come to {} over all the cases, and the limit is {}; put long values in files, "
        "and "
        "pass their paths",
        where, bytes_text(text_bytes_), bytes_text(kTextLimitBytes));
  }

  void keep(CaseSpec spec, const std::string& where) {
    const auto [place, added] = places_.try_emplace(key_of(spec), cases_.size());
    if (added) {
      cases_.push_back(std::move(spec));
    } else if (cases_[place->second].settings->watchdog_s != spec.settings->watchdog_s) {
      throw JobError("{}watchdog_s differs from that of the same case earlier: {}", where,
                     to_text(spec));
    }
  }

  const Overrides& overrides_;
  double text_bytes_ = 0;
  std::vector<CaseSpec> cases_;
  std::unordered_map<std::string, std::size_t> places_;
};

}  // namespace

std::vector<std::pair<Cache, Load>> states_in(Mode mode, const WorkloadConfig& workload,
                                              const Overrides& overrides) {
  if (!traits_of(mode).launches) return {{Cache::cold, Load::burst}};
  std::vector<std::pair<Cache, Load>> states;
  for (const Load load : overrides.loads.empty() ? workload.loads : overrides.loads) {
    for (const Cache cache : overrides.caches.empty() ? workload.caches : overrides.caches) {
      states.emplace_back(cache, traits_of(mode).timed ? load : Load::burst);
    }
  }
  return states;
}

double CaseSpec::deadline_s() const {
  return settings->timeout_s.value_or(
      (settings->compiles_in_run ? kCompilingTimeoutS : kDefaultTimeoutS) *
      (traits_of(mode).sanitizer ? kSanitizerSlowdown : 1));
}

std::vector<CaseSpec> expand(const std::vector<WorkloadConfig>& workloads,
                             const Overrides& overrides, const FindPlugin& find_plugin) {
  enforce_limit(workloads, overrides);
  Expansion expansion(overrides);
  for (const WorkloadConfig& workload : workloads) expansion.add(workload, find_plugin(workload));
  return expansion.finish();
}

std::vector<CaseSpec> shard_of(std::vector<CaseSpec> cases, Shard shard) {
  std::unordered_map<std::string, std::size_t> families;
  std::vector<CaseSpec> share;
  for (CaseSpec& spec : cases) {
    const std::size_t family =
        families
            .try_emplace(key_of(without(twin_of(spec, spec.baseline), spec.best)), families.size())
            .first->second;
    if (static_cast<int>(family % shard.count) == shard.index - 1) share.push_back(std::move(spec));
  }
  return share;
}

}  // namespace harness
