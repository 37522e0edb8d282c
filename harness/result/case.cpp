#include "result/case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "result/foreign_timers.hpp"
#include "result/kernel_name.hpp"

namespace harness {

std::string key_of(const CaseId& id) {
  std::string key;
  const auto add = [&](std::string_view text) { key += fmt::format("{}:{}", text.size(), text); };
  add(id.plugin);
  add(name_of(id.mode));
  add(name_of(id.cache));
  if (id.load != Load::burst) key += name_of(id.load);
  for (const auto& [name, value] : id.params) {
    add(name);
    add(to_text(value));
  }
  key += '|';
  for (const auto& [name, value] : id.env) {
    add(name);
    add(value);
  }
  return key;
}

std::string key_of(const CaseId& id, int device) {
  return fmt::format("{} {}", device, key_of(id));
}

std::string to_text(const CaseId& id) {
  std::string text = id.plugin;
  if (!id.params.empty()) text += " " + to_text(id.params);
  for (const auto& [name, value] : id.env) text += fmt::format(" {}={}", name, value);
  if (id.cache == Cache::warm) text += " cache=warm";
  if (id.load == Load::sustained) text += " load=sustained";
  return text;
}

std::string place_of(const Finding& finding) {
  const std::string function =
      finding.function.empty() ? "an unknown function" : short_name(finding.function);
  if (!finding.file.empty()) {
    return fmt::format("{} at {}:{}", function, finding.file, finding.line);
  }
  return finding.offset.empty() ? function : function + "+" + finding.offset;
}

CaseId twin_of(CaseId id, const Params& baseline) {
  for (const auto& [name, value] : baseline) id.params[name] = value;
  return id;
}

CaseId without(CaseId id, const std::vector<std::string>& names) {
  for (const std::string& name : names) id.params.erase(name);
  return id;
}

std::map<std::string, double> rates_of(const Case& result) {
  std::map<std::string, double> rates;
  if (!result.timing || has_diagnosis(result, kImpossibleThroughput)) return rates;
  const Work& work = result.work;
  for (const auto& [name, count] :
       {std::pair{"bytes", work.bytes}, {"items", work.items}, {"flops", work.flops}}) {
    if (count > 0) rates[name] = count * 1e9 / std::max(result.timing->time_ns, kLeastNs);
  }
  return rates;
}

bool arguments_differ(const Case& a, const Case& b) {
  const auto file = [](std::string_view word) { return word.substr(word.rfind('/') + 1); };
  const auto arguments = [](const Case& each) { return each.command | std::views::drop(1); };
  return !std::ranges::equal(arguments(a), arguments(b), {}, file, file);
}

bool has_diagnosis(const Case& result, std::string_view code) {
  return std::ranges::any_of(result.diagnoses,
                             [&](const Diagnosis& diagnosis) { return diagnosis.code == code; });
}

}  // namespace harness
