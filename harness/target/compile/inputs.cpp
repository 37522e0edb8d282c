#include "target/compile/inputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <sstream>

#include "base/hash.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

// Only compilers and libraries are larger, and reading them would take longer than a run.
constexpr off_t kLargestHashedBytes = 8 << 20;
constexpr const char* kFolderMark = "/";

std::string listing_of(const fs::path& folder) {
  static const std::set<fs::path> kFound{".a",   ".cuh", ".h",   ".hh", ".hpp",
                                         ".hxx", ".inc", ".inl", ".so"};
  std::set<std::string> names;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    if (kFound.contains(entry.path().extension())) names.insert(entry.path().filename());
  }
  return kFolderMark + hash_of(fmt::to_string(fmt::join(names, "/")));
}

}  // namespace

std::string stamp_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  if (S_ISDIR(status.st_mode)) return listing_of(path);
  std::string state =
      fmt::format("{} {}.{}", status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  if (status.st_size > kLargestHashedBytes || !S_ISREG(status.st_mode)) return state;

  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, std::string> known;
  const std::lock_guard guard(mutex);
  std::string& hash = known[{path, state}];
  if (hash.empty()) hash = hash_of_file(path);
  return hash;
}

bool are_unchanged(const Inputs& inputs) {
  return std::all_of(inputs.begin(), inputs.end(),
                     [](const auto& input) { return stamp_of(input.first) == input.second; });
}

std::string contents_hash(const Inputs& inputs) {
  std::set<std::string> contents;
  for (const auto& [path, stamp] : inputs) {
    if (!stamp.empty() && !stamp.starts_with(kFolderMark))
      contents.insert(stamp.substr(0, stamp.find(' ')));
  }
  return hash_of(fmt::to_string(fmt::join(contents, " ")));
}

std::vector<std::string> files_in_compiler_rules(std::string_view rules) {
  std::vector<std::string> words(1);
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const std::string_view pair = rules.substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      words.back() += rules[++i];
    } else if (pair == "\\\n" || rules[i] == ' ' || rules[i] == '\n') {
      words.emplace_back();
    } else {
      words.back() += rules[i];
    }
  }
  std::erase_if(words, [](const std::string& word) { return word.empty() || word.ends_with(':'); });
  return words;
}

std::vector<std::string> files_in_linker_rules(const std::string& rules) {
  std::vector<std::string> files;
  std::istringstream lines(rules);
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with(':')) files.push_back(line.substr(0, line.size() - 1));
  }
  return files;
}

}  // namespace harness
