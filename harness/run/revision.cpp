#include "run/revision.hpp"

#include <algorithm>
#include <sstream>

#include "base/error.hpp"
#include "base/units.hpp"
#include "target/compile/git.hpp"

namespace harness {
namespace {

constexpr double kDeadlineS = 10;

std::optional<std::string> git(const std::filesystem::path& folder,
                               const std::vector<std::string>& arguments) {
  const auto answer = run_git(folder, arguments, {}, kDeadlineS);
  return answer ? std::optional(*answer) : std::nullopt;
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

std::vector<Commit> line_of_commits(const std::filesystem::path& top, const std::string& good,
                                    const std::string& bad) {
  const std::string first = hash_of_revision(top, good);
  std::string next = hash_of_revision(top, bad);
  if (first == next) throw JobError("{} and {} are the same commit", good, bad);
  std::map<std::string, std::pair<Words, std::string>> between;  // parents and subject
  for (const std::string& entry :
       pieces_of(run_git(top, {"rev-list", "--ancestry-path", "--format=%H %P%x09%s",
                               fmt::format("{}..{}", first, next), "--"}))) {
    const std::size_t tab = entry.find('\t');
    if (tab == std::string::npos) continue;  // the line that rev-list puts before each
    const Words hashes = pieces_of(entry.substr(0, tab), ' ');
    between[hashes.at(0)] = {{hashes.begin() + 1, hashes.end()}, entry.substr(tab + 1)};
  }
  if (between.empty())
    throw JobError("{} is not an ancestor of {}; name the older commit first", good, bad);
  std::vector<Commit> line;
  while (next != first) {
    const auto& [parents, subject] = between.at(next);
    line.push_back({next, subject});
    next = *std::ranges::find_if(parents, [&](const std::string& parent) {
      return parent == first || between.contains(parent);
    });
  }
  line.push_back({first});
  std::ranges::reverse(line);
  return line;
}

}  // namespace harness
