// A git revision's files, in a folder of the cache that one side has to itself and may build in.
// The repository, its index and its working tree do not change.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/disk.hpp"
#include "target/compile/flags.hpp"

namespace harness {

// Paths that are strings are relative to the top of the repository. Functions throw JobError.
class Checkout {
 public:
  // A folder for each revision, which is a full hash. A folder that has that revision already is
  // taken first. Folders are shared only among jobs with the same `purpose`.
  static std::vector<std::shared_ptr<Checkout>> claim(const std::filesystem::path& top,
                                                      const Words& revisions,
                                                      const std::string& purpose);

  Checkout(std::filesystem::path top, std::string revision, const std::filesystem::path& entry,
           Descriptor claim);

  std::filesystem::path root() const { return entry_ / "files"; }

  // GCC adds to it the headers of each compile that keeps no list of its own.
  std::filesystem::path list_of_headers() const { return entry_ / "headers.d"; }

  // Empties that list, just before the project's build.
  void begin_build();

  // Whether the project's build has begun, and the file has changed since.
  bool changed_since_build_began(const std::filesystem::path& file) const;

  // Writes the files that differ from those in the folder, with the submodules that are checked
  // out. `always` come from the working tree, and so do those of `if_lacking` that the revision
  // lacks, which are returned. Files in Git LFS are left out.
  Words fill(const Words& always, const Words& if_lacking);

  // Whether `fill` took the file, or a folder that holds it, from the working tree.
  bool took(const std::filesystem::path& relative) const;

  // Writes the files in Git LFS whose names occur in `text`. From any thread.
  void fetch_named_in(const std::string& text);

  // Repeats `attempt`, which returns its errors, while they name a file that had not been fetched.
  void fetching_for(const std::function<std::string()>& attempt);

  // Lets later jobs build on the folder's contents. Until then they would start afresh, since a
  // build that was killed may have left half a file.
  void keep();

 private:
  struct Origin {
    std::string id;  // changes with the contents
    int part = -1;   // its repository among `parts_`, or the working tree
    bool in_lfs = false;
  };
  struct Part {
    std::filesystem::path repository;
    std::string place;  // empty, or a folder and a slash
  };
  // An id, and the size and time of the file that was written for it.
  using State = std::map<std::string, std::pair<std::string, std::string>>;

  void list(const Part& part, const std::string& revision);
  void take(const std::string& path);
  bool has(const std::string& path) const;
  State kept_state() const;
  bool outputs_stay_valid(const State& kept) const;
  void remove_others() const;
  void write(const Words& paths);
  std::filesystem::path index_of(std::size_t part) const;

  std::filesystem::path top_;
  std::string revision_;
  std::filesystem::path entry_;
  Descriptor claim_;
  std::vector<Part> parts_;
  std::map<std::string, Origin> wanted_;
  Words taken_;
  std::optional<std::pair<time_t, long>> build_began_;

  std::mutex mutex_;  // over what follows, once it is filled
  State state_;
  int fetches_ = 0;
};

}  // namespace harness
