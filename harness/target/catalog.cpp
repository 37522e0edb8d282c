#include "target/catalog.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "base/error.hpp"
#include "base/process/install.hpp"
#include "base/variables.hpp"
#include "config/command.hpp"
#include "config/suggest.hpp"
#include "target/command.hpp"
#include "target/plugin.hpp"
#include "target/project.hpp"
#include "target/python.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

bool is_path(const std::string& plugin) {
  return plugin.contains('/') || plugin.ends_with(".so") || is_source_file(plugin);
}

fs::path existing_folder(const fs::path& folder) {
  if (!is_directory(folder)) throw JobError("the plugin folder {} does not exist", folder.string());
  return folder;
}

}  // namespace

Catalog Catalog::everywhere(const std::vector<std::string>& folders) {
  Catalog catalog;
  for (const std::string& folder : folders) catalog.folders_.push_back(existing_folder(folder));
  std::istringstream path(variable("HARNESS_PLUGIN_PATH"));
  for (std::string folder; std::getline(path, folder, ':');) {
    if (!folder.empty()) catalog.folders_.emplace_back(folder);
  }
  catalog.folders_.push_back(installed_plugins());
  return catalog;
}

Catalog Catalog::only(const fs::path& folder) {
  Catalog catalog;
  catalog.folders_ = {existing_folder(folder)};
  catalog.exclusive_ = true;
  const std::string inherited = variable("LD_LIBRARY_PATH");
  catalog.variables_["LD_LIBRARY_PATH"] = fmt::format(
      "{0}/lib:{0}{1}{2}", absolute(folder).string(), inherited.empty() ? "" : ":", inherited);
  return catalog;
}

Catalog Catalog::of_revision(const fs::path& top, std::shared_ptr<Checkout> checkout) {
  Catalog catalog;
  catalog.compiling.copy = Copy{top, checkout->root(), std::move(checkout)};
  catalog.variables_ = catalog.compiling.copy->variables();
  return catalog;
}

std::map<std::string, fs::path> Catalog::files_by_name() const {
  std::map<std::string, fs::path> files;
  for (const fs::path& folder : folders_) {
    std::error_code missing;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
      if (entry.path().extension() == ".so") files.try_emplace(entry.path().stem(), entry.path());
    }
  }
  return files;
}

fs::path Catalog::locate(const WorkloadConfig& workload) const {
  std::string name = workload.plugin;
  if (is_path(name) && !workload.build.command.empty()) {
    fs::path path = source_path(workload, compiling);
    if (!exists(path)) {
      throw JobError("{}plugin: {} does not exist{}", workload.where, name,
                     compiling.dry_run ? ", and --dry-run does not start build.command"
                                       : " after build.command has run");
    }
    if (compiling.copy && compiling.copy->checkout) {
      Files code = libraries_of(path, variables_);
      code.insert(path);
      compiling.copy->require_own(code, workload.settings.side);
    }
    return path;
  }
  if (is_path(name) && !exclusive_) {
    fs::path path = workload.settings.config.parent_path() / name;
    if (!exists(path)) {
      throw JobError("{}plugin: {} does not exist; a path is relative to the config",
                     workload.where, path.string());
    }
    return path;
  }
  if (is_path(name)) name = fs::path(name).stem();
  for (const fs::path& folder : folders_) {
    if (exists(folder / (name + ".so"))) return folder / (name + ".so");
  }
  // The example plugins that show faulty builds are found by name, but never listed.
  if (fs::path path = installed_plugins() / "misbuilt" / (name + ".so");
      !exclusive_ && exists(path)) {
    return path;
  }
  std::vector<std::string> names;
  for (const auto& file : files_by_name()) names.push_back(file.first);
  throw JobError("{}plugin: there is no {}.so in {}; {}", workload.where, name,
                 fmt::join(std::vector<std::string>(folders_.begin(), folders_.end()), ", "),
                 suggest(name, names));
}

const PluginInfo& Catalog::described(const WorkloadConfig& workload) {
  const fs::path path = locate(workload);
  auto known = described_.find(path);
  if (known == described_.end()) {
    const double seconds = std::max(workload.settings.timeout_s.value_or(kStartDeadlineS), 5.0);
    known = described_.emplace(path, describe_plugin(path, variables_, seconds)).first;
  }
  return known->second;
}

std::shared_ptr<const PluginInfo> Catalog::find_command(WorkloadConfig workload) {
  const bool is_built = !workload.build.command.empty();
  if (compiling.dry_run && is_built) {  // so its program may not exist yet
    auto info = std::make_shared<PluginInfo>();
    info->params = params_of_command(workload);
    info->build.name = workload.plugin;
    return info;
  }
  fs::path side = exclusive_ ? fs::absolute(folders_[0]) : fs::path(".");
  if (const auto& copy = compiling.copy;
      copy && copy->root != copy->original && (copy->checkout || is_built)) {
    if (copy->checkout) side = copy->of(fs::current_path());
    workload = command_in_copy(workload, *copy, side.empty() ? copy->root : side);
  }
  std::shared_ptr<const Target>& named = targets_[workload.plugin];
  if (!named) {
    named = std::make_shared<CommandTarget>(workload, side, variables_);
  }
  const auto* command = dynamic_cast<const CommandTarget*>(named.get());
  if (command == nullptr || !command->is_of(workload)) {
    throw JobError("{}command: another workload is called '{}' too; give each its own name",
                   workload.where, workload.plugin);
  }
  return {named, &named->info()};
}

