#include "target/python.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "config/suggest.hpp"
#include "target/worker.hpp"

namespace harness {

namespace fs = std::filesystem;

void fields(auto& visit, PythonFile::Declared& it) {
  visit("name", it.name);
  visit("types", it.types);
  visit("order", it.order);
  visit("choices", it.choices);
  visit("axes", it.axes);
  visit("baseline", it.baseline);
  visit("unread", it.unread);
}

namespace {

constexpr double kImportDeadlineS = 300;  // it may compile an extension

struct Description {
  std::string error;
  std::vector<PythonFile::Declared> workloads;
  Words files;  // the user's own
};

void fields(auto& visit, Description& it) {
  visit("error", it.error);
  visit("workloads", it.workloads);
  visit("files", it.files);
}

fs::path file_of(const WorkloadConfig& workload, const Compiling& compiling) {
  fs::path path = source_path(workload, compiling).lexically_normal();
  if (is_regular_file(path)) return path;
  if (!workload.settings.side.empty())
    throw JobError("{}{} is not in {}", workload.where, workload.plugin, workload.settings.side);
  throw JobError("{}{} does not exist", workload.where,
                 (workload.settings.config.parent_path() / workload.plugin).string());
}

// As `_source.Source`. Every side solves the working tree's task.
std::string source_of(const WorkloadConfig& workload, const Compiling& compiling) {
  Json source{{"file", file_of(workload, compiling)}};
  if (!workload.reference.empty()) {
    if (!is_regular_file(workload.reference))
      throw JobError("{}the reference {} does not exist", workload.where,
                     workload.reference.string());
    source["task"] = absolute(workload.reference).lexically_normal();
  }
  if (const auto& copy = compiling.copy; copy && copy->root != copy->original) {
    source["original"] = copy->original;
    source["copy"] = copy->root;
  }
  return dump(source);
}

// Starts the workers of one file.
class Starter {
 public:
  Starter(std::shared_ptr<const ForkServer> server, std::string source, Variables variables)
      : server_(std::move(server)), source_(std::move(source)), variables_(std::move(variables)) {}

  Description describe(const std::string& name, double seconds) {
    Process process(server_->fork(source_, {"describe"}, {}), variables_);
    const std::optional<std::string> line = process.read_line(deadline_in(seconds));
    if (!line) {
      throw JobError("{} {} while it was imported\n{}", name,
                     process.status() ? "ended its process" : "ran out of time",
                     process.take_output());
    }
    auto description = decode<Description>(Json::parse(*line), name);
    if (!description.error.empty()) throw JobError("{}: {}", name, description.error);
    for (const std::string& file : description.files)
      hashes_.emplace_back(file, hash_of_file(file));
    return description;
  }

  std::string hash() const {
    std::string all;
    for (const auto& file : hashes_) all += file.second;
    return hash_of(all);
  }

  Words fresh_command(const Words& arguments) const { return server_->command(source_, arguments); }

  // A sanitizer must be in a process from its start.
  std::unique_ptr<Runner> start(const Words& arguments, Start how) const {
    require_unchanged();
    how.variables.insert(variables_.begin(), variables_.end());
    if (how.wrapper.empty())
      return std::make_unique<Worker>(server_->fork(source_, arguments, how.variables),
                                      how.variables);
    std::ranges::copy(fresh_command(arguments), std::back_inserter(how.wrapper));
    return std::make_unique<Worker>(Worker::Program{how.wrapper}, how.variables);
  }

 private:
  // Each worker imports them anew, and one result must not mix two versions.
  void require_unchanged() const {
    for (const auto& [file, hash] : hashes_) {
      if (hash_of_file(file) != hash)
        throw JobError("{} changed while the job ran; run it again", file);
    }
  }

  std::shared_ptr<const ForkServer> server_;
  std::string source_;
  Variables variables_;
  std::vector<std::pair<std::string, std::string>> hashes_;  // of the user's files
};

class PythonTarget final : public Target {
 public:
  PythonTarget(std::shared_ptr<const Starter> starter, PluginInfo info)
      : starter_(std::move(starter)), info_(std::move(info)) {}

  const PluginInfo& info() const override { return info_; }
  TargetTraits traits() const override { return {.interpreted = true}; }

  std::unique_ptr<Runner> start(Start how) const override {
    const Words arguments{"serve", info_.build.name, std::string(name_of(how.device)),
                          std::string(name_of(how.mode))};
    return starter_->start(arguments, std::move(how));
  }

  Words exec_command(DeviceKind device, const Request& request) const override {
    return starter_->fresh_command(
        {"exec", info_.build.name, std::string(name_of(device)), to_line(request)});
  }

 private:
  std::shared_ptr<const Starter> starter_;
  PluginInfo info_;
};

PluginInfo info_of(PythonFile::Declared declared, const fs::path& path, std::string hash) {
  PluginInfo info;
  info.path = path;
  info.build.name = declared.name;
  info.build.hash = std::move(hash);
  for (const std::string& name : declared.order) {
    ParamInfo& param = info.params.emplace_back();
    param.name = name;
    param.type = declared.types.at(name);
    param.choices = declared.choices[name];
    param.preset = info.build.defaults[name] = declared.axes.at(name).at(0);
  }
  return info;
}

}  // namespace

PythonFile::PythonFile(const WorkloadConfig& workload, const Compiling& compiling,
                       const Variables& variables, std::shared_ptr<const ForkServer> server) {
  const auto starter =
      std::make_shared<Starter>(std::move(server), source_of(workload, compiling), variables);
  const std::string& side = workload.settings.side;
  const Description description = starter->describe(
      workload.plugin + (side.empty() ? "" : " in " + side),
      std::max(workload.settings.timeout_s.value_or(kImportDeadlineS), kStartDeadlineS));
  declared_ = description.workloads;
  for (const Declared& each : declared_) {
    targets_[each.name] = std::make_shared<PythonTarget>(
        starter, info_of(each, file_of(workload, compiling), starter->hash()));
  }
}

std::vector<WorkloadConfig> PythonFile::workloads_for(const WorkloadConfig& workload) const {
  std::vector<WorkloadConfig> chosen;
  Words names;
  for (const Declared& each : declared_) {
    names.push_back(each.name);
    if (!workload.build.name.empty() && workload.build.name != each.name) continue;
    WorkloadConfig& config = chosen.emplace_back(workload);
    config.build.name = each.name;
    config.unread = each.unread;
    config.settings.compiles_in_run = true;
    if (config.baseline.empty()) config.baseline = each.baseline;
    for (Axes& axes : config.params) axes.insert(each.axes.begin(), each.axes.end());
  }
  if (chosen.empty()) {
    throw JobError("{}name: {} has no workload '{}'; {}", workload.where, workload.plugin,
                   workload.build.name, suggest(workload.build.name, names));
  }
  return chosen;
}

}  // namespace harness
