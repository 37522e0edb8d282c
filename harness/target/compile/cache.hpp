// The folder that keeps builds and checked-out revisions between runs. Runs may share it at once.
#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/disk.hpp"

namespace harness {

// Each entry is a folder. One that is added appears whole and never changes, and one that is
// claimed has one user at a time. One that some process holds or claims is never removed. Any
// thread may call this.
class BuildCache {
 public:
  BuildCache(std::filesystem::path folder, double limit_bytes);

  // The user's, whose entries stay held until the process ends.
  static BuildCache& shared();

  // The entries whose names began with `prefix` when this process first looked, or since it added
  // them.
  std::vector<std::filesystem::path> entries(const std::string& prefix);

  // Marks an entry as used just now. Returns false if it has gone.
  bool hold(const std::filesystem::path& entry);

  // Has `fill` write a new entry, holds it, and then removes the least recently used others until
  // the cache is within its limit. If another run has added that name first, its entry stands.
  std::filesystem::path add(const std::string& name,
                            const std::function<void(const std::filesystem::path&)>& fill);

  const std::filesystem::path& folder() const { return folder_; }

  // Makes the entry if there is none, and keeps others from it until the result is closed. The
  // result is empty if another has it.
  Descriptor claim(const std::filesystem::path& entry) const;

  // Measures a claimed entry that has changed, and brings the cache within its limit.
  void remeasure(const std::filesystem::path& entry);

 private:
  std::filesystem::path draft_name() const;
  void trim() const;

  std::filesystem::path folder_;
  double limit_bytes_;
  Descriptor holds_;
  std::mutex mutex_;
  std::set<std::string> names_;
};

}  // namespace harness
