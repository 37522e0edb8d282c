#include "target/compile/checkout.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <ranges>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "target/compile/cache.hpp"
#include "target/compile/git.hpp"
#include "target/compile/inputs.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

constexpr std::size_t kPathsInOneCommand = 500;
constexpr const char* kOfWorkingTree = "working ";  // begins the id of such a file

// Empty for a file that is not there.
std::string size_and_time(const fs::path& path, timespec stat::* which = &stat::st_mtim) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return {};
  return fmt::format("{} {}.{}", status.st_size, (status.*which).tv_sec, (status.*which).tv_nsec);
}

bool is_cmakes_own(const fs::path& path) {
  return path.extension() == ".cmake" || path.filename().string().starts_with("CMake");
}

bool is_within(const std::string& path, const std::string& folder) {
  return folder == "." || (path + "/").starts_with(folder + "/");
}

// As a compiler, a linker or a build tool would name a file that it cannot find.
bool is_named_in(const std::string& text, const fs::path& path) {
  const std::string name = path.filename();
  return text.contains(name) ||
         (name.starts_with("lib") && text.contains("-l" + name.substr(3, name.find('.') - 3)));
}

}  // namespace

std::vector<std::shared_ptr<Checkout>> Checkout::claim(const fs::path& top, const Words& revisions,
                                                       const std::string& purpose) {
  const BuildCache& cache = BuildCache::shared();
  const std::string stem = fmt::format("side-{}-", hash_of(top.string() + purpose));
  std::vector<std::shared_ptr<Checkout>> claimed(revisions.size());
  const auto try_to_claim = [&](std::size_t side, const fs::path& entry) {
    Descriptor lock = cache.claim(entry);
    if (lock)
      claimed[side] = std::make_shared<Checkout>(top, revisions[side], entry, std::move(lock));
  };
  for (const fs::path& entry : fs::directory_iterator(cache.folder())) {
    if (!entry.filename().string().starts_with(stem)) continue;
    std::string held;
    std::ifstream(entry / "revision") >> held;
    for (std::size_t side = 0; side < revisions.size(); ++side) {
      if (!claimed[side] && revisions[side] == held) try_to_claim(side, entry);
    }
  }
  for (std::size_t side = 0, number = 0; side < revisions.size(); ++side) {
    while (!claimed[side]) try_to_claim(side, cache.folder() / (stem + std::to_string(number++)));
  }
  return claimed;
}

Checkout::Checkout(fs::path top, std::string revision, const fs::path& entry, Descriptor claim)
    : top_(std::move(top)),
      revision_(std::move(revision)),
      entry_(canonical(entry)),
      claim_(std::move(claim)) {}

fs::path Checkout::index_of(std::size_t part) const {
  return entry_ / fmt::format("index{}", part);
}

void Checkout::list(const Part& part, const std::string& revision) {
  const auto number = static_cast<int>(parts_.size());
  parts_.push_back(part);
  const fs::path index = index_of(number);
  fs::remove(index.string() + ".lock");  // of a job that was killed
  if (const auto read = run_git(part.repository, {"read-tree", revision}, index); !read)
    throw JobError("cannot read {} in {}: {}", revision, part.repository.string(), read.error());
  // "MODE HASH STAGE\tPATH"
  for (const std::string& line :
       pieces_of(run_git(part.repository, {"ls-files", "--stage", "-z"}, index), '\0')) {
    const std::size_t tab = line.find('\t');
    const std::string path = line.substr(tab + 1);
    if (!line.starts_with("160000 ")) {
      wanted_[part.place + path] = {line.substr(0, tab), number};
    } else if (exists(part.repository / path / ".git")) {
      list({part.repository / path, part.place + path + "/"}, line.substr(7, tab - 9));
    }
  }
  // With a working tree that has no attributes, git takes the revision's.
  const Words in_lfs{"--work-tree=" + entry_.string(), "ls-files", "-z", ":(top,attr:filter=lfs)"};
  for (const std::string& path : pieces_of(run_git(part.repository, in_lfs, index), '\0')) {
    if (wanted_.contains(part.place + path)) wanted_[part.place + path].in_lfs = true;
  }
}

// A file on the way to it can only be a link to a folder.
bool Checkout::has(const std::string& path) const {
  return wanted_.contains(path) || (path.contains('/') && has(path.substr(0, path.rfind('/'))));
}

// What git ignores inside a folder is left out, such as a build, unless it ignores the whole
// folder.
void Checkout::take(const std::string& path) {
  taken_.push_back(path);
  std::erase_if(wanted_, [&](const auto& file) {
    return is_within(file.first, path) || is_within(path, file.first);
  });
  Words found = pieces_of(run_git(top_, {"--literal-pathspecs", "ls-files", "-z", "--cached",
                                         "--others", "--exclude-standard", "--", path})
                              .value_or(""),
                          '\0');
  if (found.empty()) found.push_back(path);
  const auto add = [&](const fs::path& file) {
    const std::string state = size_and_time(file, &stat::st_ctim);
    if (!state.empty()) wanted_[file.lexically_relative(top_)] = {kOfWorkingTree + state};
  };
  for (const std::string& each : found) {
    if (!is_directory(top_ / each) || (each != path && is_symlink(top_ / each))) {
      add(top_ / each);
      continue;
    }
    for (fs::recursive_directory_iterator inner(top_ / each), end; inner != end; ++inner) {
      if (inner->path().filename() == ".git") {
        inner.disable_recursion_pending();
      } else if (inner->is_symlink() || inner->is_regular_file()) {
        add(*inner);
      }
    }
  }
}

