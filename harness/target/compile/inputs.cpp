#include "target/compile/inputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/split.hpp>

#include <algorithm>
#include <cctype>
#include <iomanip>
#include <mutex>
#include <ranges>
#include <sstream>

#include "base/disk.hpp"
#include "base/hash.hpp"
#include "base/threads.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

constexpr std::size_t kPreprocessorsAtOnce = 3;
constexpr off_t kLargestHashedSystemBytes = 8 << 20;

// Changes when the file's bytes do. The toolkit's and the system's large files would take longer to
// read than a run does, so they go by their size, and after a space by when they changed.
std::string stamp_of(const fs::path& path, const fs::path& toolkit) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  std::string state =
      fmt::format("{} {}.{}", status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  if (status.st_size > kLargestHashedSystemBytes &&
      starts_with_any(canonical(path), {"/usr/lib", "/lib", toolkit.c_str()})) {
    return state;
  }
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, std::string> known;
  const std::lock_guard guard(mutex);
  std::string& hash = known[{path, state}];
  if (hash.empty()) hash = hash_of_file(path);
  return hash;
}

Words words_of_step(const std::string& step) {
  std::istringstream text(step);
  Words words;
  for (std::string word; text >> std::quoted(word);) words.push_back(word);
  return words;
}

Files existing(const Words& names, const Steps& steps) {
  Files files;
  for (const std::string& name : names) {
    std::error_code no_path;
    const fs::path path = steps.folder / name;
    if (!name.starts_with(steps.scratch.native()) && is_regular_file(path, no_path))
      files.insert(path);
  }
  return files;
}

bool is_marker(std::string_view line) {
  return line.size() > 2 && line.starts_with("# ") &&
         std::isdigit(static_cast<unsigned char>(line[2])) != 0;
}

void for_each_line(std::string_view text, const auto& use) {
  while (!text.empty()) {
    const std::size_t size = std::min(text.find('\n'), text.size() - 1) + 1;
    use(text.substr(0, size));
    text.remove_prefix(size);
  }
}

void add_preprocessed(const std::string& text, const Steps& steps, Inputs& inputs) {
  std::string code;
  std::string places;  // the markers and blank lines, each with its place in the code
  for_each_line(text, [&](std::string_view line) {
    if (!is_marker(line) && line.find_first_not_of(" \n") != std::string_view::npos) {
      code += line;
    } else if (!line.contains(steps.scratch.native())) {
      places.append(std::to_string(code.size())).append(line);
    }
  });
  inputs.hash += hash_of(code);
  inputs.key += hash_of(code) + hash_of(places);
  inputs.files.merge(existing(files_in_preprocessed(text), steps));
  // The assembler reads these files, and the preprocessor knows nothing of them.
  if (code.contains(".incbin") || code.contains(".include ")) inputs.complete = false;
}

std::string link_of_libraries(const Steps& steps) {
  std::string link = steps.link;
  for (const std::string& step : steps.compile)
    boost::erase_all(link, fmt::format(" \"{}\"", file_after("-o", step)));
  return with_linker_options(link, {"--noinhibit-exec", option_to_list_linked(steps)});
}

// The steps hold what nvcc made of its options files, its variables and -arch=native. Any file that
// one of them names may be read too, such as a file of options for the host compiler.
void add_steps(const Steps& steps, Inputs& inputs, Files& named) {
  std::string text = fmt::format("{} {} {}", fmt::join(steps.preprocess, " "),
                                 fmt::join(steps.compile, " "), steps.link);
  boost::erase_all(text, steps.scratch.native());
  constexpr std::string_view kTemporary = "tmpxft_00000000";  // with nvcc's process id
  if (const std::size_t place = text.find("tmpxft_"); place != std::string::npos)
    boost::erase_all(text, text.substr(place, kTemporary.size()));
  inputs.key += text;
  for (const std::string& word : words_of_step(text)) {
    if (!word.contains('/') && !starts_with_any(word, {"-I", "-L"})) inputs.hash += word + " ";
    Words pieces;
    boost::split(pieces, word, boost::is_any_of("=,@"));
    pieces.push_back(word);
    named.merge(existing(pieces, steps));
  }
}

}  // namespace

std::expected<Inputs, std::string> inputs_of(const Steps& steps) {
  Words asked = steps.preprocess;
  asked.push_back(link_of_libraries(steps));
  std::vector<Printed> answers(asked.size());
  for_each_index(asked.size(), kPreprocessorsAtOnce,
                 [&](std::size_t i) { answers[i] = steps.run(asked[i]); });

  Inputs inputs;
  inputs.complete = answers.back().status == 0;  // the real link will say what is wrong
  for (const auto& [step, answer] : std::views::zip(steps.preprocess, answers)) {
    if (answer.status != 0) return std::unexpected(steps.warnings + answer.output);
    add_preprocessed(read_file(steps.folder / file_after("-o", step), SIZE_MAX, "source"), steps,
                     inputs);
  }

  const fs::path bin = steps.variables.contains("_HERE_") ? steps.variables.at("_HERE_") : "/bin";
  Files others = linked_by(steps);
  others.merge(existing({bin / "ptxas", bin / "../nvvm/bin/cicc"}, steps));
  add_steps(steps, inputs, others);
  std::set<std::string> contents;
  for (const fs::path& file : others) {
    if (!inputs.files.insert(file).second) continue;
    const std::string stamp = stamp_of(file, weakly_canonical(bin).parent_path() / "");
    inputs.key += file.string() + stamp;
    contents.insert(stamp.substr(0, stamp.find(' ')));
  }
  inputs.key = hash_of(inputs.key);
  inputs.hash = hash_of(fmt::format("{} {}", inputs.hash, contents));
  return inputs;
}

std::pair<time_t, long> changed_at(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  return {status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

std::string option_to_list_linked(const Steps& steps) {
  return "--dependency-file=" + (steps.scratch / "linked.d").string();
}

Files linked_by(const Steps& steps) {
  const fs::path rules = steps.scratch / "linked.d";
  if (!exists(rules)) return {};
  return existing(files_in_linker_rules(read_file(rules, SIZE_MAX, "list of inputs")), steps);
}

// The first marker names the source. One whose name is followed by the flag 1 enters a header, and
// the others may come from #line.
Words files_in_preprocessed(std::string_view text) {
  Words files;
  for_each_line(text, [&](std::string_view line) {
    const std::size_t end = is_marker(line) ? line.rfind('"') : std::string_view::npos;
    if (end == std::string_view::npos || (!files.empty() && !line.substr(end).starts_with("\" 1")))
      return;
    std::string& file = files.emplace_back();
    for (std::size_t i = line.find('"') + 1; i < end; ++i) {
      const bool escaped = line[i] == '\\';
      if (escaped) ++i;
      if (escaped && std::isdigit(static_cast<unsigned char>(line[i])) != 0) {
        file += static_cast<char>(std::stoi(std::string(line.substr(i, 3)), nullptr, 8));
        i += 2;
      } else {
        file += line[i];
      }
    }
  });
  return files;
}

Words files_in_linker_rules(const std::string& rules) {
  Words files;
  std::istringstream lines(rules);
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with(':')) files.push_back(line.substr(0, line.size() - 1));
  }
  return files;
}

}  // namespace harness
