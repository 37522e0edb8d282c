#include "run/sides.hpp"

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "base/threads.hpp"
#include "config/suggest.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view kGit = "git:";
constexpr std::string_view kCuda = "cuda:";

// A folder that is really called "git:x" is written "./git:x".
bool is_folder(const std::string& side) {
  return !side.starts_with(kGit) && !side.starts_with(kCuda);
}

std::string last_name(const fs::path& folder) {
  return (fs::absolute(folder) / "").lexically_normal().parent_path().filename();
}

std::string side_name(const std::string& side) {
  if (is_folder(side)) return last_name(side);
  if (side.starts_with(kCuda)) {
    const std::string toolkit = last_name(side.substr(kCuda.size()));
    return toolkit.starts_with("cuda") ? toolkit : "cuda-" + toolkit;
  }
  std::string name = "git-" + side.substr(kGit.size(), 60);
  std::ranges::replace_if(
      name,
      [](unsigned char letter) {
        return std::isalnum(letter) == 0 &&
               std::string_view("._~^").find(letter) == std::string_view::npos;
      },
      '-');
  return name;
}

void require_sources(const std::string& side, const std::vector<WorkloadConfig>& workloads) {
  if (side == kGit || side == kCuda)
    throw JobError("{} needs a {} after it", side, side == kGit ? "revision" : "version");
  for (const WorkloadConfig& workload : workloads) {
    if (is_source(workload)) continue;
    throw JobError(
        "{}{} is not a .cu file, so {} cannot compile it; build each side into a folder, and name "
        "those",
        workload.where, workload.plugin, side);
  }
}

std::vector<Toolkit> toolkits_for(const std::vector<std::string>& sides,
                                  const std::vector<WorkloadConfig>& workloads) {
  std::vector<std::string> names;
  for (const std::string& side : sides) {
    if (side.starts_with(kCuda)) names.push_back(side.substr(kCuda.size()));
  }
  std::vector<std::string> flags;
  for (const WorkloadConfig& workload : workloads)
    std::ranges::copy(workload.build.flags, std::back_inserter(flags));
  return names.empty() ? std::vector<Toolkit>{} : toolkits_named(names, flags);
}

std::vector<WorkloadConfig> only_those_of(const std::string& plugin,
                                          const std::vector<WorkloadConfig>& workloads,
                                          Catalog& catalog) {
  std::vector<WorkloadConfig> chosen;
  std::set<std::string> names;
  for (const WorkloadConfig& workload : workloads) {
    if (*names.insert(catalog.name_of(workload)).first == plugin) chosen.push_back(workload);
  }
  if (chosen.empty()) {
    throw JobError("--only: no workload is of '{}'; {}", plugin,
                   suggest(plugin, {names.begin(), names.end()}));
  }
  return chosen;
}

std::vector<Part> parts_left_out(const std::vector<WorkloadConfig>& workloads,
                                 const std::vector<CaseSpec>& cases, Catalog& catalog) {
  std::set<Part> parts;
  for (const WorkloadConfig& workload : workloads) {
    const std::string plugin = catalog.name_of(workload);
    for (const Mode mode : workload.modes) {
      for (const auto& [cache, load] : states_in(mode, workload, {})) {
        parts.insert({plugin, mode, cache, load});
      }
    }
  }
  for (const CaseSpec& spec : cases) parts.erase(part_of(spec));
  return {parts.begin(), parts.end()};
}

}  // namespace

std::vector<SidePlan> plan_sides(const std::vector<std::string>& sides,
                                 const std::vector<WorkloadConfig>& workloads) {
  std::vector<SidePlan> plans;
  for (const std::string& side : sides) {
    if (!is_folder(side)) require_sources(side, workloads);
    std::string name = side_name(side);
    if (std::ranges::count(plans, name, &SidePlan::name) > 0)
      name += fmt::format("_{}", plans.size() + 1);
    SidePlan& plan = plans.emplace_back(
        SidePlan{name, workloads, is_folder(side) ? Catalog::only(side) : Catalog::everywhere({})});
    std::optional<Copy>& copy = plan.catalog.compiling.copy;
    if (is_folder(side)) {
      copy = {fs::canonical("."), fs::canonical(side)};
    } else if (side.starts_with(kGit)) {
      copy = copy_of_revision(side.substr(kGit.size()), folder_of(workloads.at(0)));
    }
    if (copy && copy->root == copy->original) continue;
    for (WorkloadConfig& workload : plan.workloads) workload.settings.side = side;
  }
  const std::vector<Toolkit> toolkits = toolkits_for(sides, workloads);
  for (std::size_t side = 0, next = 0; side < sides.size(); ++side) {
    if (sides[side].starts_with(kCuda)) plans[side].catalog.compiling.toolkit = toolkits.at(next++);
  }
  return plans;
}

BuiltSide build_side(SidePlan plan, const CaseChoice& choice, const std::vector<Device>& devices) {
  Catalog& catalog = plan.catalog;
  for (const Device& device : devices) {
    if (device.kind == DeviceKind::gpu) catalog.compiling.gpus.push_back(device.architecture);
  }
  std::vector<CaseSpec> cases = expand(
      choice.only.empty() ? plan.workloads : only_those_of(choice.only, plan.workloads, catalog),
      choice.overrides, [&](const WorkloadConfig& workload) { return catalog.find(workload); });
  if (!catalog.compiling.dry_run) catalog.compile_for(cases);
  std::vector<Part> not_run = parts_left_out(plan.workloads, cases, catalog);
  return {plan.name, std::move(cases), catalog.targets(), std::move(not_run)};
}

std::vector<std::expected<BuiltSide, std::string>> build_sides(std::vector<SidePlan> plans,
                                                               const CaseChoice& choice,
                                                               const std::vector<Device>& devices) {
  std::vector<std::expected<BuiltSide, std::string>> built(plans.size());
  for_each_index(plans.size(), 1 + compiles_at_once(), [&](std::size_t i) {
    for (WorkloadConfig& workload : plans[i].workloads) workload.best.clear();
    try {
      built[i] = build_side(std::move(plans[i]), choice, devices);
    } catch (const JobError& error) {
      built[i] = std::unexpected(error.what());
    }
  });
  return built;
}

}  // namespace harness