Checkout::State Checkout::kept_state() const {
  State kept;
  std::ifstream file(entry_ / "state");
  for (std::string path; std::getline(file, path, '\0');) {
    auto& [id, written] = kept[path];
    std::getline(std::getline(file, id, '\0'), written, '\0');
  }
  return kept;
}

// A makefile may not know of a header, so only CMake is trusted to rebuild what an edit affects.
// Even CMake keeps old options and old outputs when its own files change, or when files come and
// go.
bool Checkout::outputs_stay_valid(const State& kept) const {
  const auto is_wanted = [&](const auto& file) { return wanted_.contains(file.first); };
  if (kept.empty() || !std::ranges::all_of(kept, is_wanted)) return false;
  bool edited = false;
  for (const auto& [path, origin] : wanted_) {
    const auto was = kept.find(path);
    if (was != kept.end() && was->second.first == origin.id) continue;
    if (was == kept.end() || is_cmakes_own(path) || origin.in_lfs) return false;
    edited = true;
  }
  return !edited || std::ranges::any_of(
                        fs::recursive_directory_iterator(root()),
                        [](const fs::path& path) { return path.filename() == "CMakeCache.txt"; });
}

void Checkout::remove_others() const {
  std::vector<fs::path> others;
  for (fs::recursive_directory_iterator each(root()), end; each != end; ++each) {
    const std::string path = each->path().lexically_relative(root());
    const auto inner = wanted_.lower_bound(path + "/");
    if (is_directory(each->symlink_status())
            ? inner != wanted_.end() && is_within(inner->first, path)
            : wanted_.contains(path)) {
      continue;
    }
    others.push_back(*each);
    each.disable_recursion_pending();
  }
  for (const fs::path& path : others) remove_all(path);
}

void Checkout::write(const Words& paths) {
  std::vector<Words> by_part(parts_.size());
  for (const std::string& path : paths) {
    if (const int part = wanted_.at(path).part; part >= 0) {
      by_part[part].push_back(path.substr(parts_[part].place.size()));
    } else if (std::ranges::find(taken_, path) == taken_.end()) {
      copy(top_ / path, root() / path, fs::copy_options::copy_symlinks);
    } else {
      copy_file(top_ / path, root() / path);
    }
  }
  for (const auto& [number, part] : std::views::enumerate(parts_)) {
    for (const auto chunk : std::views::chunk(by_part[number], kPathsInOneCommand)) {
      Words command{"checkout-index", "--force", "--prefix=" + (root() / part.place).string(),
                    "--"};
      command.insert(command.end(), chunk.begin(), chunk.end());
      if (const auto done = run_git(part.repository, command, index_of(number)); !done) {
        throw JobError("cannot copy git:{:.10} of {}: {}", revision_, part.repository.string(),
                       done.error());
      }
    }
  }
  for (const std::string& path : paths) state_[path].second = size_and_time(root() / path);
}

Words Checkout::fill(const Words& always, const Words& if_lacking) {
  list({top_, {}}, revision_);
  for (const std::string& path : always) take(path);
  Words lacking;
  for (const std::string& path : if_lacking) {
    if (has(path)) continue;
    take(path);
    lacking.push_back(path);
  }

  const State kept = kept_state();
  fs::remove(entry_ / "state");
  create_directory(root());
  if (!outputs_stay_valid(kept)) remove_others();
  Words due;
  for (const auto& [path, origin] : wanted_) {
    const fs::path file = root() / path;
    const auto& now = state_[path] = {origin.id, size_and_time(file)};
    if (kept.contains(path) && kept.at(path) == now && !now.second.empty()) continue;
    remove_all(file);
    create_directories(file.parent_path());
    state_[path].second.clear();
    if (!origin.in_lfs) due.push_back(path);
  }
  write(due);
  return lacking;
}

void Checkout::begin_build() {
  write_file(list_of_headers(), "");
  if (!build_began_) build_began_ = changed_at(list_of_headers());
}

bool Checkout::changed_since_build_began(const fs::path& file) const {
  return build_began_ && changed_at(file) > *build_began_;
}

bool Checkout::took(const fs::path& relative) const {
  return std::ranges::any_of(taken_,
                             [&](const std::string& path) { return is_within(relative, path); });
}

void Checkout::fetch_named_in(const std::string& text) {
  const std::lock_guard guard(mutex_);
  Words named;
  for (const auto& [path, origin] : wanted_) {
    if (origin.in_lfs && state_[path].second.empty() && is_named_in(text, path))
      named.push_back(path);
  }
  write(named);
  if (!named.empty()) ++fetches_;
}

void Checkout::fetching_for(const std::function<std::string()>& attempt) {
  const auto fetches = [&] {
    const std::lock_guard guard(mutex_);
    return fetches_;
  };
  for (int before = -1; before != fetches();) {
    before = fetches();
    const std::string errors = attempt();
    if (errors.empty()) return;
    fetch_named_in(errors);
  }
}

void Checkout::keep() {
  const std::lock_guard guard(mutex_);
  std::string text;
  for (const auto& [path, file] : state_)
    text += path + '\0' + file.first + '\0' + file.second + '\0';
  write_file(entry_ / "state", text);
  write_file(entry_ / "revision", revision_);
  BuildCache::shared().remeasure(entry_);
}

}  // namespace harness
