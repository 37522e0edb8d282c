#include "report/views/sweep_chart.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string/trim.hpp>

#include <algorithm>
#include <functional>

#include "compare/diff.hpp"
#include "report/render/charts.hpp"

namespace harness {
namespace {

constexpr std::size_t kMostPanels = 12;

std::optional<double> number_in(const Case& each, const std::string& name) {
  const auto found = each.params.find(name);
  if (found == each.params.end()) return std::nullopt;
  if (const auto* whole = std::get_if<std::int64_t>(&found->second))
    return static_cast<double>(*whole);
  const auto* real = std::get_if<double>(&found->second);
  return real == nullptr ? std::nullopt : std::optional(*real);
}

bool is_baseline(const Case& each) {
  return !each.baseline.empty() && key_of(each) == key_of(twin_of(each, each.baseline));
}

// A size is a number that the declared work grows with. Where no work is declared, it is one that
// spans a wide range, unlike a version, and that nobody is choosing over.
std::string size_parameter(const Group& group, const std::vector<Sided>& cases) {
  const auto work_of = [](const Case& each) {
    return each.work.bytes + each.work.items + each.work.flops;
  };
  std::string size;
  std::size_t most = 1;
  for (const std::string& name : group.varying) {
    std::map<double, double> least_work;
    bool fits = true;
    for (const auto& [side, each] : cases) {
      const std::optional<double> value = number_in(*each, name);
      fits = fits && value && !std::ranges::contains(each->best, name);
      if (!fits) break;
      double& least = least_work.try_emplace(*value, work_of(*each)).first->second;
      least = std::min(least, work_of(*each));
    }
    if (!fits || least_work.size() <= most) continue;
    const auto [low, low_work] = *least_work.begin();
    const auto [high, high_work] = *least_work.rbegin();
    if (high_work > 0 ? high_work > low_work : high >= 4 * low && high >= 32) {
      most = least_work.size();
      size = name;
    }
  }
  return size;
}

// Those of the group's settings that `keep` accepts.
Group narrowed(Group group, const std::function<bool(const std::string&)>& keep) {
  std::erase_if(group.varying, std::not_fn(keep));
  return group;
}

// As n does with m where all the matrices are square.
bool follows(const Group& group, const std::string& name, const std::string& size,
             const std::vector<Sided>& cases) {
  const Group alone = narrowed(group, [&](const std::string& each) { return each == name; });
  std::map<double, std::string> seen;
  return std::ranges::all_of(cases, [&](const Sided& each) {
    const std::string value = alone.name_of(*each.second);
    return seen.try_emplace(*number_in(*each.second, size), value).first->second == value;
  });
}

// The rate that every case has, or nothing.
std::string shared_rate(const std::vector<Sided>& cases) {
  for (const char* rate : {"flops", "items", "bytes"}) {
    if (std::ranges::all_of(
            cases, [&](const Sided& each) { return rates_of(*each.second).contains(rate); }))
      return rate;
  }
  return {};
}

void add_panel(pugi::xml_node body, const std::string& title, const Group& naming,
               const std::string& size, const std::vector<Sided>& cases) {
  const std::string rate = shared_rate(cases);
  Plot plot{size, rate == "flops"   ? "FLOP/s"
                  : rate == "items" ? "/s"
                  : rate == "bytes" ? "B/s"
                                    : ""};
  std::map<std::string, std::size_t> places;
  for (const auto& [side, each] : cases) {
    const std::string name = boost::trim_copy(fmt::format(
        "{} {}{}", naming.name_of(*each), side, is_impossible(*each) ? " (impossible)" : ""));
    const auto [place, added] = places.try_emplace(name, plot.lines.size());
    if (added) plot.lines.push_back({name, is_baseline(*each)});
    plot.lines[place->second].points.emplace(
        size.empty() ? 0 : *number_in(*each, size),
        rate.empty() ? each->timing->time_ns : rates_of(*each).at(rate));
  }
  add(body, "h2",
      fmt::format("{}: {}{}", title, rate.empty() ? "time" : "throughput",
                  size.empty() ? "" : " against " + size));
  size.empty() ? add_ranking_chart(body, plot) : add_scaling_chart(body, plot);
}

}  // namespace

void add_sweep_charts(pugi::xml_node body, const Group& group, std::vector<Sided> cases) {
  std::erase_if(cases, [](const Sided& each) { return !each.second->timing; });
  if (cases.size() < 2) return;
  const std::string size = size_parameter(group, cases);
  const Group rest = narrowed(group, [&](const std::string& name) {
    return size.empty() || !follows(group, name, size, cases);
  });

  // Cases that compete share a panel.
  const Case& first = *cases[0].second;
  const auto competes = [&](const std::string& name) {
    return first.best.empty() || std::ranges::contains(first.best, name);
  };
  const Group apart = narrowed(rest, std::not_fn(competes));
  std::map<std::string, std::vector<Sided>> panels;
  for (const Sided& each : cases) panels[apart.name_of(*each.second)].push_back(each);
  if (panels.size() > kMostPanels) return add_panel(body, first.plugin, rest, size, cases);
  for (const auto& [name, members] : panels) {
    add_panel(body, boost::trim_copy(first.plugin + " " + name), narrowed(rest, competes), size,
              members);
  }
}

}  // namespace harness