// A side's folder may hold the source, or a plugin that was built from it.
bool Catalog::compiles(const WorkloadConfig& workload) const {
  return is_source(workload) && (!exclusive_ || exists(source_path(workload, compiling)));
}

std::shared_ptr<const Target> Catalog::source_of(const WorkloadConfig& workload) {
  for (const auto& source : sources_) {
    if (source->is_of(workload)) return source;
  }
  return sources_.emplace_back(std::make_shared<SourceTarget>(workload, compiling, variables_));
}

std::shared_ptr<const PluginInfo> Catalog::find_source(const WorkloadConfig& workload) {
  const std::shared_ptr<const Target> source = source_of(workload);
  const std::string& name = source->info().build.name;
  if (targets_.try_emplace(name, source).first->second != source) {
    throw JobError(
        "{}plugin: another workload is called '{}' too, and is built otherwise; give one a `name`",
        workload.where, name);
  }
  return {source, &source->info()};
}

void Catalog::compile_for(std::vector<CaseSpec>& cases) {
  for (const auto& source : sources_) source->compile_for(cases);
}

std::vector<WorkloadConfig> Catalog::with_declared(const std::vector<WorkloadConfig>& workloads) {
  std::vector<WorkloadConfig> all;
  std::shared_ptr<const ForkServer> server;
  std::map<std::pair<fs::path, fs::path>, PythonFile> files;
  for (const WorkloadConfig& workload : workloads) {
    if (!is_python(workload)) {
      all.push_back(workload);
      continue;
    }
    if (!server) server = std::make_shared<ForkServer>(variables_);
    const PythonFile& file =
        files
            .try_emplace({source_path(workload, compiling), workload.reference}, workload,
                         compiling, variables_, server)
            .first->second;
    for (WorkloadConfig& config : file.workloads_for(workload)) {
      const std::shared_ptr<const Target>& target = file.target(config.build.name);
      if (declared_.try_emplace(config.build.name, target).first->second != target) {
        throw JobError("{}{} has a workload called '{}', and so has another file; rename one",
                       workload.where, workload.plugin, config.build.name);
      }
      all.push_back(std::move(config));
    }
  }
  return all;
}

std::shared_ptr<const PluginInfo> Catalog::find_declared(const WorkloadConfig& workload) {
  const std::string& name = workload.build.name;
  const std::shared_ptr<const Target>& target = declared_.at(name);
  if (targets_.try_emplace(name, target).first->second != target) {
    throw JobError("{}plugin: another workload is called '{}' too; rename one", workload.where,
                   name);
  }
  return {target, &target->info()};
}

std::shared_ptr<const PluginInfo> Catalog::find(const WorkloadConfig& workload) {
  if (is_python(workload)) return find_declared(workload);
  if (!workload.settings.command.empty()) return find_command(workload);
  if (compiles(workload)) return find_source(workload);
  const PluginInfo& file = described(workload);
  const std::string name = is_path(workload.plugin) ? file.build.name : workload.plugin;
  std::shared_ptr<const Target>& named = targets_[name];
  if (!named) {
    PluginInfo info = file;
    info.build.name = name;
    named = std::make_shared<PluginTarget>(std::move(info), variables_);
  }
  if (named->info().build.hash != file.build.hash) {
    throw JobError(
        "{}plugin: {} and {} are both called '{}', so their cases could not be told apart. Name "
        "them with --plugin-dir, or compare two builds with `harness ab`",
        workload.where, named->info().path, file.path, name);
  }
  return {named, &named->info()};
}

std::string Catalog::name_of(const WorkloadConfig& workload) {
  if (is_python(workload)) return workload.build.name;
  if (!is_path(workload.plugin) || !workload.settings.command.empty()) return workload.plugin;
  if (!workload.build.name.empty() && compiles(workload)) return workload.build.name;
  try {
    return (compiles(workload) ? source_of(workload)->info() : described(workload)).build.name;
  } catch (const JobError&) {
    return fs::path(workload.plugin).stem();
  }
}

Catalog::Listing Catalog::list() {
  Listing listing;
  for (const auto& [name, path] : files_by_name()) {
    try {
      listing.plugins.push_back(describe_plugin(path, variables_, 10));
      listing.plugins.back().build.name = name;
    } catch (const JobError& error) {
      listing.problems.emplace_back(error.what());
    }
  }
  return listing;
}

}  // namespace harness
