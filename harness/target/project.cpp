#include "target/project.hpp"

#include <fmt/ranges.h>
#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <fstream>
#include <mutex>
#include <set>

#include "base/error.hpp"
#include "base/places.hpp"
#include "base/text.hpp"
#include "base/variables.hpp"
#include "config/command.hpp"
#include "target/compile/git.hpp"
#include "target/compile/limit.hpp"
#include "target/execution.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

bool is_file(const fs::path& path) {
  std::error_code no_path;
  return is_regular_file(path, no_path);
}

bool is_machine_code(const fs::path& path) {
  std::string start(4, ' ');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start == "\177ELF" || start == "!<ar";
}

bool is_code(const fs::path& path) {
  static const std::set<fs::path> kExtensions{".cu", ".fatbin", ".ptx", ".py"};
  return kExtensions.contains(path.extension()) || is_machine_code(path);
}

// Relative to the top of the repository. Empty for a path outside it.
std::string in_repository(const fs::path& path, const Copy& copy) {
  const fs::path copied = copy.of(path);
  if (copied.empty()) return {};
  return (copied / "").parent_path().lexically_relative(copy.root);
}

// The plugin's source or the command's script, which may be newer than a revision. A program that
// the project's build makes is neither.
fs::path benchmark_of(const WorkloadConfig& workload) {
  if (is_source(workload) || is_python(workload)) return folder_of(workload) / workload.plugin;
  if (workload.settings.command.empty()) return {};
  const Words words = filled(workload.settings.command, {{kSide, fs::current_path().string()}});
  const std::size_t script = main_word(words);
  const fs::path path = folder_of(workload) / words[script];
  return (script == 0 && !workload.build.command.empty()) || is_machine_code(path) ? "" : path;
}

Words fill_checkout(const std::vector<WorkloadConfig>& workloads, const Copy& copy) {
  Words always;
  Words if_lacking;
  std::string named;
  for (const WorkloadConfig& workload : workloads) {
    for (const std::string& path : workload.build.from_working_tree) {
      if (!exists(folder_of(workload) / path)) {
        throw JobError(
            "{}build.from_working_tree: {} does not exist; a path is relative to the config",
            workload.where, path);
      }
      always.push_back(in_repository(folder_of(workload) / path, copy));
    }
    if (const fs::path benchmark = benchmark_of(workload); is_file(benchmark))
      if_lacking.push_back(in_repository(benchmark, copy));
    named += fmt::format("{} {} {} {}", workload.plugin, workload.settings.command,
                         workload.build.sources, workload.build.command);
  }
  std::erase(always, "");
  std::erase(if_lacking, "");
  Words lacking = copy.checkout->fill(always, if_lacking);
  copy.checkout->fetch_named_in(named);
  for (const WorkloadConfig& workload : workloads) create_directories(copy.of(folder_of(workload)));
  return lacking;
}

bool is_in_environment(fs::path path, const Copy& copy) {
  while (lies_in(path = path.parent_path(), copy.original) && path != copy.original) {
    if (exists(path / "pyvenv.cfg") || exists(path / "conda-meta")) return true;
  }
  return false;
}

// The project's files that its compilers listed by an absolute path: in GCC's list, in rules for
// make, or in Ninja's record. A Python or conda environment in the working tree is not the project.
Files read_by_build(const Copy& copy) {
  Words lists{read_file(copy.checkout->list_of_headers(), SIZE_MAX, "list of headers")};
  for (const fs::path& file : fs::recursive_directory_iterator(copy.root)) {
    if (file.extension() == ".d" && is_file(file)) {
      lists.push_back(read_file(file, SIZE_MAX, "list of headers"));
    } else if (file.filename() == ".ninja_deps") {
      lists.push_back(
          run_tool({"/usr/bin/env", "ninja", "-t", "deps"}, {}, file.parent_path()).output);
    }
  }
  std::set<std::string> names;
  for (std::string& text : lists) {
    boost::replace_all(text, "\\ ", " ");
    for (const std::string& top : {copy.original.string(), copy.root.string()}) {
      for (std::size_t at = 0; (at = text.find(top + "/", at)) != std::string::npos;
           at += top.size()) {
        const std::size_t end = text.find_first_of(" :\n", at + top.size());
        names.insert(text.substr(at, end - at));
      }
    }
  }
  Files read;
  for (const std::string& name : names) {
    if (is_file(name) && !is_in_environment(name, copy)) read.insert(name);
  }
  return read;
}

