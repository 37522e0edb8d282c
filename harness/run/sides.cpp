#include "run/sides.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <ranges>
#include <set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/threads.hpp"
#include "config/suggest.hpp"
#include "run/revision.hpp"
#include "target/compile/git.hpp"
#include "target/project.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view kGit = "git:";
constexpr std::string_view kCuda = "cuda:";
constexpr std::size_t kShortHashLetters = 10;

// A folder that is really called "git:x" is written "./git:x".
bool is_folder(const std::string& side) {
  return !side.starts_with(kGit) && !side.starts_with(kCuda);
}

bool is_working_tree(const std::string& side) {
  std::error_code no_folder;
  return is_folder(side) && fs::equivalent(".", side, no_folder);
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

void require_buildable(const std::string& side, const std::vector<WorkloadConfig>& workloads) {
  if (side == kGit || side == kCuda)
    throw JobError("{} needs a {} after it", side, side == kGit ? "revision" : "version");
  for (const WorkloadConfig& workload : workloads) {
    const bool is_built = !workload.build.command.empty();
    if (side.starts_with(kCuda) && is_built) {
      throw JobError(
          "{}build.command chooses its own toolkit, so {} cannot; build a copy of the project with "
          "each toolkit, and name those folders",
          workload.where, side);
    }
    if (side.starts_with(kCuda) && is_python(workload)) {
      throw JobError(
          "{}{} brings its own CUDA, so {} cannot choose it. Run it under each HARNESS_PYTHON, and "
          "diff the results",
          workload.where, workload.plugin, side);
    }
    if (is_source(workload) || is_python(workload) ||
        (side.starts_with(kGit) &&
         (!workload.settings.command.empty() || (is_built && workload.plugin.ends_with(".so"))))) {
      continue;
    }
    throw JobError(
        "{}{} is not a .cu file, so {} cannot compile it. Build each side into a folder and name "
        "those{}",
        workload.where, workload.plugin, side,
        side.starts_with(kGit) ? ", or give a build.command and the path of the .so that it makes"
                               : "");
  }
}

struct NamedSide {
  std::string text;
  bool inside_range = false;
};

// A range has its older end too, as the baseline for the commits after it.
std::vector<NamedSide> with_ranges_spelled_out(const Words& sides, const fs::path& top) {
  std::vector<NamedSide> all;
  for (const std::string& side : sides) {
    const std::size_t dots = side.find("..");
    if (!side.starts_with(kGit) || dots == std::string::npos) {
      all.push_back({side});
      continue;
    }
    if (side.contains("..."))
      throw JobError("{}: a range is written git:OLD..NEW, with two dots", side);
    const auto end = [&](const std::string& name) {
      return hash_of_revision(top, name.empty() ? "HEAD" : name);
    };
    const std::string first = end(side.substr(kGit.size(), dots - kGit.size()));
    const Words later = pieces_of(run_git(top, {"rev-list", "--topo-order", "--reverse",
                                                first + ".." + end(side.substr(dots + 2)), "--"}));
    if (later.empty()) throw JobError("{} has no commits; name the older revision first", side);
    all.push_back({"git:" + first});
    for (const std::string& commit : later)
      all.push_back({"git:" + commit, commit != later.back()});
  }
  return all;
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

std::vector<SidePlan> plan_sides(const Words& sides, const std::vector<WorkloadConfig>& workloads) {
  for (const std::string& side : sides) {
    if (!is_folder(side)) require_buildable(side, workloads);
  }
  const auto is_git = [](const std::string& side) { return side.starts_with(kGit); };
  const fs::path folder = folder_of(workloads.at(0));
  const fs::path top = std::ranges::any_of(sides, is_git) ? top_of_repository(folder) : "";
  const std::vector<NamedSide> named = with_ranges_spelled_out(sides, top);
  std::vector<std::optional<Revision>> revisions(named.size());
  for_each_index(named.size(), usable_cores(), [&](std::size_t i) {
    const std::string& side = named[i].text;
    if (is_git(side)) revisions[i] = revision_named(top, side.substr(kGit.size()));
    if (side.starts_with(kCuda) || is_working_tree(side)) revisions[i] = revision_of(folder);
  });
  Words hashes;
  for (const auto& [side, revision] : std::views::zip(named, revisions)) {
    if (is_git(side.text))
      hashes.push_back(revision ? revision->commit
                                : hash_of_revision(top, side.text.substr(kGit.size())));
  }
  const auto checkouts = top.empty()
                             ? std::vector<std::shared_ptr<Checkout>>{}
                             : Checkout::claim(top, hashes, purpose_of_checkouts(workloads));
  const std::vector<Toolkit> toolkits = toolkits_for(sides, workloads);

  std::vector<SidePlan> plans;
  std::size_t next_checkout = 0;
  auto next_toolkit = toolkits.begin();
  for (auto [side, inside_range] : named) {
    SidePlan plan{{}, workloads, Catalog::everywhere({}), revisions[plans.size()], inside_range};
    if (is_git(side)) {
      const std::string& hash = hashes[next_checkout];
      if (side.ends_with(hash) && side.size() == kGit.size() + hash.size())
        side.resize(kGit.size() + kShortHashLetters);
      plan.catalog = Catalog::of_revision(top, checkouts[next_checkout++]);
    } else if (is_folder(side)) {
      plan.catalog = Catalog::only(side);
      plan.catalog.compiling.copy = Copy{fs::canonical("."), fs::canonical(side)};
    } else {
      plan.catalog.compiling.toolkit = *next_toolkit++;
    }
    for (WorkloadConfig& workload : plan.workloads)
      workload.settings.side = is_working_tree(side) ? "" : side;
    plan.name = side_name(side);
    if (std::ranges::count(plans, plan.name, &SidePlan::name) > 0)
      plan.name += fmt::format("_{}", plans.size() + 1);
    plans.push_back(std::move(plan));
  }
  return plans;
}

// A project's build may make libraries that are opened only when a case runs.
std::string identity_of(const BuiltSide& side) {
  std::set<std::string> hashes;
  for (const auto& target : side.targets) hashes.insert(target.second->info().build.hash);
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(side.checkout->root())) {
    const fs::path name = file.path().filename();
    if ((name.extension() == ".so" || name.string().contains(".so.")) && file.is_regular_file())
      hashes.insert(hash_of_file(file));
  }
  return hash_of(fmt::to_string(fmt::join(hashes, " ")));
}

BuiltSide build_side(SidePlan plan, const CaseChoice& choice, const std::vector<Device>& devices) {
  Catalog& catalog = plan.catalog;
  for (const Device& device : devices) {
    if (device.kind == DeviceKind::gpu) catalog.compiling.gpus.push_back(device.architecture);
  }
  Words notes;
  for (const std::string& path : prepare_project(plan.workloads, catalog.compiling)) {
    notes.push_back(fmt::format("{} lacks {}, so it was taken from the working tree.",
                                plan.workloads[0].settings.side, path));
  }
  plan.workloads = catalog.with_declared(plan.workloads);
  std::vector<CaseSpec> cases = expand(
      choice.only.empty() ? plan.workloads : only_those_of(choice.only, plan.workloads, catalog),
      choice.overrides, [&](const WorkloadConfig& workload) { return catalog.find(workload); });
  if (!catalog.compiling.dry_run) catalog.compile_for(cases);
  std::vector<Part> not_run = parts_left_out(plan.workloads, cases, catalog);
  return {plan.name,
          std::move(cases),
          catalog.targets(),
          std::move(not_run),
          plan.revision,
          notes,
          catalog.compiling.copy.value_or(Copy{}).checkout};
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
