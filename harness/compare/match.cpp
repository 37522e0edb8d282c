#include "compare/match.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "result/privacy.hpp"

namespace harness {
namespace {

using ByPlugin = std::map<std::string, Params>;

ByPlugin params_used(const Result& result) {
  ByPlugin used;
  for (const Case& each : result.cases) {
    used[each.plugin].insert(each.params.begin(), each.params.end());
  }
  return used;
}

// The parameters that `own` knows and `other` does not, with their defaults.
ByPlugin lone_defaults(const Result& own, const Result& other, const char* side,
                       std::vector<std::string>& notes) {
  const ByPlugin known = params_used(other);
  ByPlugin lone;
  for (const PluginBuild& plugin : own.environment.plugins) {
    const auto theirs = known.find(plugin.name);
    if (theirs == known.end()) continue;
    for (const auto& [name, value] : plugin.defaults) {
      if (theirs->second.contains(name)) continue;
      lone[plugin.name][name] = value;
      notes.push_back(
          fmt::format("Only the {} {} has the parameter {}; its cases match at the default, {}.",
                      side, plugin.name, name, to_text(value)));
    }
  }
  return lone;
}

using Spellings = std::map<std::string, std::string>;

std::set<std::string> paths_in(const Result& result) {
  std::set<std::string> paths;
  const auto add = [&](const std::string& text) {
    if (text.find_first_of("/~") != std::string::npos) paths.insert(text);
  };
  for (const Case& each : result.cases) {
    for (const auto& param : each.params) add(to_text(param.second));
    for (const auto& entry : each.env) add(entry.second);
  }
  return paths;
}

// A result file writes its user's home folder as `~`, so one path may be spelled in two ways. Maps
// each full path in `own` to its short form in `other`, unless a second path fits that form too.
Spellings hidden_forms(const std::set<std::string>& own, const std::set<std::string>& other) {
  Spellings forms;
  for (const std::string& hidden : other) {
    if (own.contains(hidden) || !has_stand_in(hidden)) continue;
    std::vector<std::string> fits;
    std::ranges::copy_if(own, std::back_inserter(fits), [&](const std::string& path) {
      return !other.contains(path) && may_stand_for(hidden, path);
    });
    if (fits.size() == 1) forms.try_emplace(fits[0], hidden);
  }
  return forms;
}

std::string match_key(CaseId id, const ByPlugin& lone, const Spellings& forms) {
  if (const auto defaults = lone.find(id.plugin); defaults != lone.end()) {
    std::erase_if(id.params, [&](const auto& param) {
      const auto preset = defaults->second.find(param.first);
      return preset != defaults->second.end() && to_text(preset->second) == to_text(param.second);
    });
  }
  respell(id,
          [&](const std::string& text) { return forms.contains(text) ? forms.at(text) : text; });
  // Cases that differ only in cache or load are paired, so that the diff can say why it does not
  // compare them.
  id.cache = Cache::cold;
  id.load = Load::burst;
  return key_of(id);
}

// How good a pair two cases with one key are; 0 is the best.
int distance(const Diff& diff, const Case& before, const Case& after) {
  const Device& was = diff.before->environment.devices[before.device];
  const Device& is = diff.after->environment.devices[after.device];
  const int device = was.name != is.name ? 2 : was.uuid != is.uuid ? 1 : 0;
  return device + (before.cache == after.cache ? 0 : 3) + (before.load == after.load ? 0 : 3);
}

constexpr int kWorstDistance = 8;

}  // namespace

void match_cases(Diff& diff) {
  const ByPlugin only_old = lone_defaults(*diff.before, *diff.after, "old", diff.notes);
  const ByPlugin only_new = lone_defaults(*diff.after, *diff.before, "new", diff.notes);
  const std::set<std::string> old_paths = paths_in(*diff.before);
  const std::set<std::string> new_paths = paths_in(*diff.after);
  const Spellings old_forms = hidden_forms(old_paths, new_paths);
  const Spellings new_forms = hidden_forms(new_paths, old_paths);
  std::unordered_map<std::string, std::vector<const Case*>> waiting;
  for (const Case& before : diff.before->cases) {
    waiting[match_key(before, only_old, old_forms)].push_back(&before);
  }

  std::vector<std::vector<const Case*>*> candidates;
  for (const Case& after : diff.after->cases) {
    diff.cases.emplace_back().after = &after;
    candidates.push_back(&waiting[match_key(after, only_new, new_forms)]);
  }
  std::unordered_set<const Case*> taken;
  for (int limit = 0; limit <= kWorstDistance; ++limit) {
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      CaseDiff& pair = diff.cases[i];
      std::vector<const Case*>& left = *candidates[i];
      for (auto before = left.begin(); pair.before == nullptr && before != left.end(); ++before) {
        if (distance(diff, **before, *pair.after) > limit) continue;
        pair.before = *before;
        taken.insert(*before);
        left.erase(before);
        break;
      }
    }
  }
  for (const Case& before : diff.before->cases) {
    if (!taken.contains(&before)) diff.cases.emplace_back().before = &before;
  }
}

}  // namespace harness
