#include "report/views/groups.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <tuple>
#include <utility>

namespace harness {
namespace {

Variables settings_of(const Case& each) {
  Variables settings = each.env;
  for (const auto& [name, value] : each.params) settings[name] = to_text(value);
  if (each.cache == Cache::warm) settings["cache"] = "warm";
  if (each.load == Load::sustained) settings["load"] = "sustained";
  return settings;
}

std::set<std::string> rival_names(const Group& group, const std::vector<Subject>& subjects) {
  std::set<std::string> names;
  for (const std::size_t member : group.members) {
    const Case& each = *subjects[member].result;
    names.insert(each.best.begin(), each.best.end());
    for (const auto& param : each.baseline) names.insert(param.first);
  }
  if (names.empty()) names.insert("variant");
  return names;
}

// Each set of rivals stands where its first member did, and opens with its baseline.
void gather_rivals(Group& group, const std::vector<Subject>& subjects,
                   const std::set<std::string>& names) {
  std::map<Variables, std::size_t> sets;
  std::map<std::size_t, std::pair<std::size_t, bool>> ranks;
  for (const std::size_t member : group.members) {
    const Case& each = *subjects[member].result;
    Variables others = settings_of(each);
    for (const std::string& name : names) others.erase(name);
    const bool is_baseline =
        !each.baseline.empty() && twin_of(each, each.baseline).params == each.params;
    ranks[member] = {sets.try_emplace(std::move(others), sets.size()).first->second, !is_baseline};
  }
  std::ranges::stable_sort(group.members, {}, [&](std::size_t member) { return ranks.at(member); });
}

// The text without its numbers and their units, which are the short words that follow them.
std::string without_figures(const std::string& text) {
  std::istringstream words(text);
  std::string rest;
  bool after_number = false;
  for (std::string word; words >> word;) {
    const bool number = word[0] >= '0' && word[0] <= '9';
    const bool unit = after_number && (word.size() <= 4 || word.contains("/s"));
    if (!number && !unit) rest += word + ' ';
    after_number = number;
  }
  return rest;
}

void describe(Group& group, const std::vector<Subject>& subjects) {
  const std::set<std::string> rivals = rival_names(group, subjects);
  gather_rivals(group, subjects, rivals);
  const Subject& first = subjects[group.members[0]];
  Variables shared = settings_of(*first.result);
  std::map<std::string, int> changes;  // from one case to the next
  Variables last;
  for (const std::size_t member : group.members) {
    const Variables settings = settings_of(*subjects[member].result);
    for (const auto& [name, value] : settings) {
      changes[name] += std::exchange(last[name], value) == value ? 0 : 1;
    }
    std::erase_if(shared, [&](const auto& setting) {
      const auto own = settings.find(setting.first);
      return own == settings.end() || own->second != setting.second;
    });
  }
  for (const auto& setting : changes) {
    if (!shared.contains(setting.first)) group.varying.push_back(setting.first);
  }
  std::ranges::stable_sort(group.varying, {}, [&](const std::string& name) {
    return std::pair{rivals.contains(name), changes[name]};
  });
  group.title =
      fmt::format("{}, {}{}{}{}", first.result->plugin, harness::name_of(first.result->mode),
                  first.device.empty() ? "" : " on ", first.device, shared.empty() ? "" : ":");
  for (const auto& [name, value] : shared) group.title += fmt::format(" {}={}", name, value);
}

}  // namespace

Table Group::table(const std::vector<std::string>& figures) const {
  Table made{varying, varying.size()};
  made.columns.insert(made.columns.end(), figures.begin(), figures.end());
  return made;
}

std::vector<Cell> Group::labels_of(const Case& member) const {
  Variables settings = settings_of(member);
  settings.try_emplace("cache", "cold");
  settings.try_emplace("load", "burst");
  std::vector<Cell> labels;
  labels.reserve(varying.size());
  for (const std::string& name : varying) labels.emplace_back(settings[name]);
  return labels;
}

std::string Group::name_of(const Case& member) const {
  const std::vector<Cell> labels = labels_of(member);
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (!labels[i].text.empty()) parts.push_back(varying[i] + "=" + labels[i].text);
  }
  return fmt::to_string(fmt::join(parts, " "));
}

std::vector<Group> groups_of(const std::vector<Subject>& subjects) {
  std::map<std::tuple<std::string, Mode, std::string>, std::size_t> places;
  std::vector<Group> groups;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    const Case& each = *subjects[i].result;
    const auto [place, added] =
        places.try_emplace({each.plugin, each.mode, subjects[i].device}, groups.size());
    if (added) groups.emplace_back();
    groups[place->second].members.push_back(i);
  }
  for (Group& group : groups) describe(group, subjects);
  return groups;
}

void Remarks::add(const Case& member, const std::string& text) { add(member, text, text); }

void Remarks::add_example(const Case& member, const std::string& text) {
  add(member, text, without_figures(text));
}

void Remarks::add(const Case& member, const std::string& text, const std::string& key) {
  const auto [place, added] = places_.try_emplace(key, remarks_.size());
  if (added) remarks_.push_back({text});
  Remark& remark = remarks_[place->second];
  if (!remark.members.empty() && remark.members.back() == &member) {
    if (remark.text != text && key != text) add(member, text);  // one case has both to say
    return;
  }
  remark.members.push_back(&member);
  remark.figures_differ |= remark.text != text;
}

void Remarks::write(Document& document) const {
  for (const auto& [text, members, figures_differ] : remarks_) {
    std::string who = group_.name_of(*members[0]);
    if (figures_differ) {
      who += fmt::format(", and {} more like it", members.size() - 1);
    } else if (members.size() == group_.members.size()) {
      who.clear();
    } else if (members.size() == 2) {
      who += "; " + group_.name_of(*members[1]);
    } else if (members.size() > 2) {
      who += fmt::format(" and {} more", members.size() - 1);
    }
    document.emplace_back(Line{who.empty() ? text : fmt::format("[{}] {}", who, text), 1});
  }
}

Subject subject_of(const Case& each, const Result& result) {
  return {&each,
          result.environment.devices.size() > 1 ? fmt::format("device {}", each.device) : ""};
}

std::vector<Subject> subjects_of(const Result& result) {
  std::vector<Subject> subjects;
  subjects.reserve(result.cases.size());
  for (const Case& each : result.cases) subjects.push_back(subject_of(each, result));
  return subjects;
}

}  // namespace harness
