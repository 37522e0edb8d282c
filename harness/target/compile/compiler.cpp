#include "target/compile/compiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>
#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <mutex>
#include <sstream>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/places.hpp"
#include "base/process/install.hpp"
#include "base/process/scratch.hpp"
#include "base/process/tool.hpp"
#include "base/threads.hpp"
#include "target/compile/cache.hpp"
#include "target/compile/flags.hpp"
#include "target/compile/inputs.hpp"
#include "target/compile/limit.hpp"
#include "target/compile/steps.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

constexpr long kBytesForOneCompile = 1L << 30;
constexpr const char* kManifest = "build.json";

bool has_flag(const Recipe& recipe, std::initializer_list<const char*> starts) {
  return std::ranges::any_of(
      recipe.flags, [&](const std::string& flag) { return starts_with_any(flag, starts); });
}

Words architectures_for(const Recipe& recipe) {
  Words flags = architecture_flags(recipe.toolkit, recipe.gpus);
  if (!has_flag(recipe, {"-dlto", "--dlink-time-opt"}) || flags[0].starts_with("-arch"))
    return flags;
  // nvcc takes -dlto with -arch alone, which names one architecture.
  return {"-arch=" + flags[0].substr(flags[0].rfind('=') + 1)};
}

// As harness_add_plugin compiles, where the recipe does not say otherwise.
Words all_flags(const Recipe& recipe) {
  Words flags{"-shared", "-Xcompiler=-fPIC,-fvisibility=hidden,-g1"};
  if (!has_flag(recipe, {"-std", "--std"})) flags.emplace_back("-std=c++20");
  if (!has_flag(recipe, {"-O", "--optimize"})) flags.emplace_back("-O3");
  if (!has_flag(recipe, {"-G", "--device-debug"})) flags.emplace_back("-lineinfo");
  if (!has_flag(recipe, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"}))
    std::ranges::copy(architectures_for(recipe), std::back_inserter(flags));
  if (host_compiler_in(recipe.flags).empty() && !recipe.toolkit.host_compiler.empty())
    flags.push_back("-ccbin=" + recipe.toolkit.host_compiler);
  for (const Words& words : {recipe.sources, recipe.flags})
    flags.insert(flags.end(), words.begin(), words.end());
  flags.push_back("-I" + shipped("include").string());
  return flags;
}

std::string versions_of(const Recipe& recipe, const std::string& host) {
  const Printed version = run_tool({recipe.toolkit.nvcc, "--version"});
  if (version.status != 0)
    throw JobError("{} does not run: {}", recipe.toolkit.nvcc.string(), version.output);
  const fs::path named = host.empty() ? "gcc" : host;
  const fs::path program = is_directory(recipe.folder / named) ? named / "gcc" : named;
  return version.output +
         run_tool({"/usr/bin/env", program, "--version"}, {}, recipe.folder).output;
}

// In a header, since nvcc would split a value at its commas and hand it to a shell.
std::string macros_of(const Params& defines) {
  std::string text;
  for (const auto& [name, value] : defines)
    text += fmt::format("#define {} {}\n", name, to_text(value));
  return text;
}

std::optional<Built> cached_build(const Inputs& inputs) {
  BuildCache& cache = BuildCache::shared();
  for (const fs::path& entry : cache.entries(inputs.key)) {
    try {
      const auto manifest = nlohmann::json::parse(std::ifstream(entry / kManifest));
      const fs::path plugin = entry / manifest.at("plugin").get<std::string>();
      if (cache.hold(entry) && exists(plugin) &&
          hash_of_file(plugin) == manifest.at("file_hash").get<std::string>()) {
        return Built{plugin, {}, inputs.hash, manifest.at("compile_ns"), true, inputs.files};
      }
    } catch (const nlohmann::json::exception&) {
      continue;  // removed meanwhile, or damaged
    }
  }
  return std::nullopt;
}

Built failed_build(const std::string& errors) {
  return {{}, errors.empty() ? "the compiler failed, and printed nothing" : errors, {}};
}

}  // namespace

Compiler::Compiler(Recipe recipe)
    : recipe_(std::move(recipe)),
      flags_(all_flags(recipe_)),
      tools_(versions_of(recipe_, host_compiler_in(flags_))) {
  for (const std::string& source : recipe_.sources) {
    if ((recipe_.folder / source).string().find_first_of("$`\"\\\n") != std::string::npos) {
      throw JobError(
          "{} cannot be compiled, since nvcc hands its path to a shell; rename it without $, `, \" "
          "and \\",
          (recipe_.folder / source).string());
    }
  }
}

// A `stubs` folder has libraries that can be linked but not run.
std::vector<fs::path> Compiler::library_folders() const {
  std::vector<fs::path> folders;
  for (const std::string& flag : recipe_.flags) {
    if (!flag.starts_with("-L")) continue;
    const fs::path folder = weakly_canonical(recipe_.folder / flag.substr(2));
    if (exists(folder) && folder.filename() != "stubs") folders.push_back(folder);
  }
  return folders;
}

std::vector<fs::path> Compiler::tool_folders() const {
  std::vector<fs::path> folders{canonical(shipped("include/harness"))};
  for (const fs::path& tool : {recipe_.toolkit.nvcc, fs::path(recipe_.toolkit.host_compiler)}) {
    if (tool.empty()) continue;
    folders.insert(folders.end(),
                   {weakly_canonical(tool), weakly_canonical(tool.parent_path().parent_path())});
  }
  return folders;
}

Words Compiler::linker_options() const {
  Words options{"--build-id", "--no-undefined"};
  const fs::path home = recipe_.toolkit.nvcc.parent_path().parent_path();
  std::vector<fs::path> folders = library_folders();
  if (recipe_.loads_as_linked && !folders.empty()) options.emplace_back("--disable-new-dtags");
  folders.insert(folders.end(), {home / "lib64", home / "lib"});
  for (const fs::path& folder : folders) {
    if (exists(folder)) options.push_back("-rpath=" + folder.string());
  }
  return options;
}

Built Compiler::build(const Params& defines) const {
  static Limit compiles(compiles_at_once());
  const std::lock_guard turn(compiles);
  const Clock::time_point began = Clock::now();
  const Scratch scratch;
  const fs::path& work = scratch.path();
  write_file(work / "defines.h", macros_of(defines));
  Words command{recipe_.toolkit.nvcc, "-o", work / "plugin.so", "-include", work / "defines.h"};
  command.insert(command.end(), flags_.begin(), flags_.end());
  const auto steps = steps_of(command, recipe_.variables, recipe_.folder, work);
  auto inputs = steps.and_then(inputs_of);
  if (!inputs) return failed_build(inputs.error());
  inputs->key = hash_of(fmt::format("{} {} {} {} {}", inputs->key, tools_, HARNESS_VERSION,
                                    recipe_.folder.string(), linker_options()));
  inputs->hash = hash_of(inputs->hash + tools_);
  if (std::optional<Built> cached = inputs->complete ? cached_build(*inputs) : std::nullopt)
    return *cached;
  return compile(*steps, std::move(*inputs), began);
}

Built Compiler::compile(const Steps& steps, Inputs inputs, Clock::time_point began) const {
  const fs::path& work = steps.scratch;
  copy_file(shipped("lib/cmake/harness/plugin.map"), work / "plugin.map");
  Words options = linker_options();
  options.insert(options.end(), {"--version-script=" + (work / "plugin.map").string(),
                                 option_to_list_linked(steps)});
  const Printed printed = steps.compile_and_link(options);
  if (printed.status != 0 || !exists(work / "plugin.so")) return failed_build(printed.output);
  const double compile_ns = std::round(seconds_since(began) * 1e9);

  // The key must be of what the compiler saw, so no file may be unforeseen or have changed since.
  const std::size_t foreseen = inputs.files.size();
  inputs.files.merge(linked_by(steps));
  const auto started = changed_at(work / "defines.h");
  const bool reusable = inputs.complete && inputs.files.size() == foreseen &&
                        std::ranges::none_of(inputs.files, [&](const fs::path& file) {
                          return changed_at(file) > started;
                        });
  const std::string name = fs::path(recipe_.sources.at(0)).stem().string() + ".so";
  const std::string file_hash = hash_of_file(work / "plugin.so");
  const fs::path entry = BuildCache::shared().add(
      fmt::format("{}-{}", reusable ? inputs.key : "once", hash_of(file_hash + work.string())),
      [&](const fs::path& draft) {
        copy_file(work / "plugin.so", draft / name);
        const nlohmann::json manifest{
            {"plugin", name}, {"file_hash", file_hash}, {"compile_ns", compile_ns}};
        write_file(draft / kManifest,
                   manifest.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
      });
  return {entry / name, {},    reusable ? inputs.hash : file_hash,
          compile_ns,   false, std::move(inputs.files)};
}

std::size_t compiles_at_once() {
  return std::clamp<long>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / kBytesForOneCompile, 1L,
                          usable_cores());
}

std::string first_error(const std::string& printed) {
  std::istringstream lines(printed);
  for (std::string line; std::getline(lines, line);) {
    for (const char* sign :
         {"error:", "error #", "error  ", "fatal  ", "undefined reference", "cannot find"}) {
      if (line.contains(sign)) return line;
    }
  }
  return printed.substr(0, printed.find('\n'));
}

std::string abridged(const std::string& printed) {
  constexpr std::size_t kEndBytes = 2000;
  std::string text = boost::trim_right_copy(printed);
  if (text.size() <= 2 * kEndBytes) return text;
  const std::size_t cut = text.size() - 2 * kEndBytes;
  return text.replace(kEndBytes, cut, fmt::format("\n[{} bytes are left out here]\n", cut));
}

}  // namespace harness
