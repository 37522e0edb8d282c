#include "target/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <atomic>
#include <set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/threads.hpp"
#include "config/macros.hpp"
#include "diagnose/codes.hpp"
#include "target/compile/flags.hpp"
#include "target/plugin.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

constexpr std::size_t kQuietCompiles = 4;

// The target of a combination of macros that did not compile or will not load.
class Unbuilt final : public Target {
 public:
  explicit Unbuilt(Diagnosis cause) : cause_(std::move(cause)) {}
  const PluginInfo& info() const override { return info_; }
  std::optional<Diagnosis> defect() const override { return cause_; }
  std::unique_ptr<Runner> start(Start /*how*/) const override {
    throw JobError("{}", cause_.message);
  }

 private:
  PluginInfo info_;
  Diagnosis cause_;
};

fs::path in_copy(const fs::path& path, const std::optional<Copy>& copy) {
  return copy ? copy->of(path) : path;
}

// A folder to search that the copy lacks stays the original's. If a git: side then reads a file
// there, it is refused by name, where it might otherwise take an installed one unnoticed.
std::string flag_for_copy(const std::string& flag, const fs::path& folder, const Copy& copy) {
  if (!starts_with_any(flag, {"-I", "-L"})) return copy.led_in(flag);
  const fs::path written = flag.substr(2);
  const fs::path copied = copy.of(folder / written);
  if (!exists(copied)) return flag.substr(0, 2) + weakly_canonical(folder / written).string();
  std::error_code absent;
  return equivalent(copy.of(folder) / written, copied, absent)
             ? flag
             : flag.substr(0, 2) + copied.string();
}

Recipe recipe_of(const WorkloadConfig& workload, const Compiling& compiling) {
  const fs::path folder = folder_of(workload);
  Words flags = with_folders_joined(workload.build.flags);
  if (compiling.dry_run) flags = inert_flags(flags);
  Recipe recipe{compiling.toolkit ? *compiling.toolkit : default_toolkit(flags),
                compiling.gpus,
                in_copy(folder, compiling.copy),
                {workload.plugin},
                flags};
  if (!exists(recipe.folder)) recipe.folder = folder;
  std::ranges::copy(workload.build.sources, std::back_inserter(recipe.sources));
  for (std::string& source : recipe.sources) {
    const fs::path copied = in_copy(folder / source, compiling.copy);
    const fs::path path =
        copied.empty() && &source != recipe.sources.data() ? folder / source : copied;
    if (!is_regular_file(path)) {
      const std::string& side = workload.settings.side;
      if (!side.empty())
        throw JobError("{}{} is not in {}{}", workload.where, source, side,
                       hint_for_failed_build(compiling));
      throw JobError("{}{} does not exist", workload.where,
                     (workload.settings.config.parent_path() / source).string());
    }
    source = path.lexically_normal().lexically_relative(recipe.folder);
    if (source.starts_with('-')) source.insert(0, "./");
  }
  if (compiling.copy && compiling.copy->root != compiling.copy->original) {
    for (std::string& flag : recipe.flags) flag = flag_for_copy(flag, folder, *compiling.copy);
    recipe.variables = compiling.copy->variables();
    recipe.loads_as_linked = compiling.copy->checkout != nullptr;
  }
  return recipe;
}

std::set<std::string> names_in(const auto& map) {
  std::set<std::string> names;
  for (const auto& entry : map) names.insert(entry.first);
  return names;
}

}  // namespace

fs::path folder_of(const WorkloadConfig& workload) {
  return fs::weakly_canonical(fs::absolute(workload.settings.config).parent_path());
}

fs::path folder_in_side(const WorkloadConfig& workload, const Compiling& compiling) {
  return in_copy(folder_of(workload), compiling.copy);
}

std::string hint_for_failed_build(const Compiling& compiling) {
  if (!compiling.copy || !compiling.copy->checkout) return {};
  return "\nA git: side has only the revision's files. If it needs one from the working tree, list "
         "that in build.from_working_tree.";
}

fs::path source_path(const WorkloadConfig& workload, const Compiling& compiling) {
  return in_copy(folder_of(workload) / workload.plugin, compiling.copy);
}

SourceTarget::SourceTarget(const WorkloadConfig& workload, const Compiling& compiling,
                           Variables variables)
    : workload_(workload),
      copy_(compiling.copy),
      compiler_(recipe_of(workload, compiling)),
      variables_(std::move(variables)) {
  const std::vector<ParamInfo> macros = macro_params(workload.defines);
  const std::vector<Params> all = macro_combinations(workload.defines, workload.where);
  for (auto wave = all.begin(); wave != all.end() && !first_;) {
    const auto end = wave + std::min<std::ptrdiff_t>(
                                all.end() - wave, static_cast<std::ptrdiff_t>(compiles_at_once()));
    compile({wave, end});
    for (; wave != end && !first_; ++wave) {
      if (!variants_.at(*wave).target->defect()) first_ = variants_.at(*wave).target;
    }
  }
  if (!first_) {
    const Variant& failed = variants_.at(all[0]);
    if (failed.built.errors.empty()) throw JobError("{}", failed.target->defect()->message);
    throw JobError("{} does not compile{}{}{}:\n{}{}", workload.plugin,
                   workload.settings.side.empty() ? "" : " in " + workload.settings.side,
                   all[0].empty() ? "" : " with " + to_text(all[0]),
                   all.size() > 1 ? ", or with any other of its defines" : "",
                   abridged(failed.built.errors),
                   compiling.dry_run && !workload.build.command.empty()
                       ? "\n--dry-run does not start build.command, so build the project first."
                       : hint_for_failed_build(compiling));
  }
  info_ = first_->info();
  if (!workload.build.name.empty()) info_.build.name = workload.build.name;
  info_.build.flags = workload.build.flags;
  for (const ParamInfo& macro : macros) {
    if (!info_.build.defaults.emplace(macro.name, macro.preset).second) {
      throw JobError("{}defines: {} is also a parameter of {}; rename one", workload.where,
                     macro.name, info_.build.name);
    }
  }
  info_.params.insert(info_.params.begin(), macros.rbegin(), macros.rend());
}

