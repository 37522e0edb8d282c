#include "target/compile/compiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <condition_variable>
#include <fstream>
#include <sstream>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/places.hpp"
#include "base/process/install.hpp"
#include "base/process/scratch.hpp"
#include "base/process/tool.hpp"
#include "base/stopwatch.hpp"
#include "base/threads.hpp"
#include "base/variables.hpp"
#include "target/compile/cache.hpp"
#include "target/compile/flags.hpp"
#include "target/compile/inputs.hpp"
#include "target/compile/steps.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

constexpr long kBytesForOneCompile = 1L << 30;
constexpr const char* kManifest = "inputs.json";

// One of the compiles that may run at once.
class Slot {
 public:
  Slot() {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [] { return taken_ < compiles_at_once(); });
    ++taken_;
  }
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot() {
    const std::lock_guard lock(mutex_);
    --taken_;
    freed_.notify_one();
  }

 private:
  static inline std::mutex mutex_;
  static inline std::condition_variable freed_;
  static inline std::size_t taken_ = 0;
};

std::vector<fs::path> folders_after(const char* option, const Recipe& recipe) {
  std::vector<fs::path> folders;
  for (const std::string& flag : recipe.flags) {
    if (flag.starts_with(option)) folders.push_back(recipe.folder / flag.substr(2));
  }
  return folders;
}

// As harness_add_plugin compiles, where the recipe does not say otherwise.
Words own_flags(const Recipe& recipe) {
  const auto given = [&](std::initializer_list<const char*> starts) {
    return std::ranges::any_of(
        recipe.flags, [&](const std::string& flag) { return starts_with_any(flag, starts); });
  };
  Words flags{"-shared", "-Xcompiler=-fPIC,-fvisibility=hidden,-g1",
              "-Xlinker=--build-id,--no-undefined"};
  if (!given({"-std", "--std"})) flags.emplace_back("-std=c++20");
  if (!given({"-O", "--optimize"})) flags.emplace_back("-O3");
  if (!given({"-G", "--device-debug"})) flags.emplace_back("-lineinfo");
  if (!given({"-arch", "--gpu-architecture", "-gencode", "--generate-code"})) {
    std::ranges::copy(architecture_flags(recipe.toolkit, recipe.gpus), std::back_inserter(flags));
  }
  return flags;
}

// Those that depend on where things lie.
Words path_flags(const Recipe& recipe) {
  Words flags{"-I" + shipped("include").string()};
  if (!recipe.toolkit.host_compiler.empty())
    flags.push_back("-ccbin=" + recipe.toolkit.host_compiler);
  const fs::path home = recipe.toolkit.nvcc.parent_path().parent_path();
  std::vector<fs::path> libraries = folders_after("-L", recipe);
  libraries.insert(libraries.end(), {home / "lib64", home / "lib"});
  for (const fs::path& folder : libraries) {
    if (exists(folder))
      flags.push_back(fmt::format(R"(-Xlinker="-rpath=\"{}\"")", folder.string()));
  }
  return flags;
}

std::string tools_of(const Toolkit& toolkit) {
  const Printed version = run_tool({toolkit.nvcc, "--version"});
  if (version.status != 0)
    throw JobError("{} does not run: {}", toolkit.nvcc.string(), version.output);
  std::string text = version.output;
  std::string host =
      toolkit.host_compiler.empty() ? find_toolkit_program("gcc").string() : toolkit.host_compiler;
  if (!host.empty()) text += run_tool({host, "--version"}).output;
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH",
                           "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"}) {
    text += variable(name) + "\n";
  }
  return text;
}

// In a header, since nvcc would split a value at its commas and hand it to a shell.
std::string macros_of(const Params& defines) {
  std::string text;
  for (const auto& [name, value] : defines)
    text += fmt::format("#define {} {}\n", name, to_text(value));
  return text;
}

std::string text_in(const fs::path& path) {
  return exists(path) ? read_file(path, SIZE_MAX, "list of inputs") : "";
}

// nvcc's own rules leave out the headers that only the host's pass or the device's reads, so these
// come from each run of GCC and from the linker.
Inputs inputs_of(const Recipe& recipe, const fs::path& scratch) {
  Words files = files_in_compiler_rules(text_in(scratch / "headers.d"));
  std::ranges::copy(files_in_linker_rules(text_in(scratch / "libraries.d")),
                    std::back_inserter(files));
  for (const std::string& source : recipe.sources)
    files.insert(files.end(), {source, fs::path(source).parent_path()});
  for (const char* option : {"-I", "-L"})
    std::ranges::copy(folders_after(option, recipe), std::back_inserter(files));
  const fs::path bin = recipe.toolkit.nvcc.parent_path();
  files.insert(files.end(), {bin / "ptxas", bin / "../nvvm/bin/cicc"});
  Inputs inputs;
  for (const std::string& file : files) {
    if (!file.starts_with(scratch.string())) inputs.try_emplace(recipe.folder / file);
  }
  for (auto& [path, stamp] : inputs) stamp = stamp_of(path);
  return inputs;
}

