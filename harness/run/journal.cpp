#include "run/journal.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "base/error.hpp"
#include "result/conditions.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

JobError cannot_write(const fs::path& path) {
  return JobError("cannot write {}: {}", path.string(), std::strerror(errno));
}

std::string journal_text(const fs::path& path) {
  std::string text = read_file(journal_path(path), SIZE_MAX, "journal");
  text.resize(text.rfind('\n') + 1);  // a kill may have cut the last line off
  return text;
}

// Copies a journal to a name that is free, under which it can still be read and resumed.
fs::path set_aside(const fs::path& path, const std::string& text) {
  for (int copy = 1;; ++copy) {
    fs::path aside = path;
    aside.replace_extension(fmt::format("unfinished-{}{}", copy, path.extension().string()));
    if (exists(aside)) continue;
    aside = journal_path(aside);
    const Descriptor file(open(aside.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                               mode_like(journal_path(path))));
    if (!file && errno == EEXIST) continue;
    if (!file || !write_all(file.get(), text) || fsync(file.get()) != 0) throw cannot_write(aside);
    return aside;
  }
}

JobError cannot_resume(const std::string& name, const std::string& what) {
  return JobError("cannot resume {}: {} has changed since. Run without --resume to start afresh",
                  name, what);
}

}  // namespace

bool Journal::claim() {
  const fs::path journal = journal_path(path_);
  Descriptor file(
      open(journal.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, mode_like(path_)));
  if (!file) throw cannot_write(path_);
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
  struct stat status{};
  fstat(file.get(), &status);
  if (status.st_nlink == 0) return claim();  // the job that held it has just removed it
  lines_file_ = std::move(file);
  return true;
}

Journal Journal::at(const fs::path& path) {
  Journal claimed(path);
  std::error_code ignored;
  errno = EISDIR;
  if (is_directory(path, ignored) || (exists(path, ignored) && access(path.c_str(), W_OK) != 0)) {
    throw cannot_write(path);
  }
  if (is_stream(path)) return claimed;
  require_place_for_result(path);
  if (!claimed.claim()) {
    throw JobError("another run is writing {}; wait for it, or choose another file with -o",
                   path.string());
  }
  return claimed;
}

Journal Journal::named(const fs::path& folder, const std::string& stem, bool resume) {
  std::error_code error;
  create_directories(folder, error);
  if (error) {
    throw JobError("cannot create {}: {}; choose a file with -o", folder.string(), error.message());
  }

  const std::string pattern = stem + "-+([0-9])-+([0-9_]).json";  // matches the names made below
  std::set<fs::path, std::greater<>> latest_first;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    fs::path path = entry.path();
    if (path.extension() == ".partial") path.replace_extension();
    if (resume && fnmatch(pattern.c_str(), path.filename().c_str(), FNM_EXTMATCH) == 0) {
      latest_first.insert(path);
    }
  }
  if (!latest_first.empty()) {
    Journal claimed(*latest_first.begin());
    if (claimed.claim() && !claimed.earlier().value_or(Result{}).complete) return claimed;
  }
  const std::string dated =
      fmt::format("{}-{:%Y%m%d-%H%M%S}", stem, fmt::gmtime(std::time(nullptr)));
  for (int copy = 1;; ++copy) {
    Journal claimed(folder /
                    (copy == 1 ? dated + ".json" : fmt::format("{}_{}.json", dated, copy)));
    if (claimed.claim() && !exists(claimed.path_) && is_empty(journal_path(claimed.path_)))
      return claimed;
  }
}

Journal::~Journal() {
  struct stat status{};
  if (lines_file_ && fstat(lines_file_.get(), &status) == 0 && status.st_size == 0) {
    unlink(journal_path(path_).c_str());
  }
}

std::optional<Result> Journal::earlier() const {
  if (!lines_file_) return std::nullopt;
  if (const std::string text = journal_text(path_); !text.empty()) {
    return parse_journal(text, journal_path(path_));
  }
  return exists(path_) && !is_empty(path_) ? std::optional(read_result(path_)) : std::nullopt;
}

fs::path Journal::begin(bool resumed) {
  resumed_ = resumed;
  if (!lines_file_) return {};
  const fs::path journal = journal_path(path_);
  fs::path aside;
  if (!resumed && !is_empty(journal)) {
    // A journal that cannot be read may hold runs too.
    const std::optional<Result> held = result_in(journal);
    if (!held || !held->cases.empty()) {
      aside = set_aside(path_, read_file(journal, SIZE_MAX, "journal"));
    }
  }
  if (ftruncate(lines_file_.get(), resumed ? std::ssize(journal_text(path_)) : 0) != 0) {
    throw cannot_write(journal);
  }
  return aside;
}

void Journal::record_head(const Result& head) { append(journal_head(head)); }

void Journal::record(const Case& result) { append(lines_.next(result)); }

void Journal::append(const std::string& line) {
  if (lines_file_ && !write_all(lines_file_.get(), line)) throw cannot_write(journal_path(path_));
}

void Journal::finish(const Result& result) {
  if (const std::optional<Result> held =
          result.complete || !lines_file_ ? std::nullopt : result_in(path_);
      held && !held->cases.empty() &&
      (held->complete || !resumed_ || held->started != result.started)) {
    path_ = journal_path(path_);
    lines_file_ = Descriptor();
    return;
  }
  const std::string text = result_json(result);
  if (text.size() > kResultLimitBytes) {
    throw JobError(
        "the result is over the limit of 1 GiB; split the job with --shard. Its runs are in {}",
        journal_path(path_).string());
  }
  write_file(path_, text);
  if (lines_file_) unlink(journal_path(path_).c_str());
  lines_file_ = Descriptor();
}

void require_same_job(const Result& earlier, const Result& now, const std::string& name) {
  const auto refuse = [&](const std::string& what) { return cannot_resume(name, what); };
  for (const PluginBuild& plugin : now.environment.plugins) {
    for (const PluginBuild& before : earlier.environment.plugins) {
      if (before.name == plugin.name && before.hash != plugin.hash) {
        throw refuse("the plugin " + plugin.name);
      }
    }
  }
  if (earlier.job != now.job || earlier.shard != now.shard) {
    throw refuse("the config or the command line");
  }
  const auto& [was, is] = std::tie(earlier.environment, now.environment);
  const auto same = [](const Device& a, const Device& b) {
    return a.name == b.name && a.uuid == b.uuid;
  };
  if (!std::equal(was.devices.begin(), was.devices.end(), is.devices.begin(), is.devices.end(),
                  same)) {
    throw refuse("the device");
  }
  if (was.driver != is.driver) throw refuse("the device's driver");
  if (const auto what = changed_variable(was.variables, is.variables)) throw refuse(*what);
}

void require_same_libraries(const Result& earlier, const std::string& plugin,
                            const std::vector<Library>& libraries, const std::string& name) {
  for (const PluginBuild& before : earlier.environment.plugins) {
    if (before.name != plugin) continue;
    if (const auto what = changed_library(before.libraries, libraries)) {
      throw cannot_resume(name, *what);
    }
  }
}

}  // namespace harness
