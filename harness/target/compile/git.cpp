#include "target/compile/git.hpp"

#include <boost/algorithm/string/trim.hpp>

#include <sstream>

#include "base/error.hpp"

namespace harness {

namespace fs = std::filesystem;

std::expected<std::string, std::string> run_git(const fs::path& folder, const Words& arguments,
                                                const fs::path& index, double seconds) {
  // The shell keeps warnings out of the answer, since run_tool joins the two streams.
  Words command{"/bin/sh",
                "-c",
                fmt::format(R"sh({}; [ -z "$0" ] || export GIT_INDEX_FILE="$0"
                    {{ errors=$(git "$@" 2>&1 >&4) && exit; }} 4>&1; printf %s "$errors"; exit 1)sh",
                            kLeaveGitHook),
                index,
                "--no-optional-locks",
                "-C",
                folder};
  // These keep it from running hooks, and from writing anything beside the user's index.
  for (const char* setting :
       {"core.hooksPath=/dev/null", "core.fsmonitor=", "core.sparseCheckout=false",
        "core.splitIndex=false", "submodule.recurse=false"}) {
    if (!index.empty() || std::string_view(setting).starts_with("core.fsmonitor"))
      command.insert(command.end(), {"-c", setting});
  }
  command.insert(command.end(), arguments.begin(), arguments.end());
  Printed printed = run_tool(command, {}, {}, seconds);
  if (printed.status != 0) return std::unexpected(boost::trim_copy(printed.output));
  return std::move(printed.output);
}

Words pieces_of(const std::expected<std::string, std::string>& answer, char separator) {
  if (!answer) throw JobError("git failed: {}", answer.error());
  std::istringstream text(*answer);
  Words pieces;
  for (std::string piece; std::getline(text, piece, separator);) pieces.push_back(piece);
  return pieces;
}

fs::path top_of_repository(const fs::path& folder) {
  const auto top = run_git(folder, {"rev-parse", "--show-toplevel"});
  if (!top) throw JobError("a revision needs a repository at {}: {}", folder.string(), top.error());
  return fs::canonical(pieces_of(top).at(0));
}

std::string hash_of_revision(const fs::path& top, const std::string& name) {
  for (const char* kind : {"^{commit}", "^{tree}"}) {
    const auto hash =
        run_git(top, {"rev-parse", "--verify", "--quiet", "--end-of-options", name + kind});
    if (hash) return pieces_of(hash).at(0);
  }
  const bool shallow = run_git(top, {"rev-parse", "--is-shallow-repository"}) == "true\n";
  throw JobError(
      "git:{} is not a revision of {}{}", name, top.string(),
      shallow ? ", which is a shallow clone; `git fetch --unshallow` gets the rest" : "");
}

}  // namespace harness
