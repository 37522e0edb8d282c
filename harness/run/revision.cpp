#include "run/revision.hpp"

#include "base/process/tool.hpp"

namespace harness {
namespace {

constexpr double kDeadlineS = 10;

std::optional<std::string> git(const std::filesystem::path& folder,
                               const std::vector<std::string>& arguments) {
  std::vector<std::string> command{
      "/usr/bin/env", "git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", folder};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const Printed printed = run_tool(command, {}, {}, kDeadlineS);
  return printed.status == 0 ? std::optional(printed.output) : std::nullopt;
}

}  // namespace

std::optional<Revision> revision_of(const std::filesystem::path& folder) {
  const std::optional<std::string> head = git(folder, {"rev-parse", "--verify", "--quiet", "HEAD"});
  if (!head) return std::nullopt;
  return Revision{head->substr(0, head->find('\n')),
                  git(folder, {"status", "--porcelain", "--untracked-files=no"}) == ""};
}

}  // namespace harness
