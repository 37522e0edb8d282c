#include "report/views/groups.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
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

void describe(Group& group, const std::vector<Subject>& subjects) {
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
  std::stable_sort(group.varying.begin(), group.varying.end(),
                   [&](auto& a, auto& b) { return changes[a] < changes[b]; });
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

void Remarks::add(const Case& member, const std::string& text) {
  std::vector<const Case*>& members = members_[text];
  if (members.empty()) order_.push_back(text);
  if (members.empty() || members.back() != &member) members.push_back(&member);
}

void Remarks::write(Document& document) const {
  constexpr std::size_t kMostNames = 2;
  for (const std::string& text : order_) {
    const std::vector<const Case*>& members = members_.at(text);
    std::string who = group_.name_of(*members[0]);
    if (members.size() == kMostNames) who += "; " + group_.name_of(*members[1]);
    if (members.size() > kMostNames) who += fmt::format(" and {} more", members.size() - 1);
    document.emplace_back(Line{
        members.size() == group_.members.size() ? text : fmt::format("[{}] {}", who, text), 1});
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
