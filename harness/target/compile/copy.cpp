#include "target/compile/copy.hpp"

#include <fmt/ranges.h>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include <algorithm>
#include <sstream>

#include "base/error.hpp"
#include "base/variables.hpp"

namespace harness {

namespace fs = std::filesystem;

bool lies_in(const fs::path& path, const fs::path& folder) {
  const fs::path inner = path.lexically_relative(folder);
  return !inner.empty() && *inner.begin() != "..";
}

// The path as it is written comes first, since a link on the way may differ in the copy.
fs::path Copy::of(const fs::path& path) const {
  if (root == original || (checkout && lies_in(path.lexically_normal(), root))) return path;
  std::error_code unreadable;
  for (const fs::path& spelling :
       {path.lexically_normal(), weakly_canonical(path.parent_path(), unreadable) / path.filename(),
        weakly_canonical(path, unreadable)}) {
    if (lies_in(spelling, original))
      return (root / spelling.lexically_relative(original)).lexically_normal();
  }
  return {};
}

std::string Copy::led_in(std::string text, const char* ends, bool always) const {
  for (std::size_t at = 0; (at = text.find(original.native(), at)) != std::string::npos; ++at) {
    const std::size_t size = text.find_first_of(ends, at + original.native().size()) - at;
    const fs::path copied = of(text.substr(at, size));
    if (std::error_code no_path; copied.empty() || (!always && !exists(copied, no_path))) continue;
    text.replace(at, size, copied);
    at += copied.native().size() - 1;
  }
  return text;
}

Variables Copy::variables() const {
  Variables changed;
  for (const auto& [name, value] : variables_of_process()) {
    std::string led = value;
    if (name.ends_with("FLAGS")) {
      led = led_in(value, ",: ");
    } else if (name.ends_with("PATH") && !name.starts_with("CUDA")) {
      Words folders;
      boost::split(folders, value, boost::is_any_of(":"));
      // A virtual environment in the working tree must still give its programs and libraries.
      const bool keeps_original = name == "PATH" || name == "LD_LIBRARY_PATH";
      for (std::string& folder : folders) {
        const std::string copied = folder.starts_with('/') ? of(folder) : "";
        if (!copied.empty())
          folder = keeps_original ? fmt::format("{}:{}", copied, folder) : copied;
      }
      led = fmt::to_string(fmt::join(folders, ":"));
    }
    if (led != value) changed[name] = led;
  }
  return changed;
}

void Copy::require_own(const Files& read, const std::string& side,
                       const std::vector<fs::path>& tools) const {
  if (!checkout) return;
  for (const fs::path& spelled : read) {
    const fs::path file = weakly_canonical(spelled);
    if (!lies_in(file, root) && !lies_in(file, original) &&
        checkout->changed_since_build_began(file)) {
      throw JobError(
          "{} would use {}, which build.command has just written outside the side's own tree, "
          "where "
          "the other sides write too. Have it build and install under a relative path",
          side, file.string());
    }
    const auto holds_it = [&](const fs::path& tool) {
      return lies_in(file, tool) && !lies_in(original, tool);
    };
    const fs::path inner = file.lexically_relative(original);
    if (!lies_in(file, original) || lies_in(file, root) || checkout->took(inner) ||
        std::ranges::any_of(tools, holds_it)) {
      continue;
    }
    throw JobError(
        "{} would use {} of the working tree, and so would not be that revision's code. If the "
        "project's build makes that file, give the config a build.command. If the revision has it "
        "elsewhere, name that folder too. If every side should share it, list it in "
        "build.from_working_tree",
        side, inner.string());
  }
}

Files libraries_of(const fs::path& binary, const Variables& variables, const fs::path& folder) {
  Files libraries;
  std::istringstream lines(run_tool({"/usr/bin/env", "ldd", binary}, variables, folder).output);
  // "\tNAME => PATH (ADDRESS)", or "\tPATH (ADDRESS)"
  for (std::string line; std::getline(lines, line);) {
    const std::size_t start = line.contains(" => ") ? line.find(" => ") + 4 : 1;
    const std::size_t end = line.rfind(" (0x");
    if (end != std::string::npos && line.contains('/'))
      libraries.insert(absolute(folder / line.substr(start, end - start)));
  }
  return libraries;
}

}  // namespace harness
