#include "result/files/any.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <unordered_map>

#include "base/disk.hpp"
#include "base/units.hpp"
#include "result/files/foreign.hpp"
#include "result/files/shallow.hpp"
#include "result/pool.hpp"
#include "stats/estimate.hpp"

namespace harness {
namespace {

namespace fs = std::filesystem;

bool is_foreign_text(std::string_view text) {
  constexpr std::size_t kHeadBytes = 256;
  return text.substr(0, kHeadBytes).find("\"schema_version\"") == std::string_view::npos &&
         text.contains("\"benchmarks\"");
}

std::string modified(const fs::path& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return utc_text(status.st_mtime);
}

// Other tools let benchmarks share a name. The second gets the parameter duplicate=2, and so on.
void number_duplicates(Result& result) {
  std::unordered_map<std::string, std::int64_t> counts;
  for (Case& each : result.cases) {
    if (const std::int64_t count = ++counts[key_of(each, each.device)]; count > 1)
      each.params["duplicate"] = count;
  }
}

}  // namespace

void summarize_all(Result& result) {
  for (Case& each : result.cases) {
    if (each.timing) summarize(*each.timing);
  }
}

Result parse_any(std::string text, const fs::path& path) {
  const std::string name = path;
  if (!is_foreign_text(text)) return parse_result(text, name);
  // Google Benchmark writes these, which are not JSON.
  for (const char* word : {"NaN", "nan(ind)", "nan", "Infinity", "inf"}) {
    for (const char* sign : {"", "-"})
      boost::replace_all(text, fmt::format("\": {}{}", sign, word), "\": null");
  }
  const Json document = parse_shallow(text);
  const bool nvbench = document.contains("meta") && document.contains("devices");
  if (!nvbench && !document.contains("context")) return parse_result(text, name);
  try {
    Result result = nvbench ? from_nvbench(document, path) : from_gbench(document);
    if (result.started.empty()) result.started = modified(path);
    number_duplicates(result);
    summarize_all(result);
    return result;
  } catch (const std::exception& error) {
    throw JobError("{} cannot be read as a file of {}: {:.300}", name,
                   nvbench ? "NVBench" : "Google Benchmark", error.what());
  }
}

Result read_any(const fs::path& path) {
  std::error_code missing;
  if (path.extension() == ".partial" || !exists(path, missing)) return read_result(path);
  return parse_any(read_file(path, kResultLimitBytes, "result file"), path);
}

std::vector<std::string> files_in(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code missing;
    if (!fs::is_directory(path, missing)) {
      files.push_back(path);
      continue;
    }
    const auto earlier = std::ssize(files);
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      const std::string name = entry.path().filename();
      const bool lone_journal = name.ends_with(".json.partial") && entry.file_size(missing) > 0 &&
                                !exists(fs::path(entry.path()).replace_extension());
      const bool result = name.ends_with(".json") && !name.ends_with(".trace.json");
      if ((result || lone_journal) && !name.starts_with('.') && !entry.is_directory())
        files.push_back(entry.path());
    }
    if (std::ssize(files) == earlier) throw JobError("the folder {} has no .json file", path);
    std::sort(files.begin() + earlier, files.end());
  }
  return files;
}

Latest read_side(const fs::path& path, bool latest) {
  Latest side;
  std::vector<Result> results;
  for (const std::string& file : files_in({path})) {
    Latest next{read_any(file), {}};
    if (latest) next = latest_at(file, std::move(next.result));
    if (side.warning.empty()) side.warning = next.warning;
    results.push_back(std::move(next.result));
  }
  const bool pooled = results.size() > 1;
  side.result = pool(std::move(results), path);
  if (pooled) summarize_all(side.result);
  return side;
}

}  // namespace harness