bool SourceTarget::is_of(const WorkloadConfig& workload) const {
  return folder_of(workload) == folder_of(workload_) && workload.plugin == workload_.plugin &&
         workload.build == workload_.build &&
         names_in(workload.defines) == names_in(workload_.defines);
}

Params SourceTarget::defines_in(Params params) const {
  std::erase_if(params,
                [&](const auto& param) { return !workload_.defines.contains(param.first); });
  return params;
}

void SourceTarget::require_revisions_code(const Built& built) const {
  const Copy& copy = copy_.value();
  const std::string& side = workload_.settings.side;
  copy.require_own(built.read, side, compiler_.tool_folders());
  copy.require_own(libraries_of(built.plugin, variables_), side, compiler_.tool_folders());
  const auto is_revisions = [&](const fs::path& file) {
    const fs::path inner = file.lexically_normal().lexically_relative(copy.root);
    return lies_in(file.lexically_normal(), copy.root) && !copy.checkout->took(inner);
  };
  if (workload_.build.command.empty() && std::ranges::none_of(built.read, is_revisions)) {
    throw JobError(
        "{}{} is not taken from {}, and uses no file that is, so that side would measure nothing "
        "of "
        "the revision. Name a revision that has the code",
        workload_.where, workload_.plugin, side);
  }
}

SourceTarget::Variant SourceTarget::variant_of(const Params& defines) const {
  Variant variant;
  const auto attempt = [&] { return (variant.built = compiler_.build(defines)).errors; };
  if (copy_ && copy_->checkout) {
    copy_->checkout->fetching_for(attempt);
    if (!variant.built.plugin.empty()) require_revisions_code(variant.built);
  } else {
    attempt();
  }
  variant.built.read.clear();  // a sweep has thousands of variants
  if (variant.built.plugin.empty()) {
    variant.target = std::make_shared<Unbuilt>(
        diagnose("compile_error", printable(first_error(variant.built.errors))));
    return variant;
  }
  try {
    variant.target = std::make_shared<PluginTarget>(
        describe_plugin(variant.built.plugin, variables_, kStartDeadlineS), variables_);
  } catch (const JobError& error) {
    const std::string message = boost::replace_all_copy(
        std::string(error.what()), variant.built.plugin.string(), workload_.plugin);
    variant.target = std::make_shared<Unbuilt>(diagnose("plugin_load", message));
  }
  return variant;
}

void SourceTarget::compile(const std::vector<Params>& combinations) {
  std::vector<Variant> made(combinations.size());
  std::atomic<std::size_t> compiled = 0;
  for_each_index(made.size(), compiles_at_once(), [&](std::size_t i) {
    made[i] = variant_of(combinations[i]);
    if (!made[i].built.cached && ++compiled == 1 &&
        made.size() - i > kQuietCompiles + compiles_at_once()) {
      fmt::print(stderr, "harness: compiling up to {} more builds of {}, {} at a time\n",
                 made.size() - i - 1, printable(workload_.plugin), compiles_at_once());
    }
  });
  for (std::size_t i = 0; i < made.size(); ++i) variants_[combinations[i]] = std::move(made[i]);
}

void SourceTarget::compile_for(std::vector<CaseSpec>& cases) {
  std::set<Params> needed;
  for (const CaseSpec& spec : cases) {
    if (spec.info.get() == &info_) needed.insert(defines_in(spec.params));
  }
  std::vector<Params> missing;
  std::ranges::copy_if(needed, std::back_inserter(missing),
                       [&](const Params& defines) { return !variants_.contains(defines); });
  compile(missing);

  // nvcc never gives the same bytes twice, so the hash is of what went in.
  std::string inputs = fmt::format("{}", workload_.build.flags);
  for (const Params& defines : needed) inputs += variants_.at(defines).built.hash;
  info_.build.hash = hash_of(inputs);

  std::map<Params, std::shared_ptr<PluginInfo>> infos;
  for (const Params& defines : needed) {
    const Built& built = variants_.at(defines).built;
    PluginInfo& own = *(infos[defines] = std::make_shared<PluginInfo>(info_));
    own.path = built.plugin;
    own.compilation = {built.compile_ns, built.cached};
  }
  for (CaseSpec& spec : cases) {
    if (spec.info.get() == &info_) spec.info = infos.at(defines_in(spec.params));
  }
}

const Target& SourceTarget::build_for(const Params& params) const {
  return *variants_.at(defines_in(params)).target;
}

std::unique_ptr<Runner> SourceTarget::start(Start how) const {
  return first_->start(std::move(how));
}

}  // namespace harness
