// Locks a job's result file, and keeps each finished run in a journal beside it.
#pragma once

#include <filesystem>
#include <optional>

#include "base/disk.hpp"
#include "result/files/result_file.hpp"

namespace harness {

// Every function throws JobError when it cannot write.
class Journal {
 public:
  // Fails at once if the file cannot be written, is something other than a result, or if another
  // run has it.
  static Journal at(const std::filesystem::path& path);

  // A file in `folder` whose name begins with `stem`: a new one, or with `resume` the latest that
  // was left unfinished, if there is one.
  static Journal named(const std::filesystem::path& folder, const std::string& stem, bool resume);

  Journal(Journal&&) = default;
  ~Journal();

  // The file; or the journal, once `finish` has left the result there.
  const std::filesystem::path& path() const { return path_; }

  // What an earlier job left here, in its journal or its file.
  std::optional<Result> earlier() const;

  // Starts the journal. With `resumed`, what it holds stays. Otherwise any runs in it move to
  // another file, whose path is returned.
  std::filesystem::path begin(bool resumed);
  void record_head(const Result& head);
  void record(const Case& result);

  // Writes the file, and only then removes the journal. An incomplete result never replaces another
  // job's, and stays in the journal instead.
  void finish(const Result& result);

 private:
  explicit Journal(std::filesystem::path path) : path_(std::move(path)) {}
  bool claim();  // opens and locks the journal; false if another job has it
  void append(const std::string& line);

  std::filesystem::path path_;
  Descriptor lines_file_;  // locked; none for a pipe or a device
  JournalLines lines_;
  bool resumed_ = false;
};

// Throws JobError unless `now` asks for what `earlier` did, of the same plugins and devices, under
// the same variables.
void require_same_job(const Result& earlier, const Result& now, const std::string& name);

// Throws JobError if a plugin now loads another build of a library than it did for `earlier`.
void require_same_libraries(const Result& earlier, const std::string& plugin,
                            const std::vector<Library>& libraries, const std::string& name);

}  // namespace harness
