#include "run/revision.hpp"

#include <algorithm>
#include <sstream>

#include "base/process/tool.hpp"
#include "base/units.hpp"

namespace harness {
namespace {

constexpr double kDeadlineS = 10;

std::optional<std::string> git(const std::filesystem::path& folder,
                               const std::vector<std::string>& arguments) {
  std::vector<std::string> command{"/usr/bin/env",
                                   "git",
                                   "--no-optional-locks",
                                   "-c",
                                   "core.fsmonitor=false",
                                   "-c",
                                   "core.warnAmbiguousRefs=false",
                                   "-C",
                                   folder};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const Printed printed = run_tool(command, {}, {}, kDeadlineS);
  return printed.status == 0 ? std::optional(printed.output) : std::nullopt;
}

}  // namespace

std::optional<Revision> revision_named(const std::filesystem::path& folder,
                                       const std::string& name) {
  std::istringstream lines(git(folder, {"rev-list", "--first-parent", "--timestamp", "-n1000",
                                        "--end-of-options", name + "^{commit}", "--"})
                               .value_or(""));
  std::optional<Revision> revision;
  std::time_t committed = 0;
  std::time_t distance = 0;
  std::time_t date = 0;
  // A rebase gives its commits one date, so each is taken to be a second later than its parent.
  for (std::string hash; lines >> date >> hash; ++distance) {
    if (!revision) revision = Revision{hash, true};
    committed = std::max(committed, date + distance);
  }
  if (revision) revision->committed = utc_text(committed);
  return revision;
}

std::optional<Revision> revision_of(const std::filesystem::path& folder) {
  std::optional<Revision> head = revision_named(folder, "HEAD");
  if (head) head->clean = git(folder, {"status", "--porcelain", "--untracked-files=no"}) == "";
  return head;
}

}  // namespace harness