// By the clock of the files, which is not the finest that the system has.
std::pair<time_t, long> changed_at(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || S_ISDIR(status.st_mode)) return {};
  return {status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

}  // namespace

Compiler::Compiler(Recipe recipe)
    : recipe_(std::move(recipe)),
      own_flags_(own_flags(recipe_)),
      tools_(tools_of(recipe_.toolkit)) {
  std::string text =
      fmt::format("{} {} {} {} {} {}", tools_, recipe_.toolkit.nvcc.string(),
                  recipe_.folder.string(), own_flags_, path_flags(recipe_), recipe_.flags);
  for (const std::string& source : recipe_.sources) {
    if ((recipe_.folder / source).string().find_first_of("$`\"\\\n") != std::string::npos) {
      throw JobError(
          "{} cannot be compiled, since nvcc hands its path to a shell; rename it without $, `, \" "
          "and \\",
          (recipe_.folder / source).string());
    }
    text += fmt::format(" {} {}", source, stamp_of(recipe_.folder / source));
  }
  key_ = hash_of(text);
}

Built Compiler::build(const Params& defines) const {
  const std::string macros = macros_of(defines);
  const std::string key = hash_of(key_ + macros);
  BuildCache& cache = BuildCache::shared();
  for (const fs::path& entry : cache.entries(key)) {
    try {
      const auto manifest = nlohmann::json::parse(std::ifstream(entry / kManifest));
      const fs::path plugin = entry / manifest.at("plugin").get<std::string>();
      if (are_unchanged(manifest.at("inputs").get<Inputs>()) && cache.hold(entry) &&
          exists(plugin) && hash_of_file(plugin) == manifest.at("file_hash").get<std::string>()) {
        return {plugin, {}, manifest.at("hash"), manifest.at("compile_ns"), true};
      }
    } catch (const nlohmann::json::exception&) {
      continue;  // removed meanwhile, or damaged
    }
  }
  return compile(key, macros);
}

Built Compiler::compile(const std::string& key, const std::string& macros) const {
  const Slot slot;
  const Scratch scratch;
  const fs::path& work = scratch.path();
  const std::string name = fs::path(recipe_.sources.at(0)).stem().string() + ".so";
  write_file(work / "defines.h", macros);
  copy_file(shipped("lib/cmake/harness/plugin.map"), work / "plugin.map");
  const auto began = changed_at(work / "defines.h");

  Words command{
      recipe_.toolkit.nvcc,
      "-o",
      work / "plugin.so",
      "-include",
      work / "defines.h",
      fmt::format("-Xlinker=--version-script={0}/plugin.map,--dependency-file={0}/libraries.d",
                  work.string())};
  for (const Words& words : {own_flags_, recipe_.sources, recipe_.flags, path_flags(recipe_)}) {
    command.insert(command.end(), words.begin(), words.end());
  }
  const Stopwatch stopwatch;
  const Printed printed = run_nvcc(
      command, {{"TMPDIR", work}, {"SUNPRO_DEPENDENCIES", work / "headers.d"}}, recipe_.folder);
  Built built;
  built.compile_ns = std::round(stopwatch.elapsed_ns());
  if (printed.status != 0 || !exists(work / "plugin.so")) {
    built.errors =
        printed.output.empty()
            ? fmt::format("nvcc ended with status {}, and made no plugin", printed.status)
            : printed.output;
    return built;
  }

  const Inputs inputs = inputs_of(recipe_, work);
  // The stamps must be of what the compiler saw, and it must have said what that was.
  const bool reusable =
      exists(work / "headers.d") && std::ranges::none_of(inputs, [&](const auto& input) {
        return changed_at(input.first) > began;
      });
  const std::string file_hash = hash_of_file(work / "plugin.so");
  built.hash =
      reusable
          ? hash_of(fmt::format("{} {} {} {}", tools_, own_flags_, macros, contents_hash(inputs)))
          : file_hash;
  built.plugin =
      BuildCache::shared().add(
          fmt::format("{}-{}", reusable ? key : "once", hash_of(file_hash + work.string())),
          [&](const fs::path& entry) {
            copy_file(work / "plugin.so", entry / name);
            const nlohmann::json manifest{{"plugin", name},
                                          {"file_hash", file_hash},
                                          {"hash", built.hash},
                                          {"compile_ns", built.compile_ns},
                                          {"inputs", inputs}};
            write_file(entry / kManifest,
                       manifest.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
          }) /
      name;
  return built;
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
      if (line.find(sign) != std::string::npos) return line;
    }
  }
  return printed.substr(0, printed.find('\n'));
}

}  // namespace harness
