#include "target/compile/revision.hpp"

#include <boost/algorithm/string/trim.hpp>

#include <sstream>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/places.hpp"
#include "base/process/scratch.hpp"
#include "base/process/tool.hpp"
#include "target/compile/cache.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

// With an index of its own. The settings keep it from writing anything beside the user's.
class Git {
 public:
  explicit Git(fs::path folder) : folder_(std::move(folder)) {}

  std::string operator()(std::vector<std::string> arguments, const std::string& failure) const {
    const fs::path git = find_toolkit_program("git");
    if (git.empty()) throw JobError("a git: side needs git, which is not on PATH");
    for (const char* setting :
         {"core.hooksPath=/dev/null", "core.fsmonitor=", "core.sparseCheckout=false",
          "core.splitIndex=false", "submodule.recurse=false"}) {
      arguments.insert(arguments.begin(), {"-c", setting});
    }
    arguments.insert(arguments.begin(), git);
    const Printed printed =
        run_tool(arguments, {{"GIT_INDEX_FILE", scratch_.path() / "index"}}, folder_);
    std::string text = boost::trim_right_copy(printed.output);
    if (printed.status != 0) throw JobError("{}{}{}", failure, text.empty() ? "" : ": ", text);
    return text;
  }

 private:
  fs::path folder_;
  Scratch scratch_;
};

struct Piece {
  fs::path repository;
  std::string tree;
  fs::path place;  // in the copy
};

void add_with_submodules(std::vector<Piece>& parts, const Piece& part) {
  parts.push_back(part);
  constexpr std::string_view kSubmodule = "160000 commit ";
  std::istringstream entries(Git(part.repository)(
      {"ls-tree", "-r", "-d", "-z", part.tree},
      fmt::format("cannot read {} in {}", part.tree, part.repository.string())));
  for (std::string entry; std::getline(entries, entry, '\0');) {
    const std::size_t tab = entry.find('\t');
    const std::string path = entry.substr(tab + 1);
    if (!entry.starts_with(kSubmodule) || !exists(part.repository / path / ".git")) continue;
    add_with_submodules(
        parts, {part.repository / path, entry.substr(kSubmodule.size(), tab - kSubmodule.size()),
                part.place / path});
  }
}

}  // namespace

Copy copy_of_revision(const std::string& revision, const fs::path& folder) {
  const Git git(folder);
  const fs::path top =
      git({"rev-parse", "--show-toplevel"},
          fmt::format("git:{} needs a repository at {}", revision, folder.string()));
  const std::string tree =
      git({"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{tree}"},
          fmt::format("git:{} is not a revision of {}", revision, top.string()));
  std::vector<Piece> parts;
  add_with_submodules(parts, {top, tree.substr(tree.rfind('\n') + 1), {}});  // after any warning
  std::string trees;
  for (const Piece& part : parts) trees += part.tree;
  const std::string name = "tree-" + hash_of(trees);

  BuildCache& cache = BuildCache::shared();
  for (const fs::path& entry : cache.entries(name)) {
    if (cache.hold(entry)) return {top, entry / "files"};
  }
  const fs::path entry = cache.add(name, [&](const fs::path& draft) {
    for (const Piece& part : parts) {
      const Git own(part.repository);
      const std::string failure =
          fmt::format("cannot copy git:{} of {}", revision, part.repository.string());
      own({"read-tree", part.tree}, failure);
      own({"checkout-index", "--all",
           fmt::format("--prefix={}", (draft / "files" / part.place / "").string())},
          failure);
    }
  });
  return {top, entry / "files"};
}

}  // namespace harness