// Returns its errors, or nothing if it succeeded.
std::string run_build(const WorkloadConfig& workload, const Compiling& compiling,
                      const fs::path& folder) {
  static Limit builds(project_builds_at_once());
  const std::optional<Copy>& copy = compiling.copy;
  const bool copied = copy && copy->root != copy->original;
  Variables variables = copied ? copy->variables() : Variables{};
  // The library is then compiled as the plugin is, by a host compiler that nvcc accepts.
  if (const std::string host =
          is_source(workload) ? default_toolkit(workload.build.flags).host_compiler : "";
      !host.empty())
    variables["CUDAHOSTCXX"] = host;
  Words command{"/bin/sh", "-c", fmt::format(R"({}; exec "$@")", copied ? kLeaveGitHook : ":"),
                "build.command"};
  for (const std::string& word : workload.build.command) {
    // Also a path that the copy lacks, since the build may be about to write there.
    command.push_back(copied ? copy->led_in(word, ",: ", true) : word);
  }
  static std::mutex in_users_folder;  // since two sides may name one folder
  std::unique_lock alone(in_users_folder, std::defer_lock);
  const bool of_revision = copy && copy->checkout;
  if (!of_revision) alone.lock();
  const std::lock_guard turn(builds);
  if (of_revision) {
    variables["GIT_CEILING_DIRECTORIES"] = copy->root.parent_path();
    // GCC takes what follows a space for the name of a target.
    if (const std::string list = copy->checkout->list_of_headers(); !list.contains(' '))
      variables["SUNPRO_DEPENDENCIES"] = list;
    copy->checkout->begin_build();
  }
  const Printed printed = run_tool(command, variables, folder);
  if (of_revision) copy->require_own(read_by_build(*copy), workload.settings.side);
  if (printed.status == 0) return {};
  return fmt::format("it ended with status {}\n{}", printed.status, printed.output);
}

}  // namespace

Words prepare_project(const std::vector<WorkloadConfig>& workloads, const Compiling& compiling) {
  Checkout* const checkout = compiling.copy ? compiling.copy->checkout.get() : nullptr;
  const Words lacking = checkout != nullptr ? fill_checkout(workloads, *compiling.copy) : Words{};
  std::set<std::pair<fs::path, Words>> done;
  std::string failure;
  for (const WorkloadConfig& workload : workloads) {
    if (workload.build.command.empty() || compiling.dry_run || !failure.empty()) continue;
    const fs::path folder = folder_in_side(workload, compiling);
    const std::string side =
        workload.settings.side.empty() ? "the working tree" : workload.settings.side;
    if (!exists(folder)) {
      throw JobError(
          "{}build.command has no folder to run in for {}. A side that is a folder must be a copy "
          "of the current one, which must hold the config",
          workload.where, side);
    }
    if (!done.emplace(folder, workload.build.command).second) continue;
    fmt::print(stderr, "harness: building {}\n", printable(side));
    std::string errors;
    const auto attempt = [&] { return errors = run_build(workload, compiling, folder); };
    checkout != nullptr ? checkout->fetching_for(attempt) : static_cast<void>(attempt());
    if (!errors.empty())
      failure = fmt::format("{}build.command failed in {}: {}{}", workload.where, side,
                            abridged(errors), hint_for_failed_build(compiling));
  }
  if (checkout != nullptr) checkout->keep();
  if (!failure.empty()) throw JobError("{}", failure);
  return lacking;
}

// CMake reads these variables only when it first configures a folder.
std::string purpose_of_checkouts(const std::vector<WorkloadConfig>& workloads) {
  std::set<std::string> builds;
  for (const WorkloadConfig& workload : workloads) {
    if (!workload.build.command.empty())
      builds.insert(fmt::format("{} {}", folder_of(workload).string(), workload.build.command));
  }
  if (builds.empty()) return {};
  for (const char* name : {"CC", "CFLAGS", "CXX", "CXXFLAGS", "CUDACXX", "CUDAFLAGS", "CUDAHOSTCXX",
                           "CUDAARCHS", "LDFLAGS", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    builds.insert(fmt::format("{}={}", name, variable(name)));
  }
  builds.insert(find_toolkit_program("nvcc"));
  return fmt::format("{}", builds);
}

WorkloadConfig command_in_copy(WorkloadConfig workload, const Copy& copy, const std::string& side) {
  const fs::path original = folder_of(workload);
  const fs::path folder = copy.of(original);
  Settings& settings = workload.settings;
  settings.config = folder / settings.config.filename();
  Words& words = settings.command;
  words = filled(words, {{kSide, side}});
  const std::size_t own = main_word(words);
  if (const fs::path found = find_program(words[0], original);
      !words[0].contains('/') && own == 0 && !found.empty() && !copy.of(found).empty())
    words[0] = found;  // PATH leads into the working tree

  Files code;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string& word = words[i] = copy.led_in(words[i]);
    const fs::path in_original = i == own && lies_in(word, copy.root)
                                     ? copy.original / fs::path(word).lexically_relative(copy.root)
                                     : original / word;
    if (!is_file(in_original) || (i == 0 && !word.contains('/'))) continue;
    // What the copy lacks is a data file or an interpreter, or else code, which is refused.
    if (!is_file(folder / word)) word = in_original.lexically_normal();
    if (i == own || (i > 0 && is_code(folder / word))) code.insert(folder / word);
  }
  if (const fs::path program = find_program(words[0], folder); !program.empty() && own == 0) {
    code.insert(program);
    code.merge(libraries_of(program, copy.variables(), folder));
  }
  copy.require_own(code, settings.side);
  return workload;
}

std::size_t project_builds_at_once() { return std::max<std::size_t>(2, compiles_at_once() / 4); }

}  // namespace harness
