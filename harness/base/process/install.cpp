#include "base/process/install.hpp"

#include "base/error.hpp"

namespace harness {

namespace fs = std::filesystem;

fs::path install_root() {
  static const fs::path root = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  return root;
}

fs::path shipped(const fs::path& relative) {
  fs::path path = install_root() / relative;
  if (!exists(path)) {
    throw JobError("{} is missing; copy or link the whole installed tree, not the program alone",
                   path.string());
  }
  return path;
}

fs::path helper_path(const std::string& name) {
  return shipped(fs::path(HARNESS_LIBEXEC_DIR) / name);
}

fs::path installed_plugins() { return install_root() / HARNESS_PLUGIN_DIR; }

fs::path shared_files() { return install_root() / HARNESS_SHARE_DIR; }

}  // namespace harness
