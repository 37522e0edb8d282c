// harness new
#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <cctype>

#include "base/disk.hpp"
#include "base/error.hpp"
#include "base/process/install.hpp"
#include "cli/output.hpp"

namespace harness::cli {

namespace fs = std::filesystem;

int new_project(const std::string& name) {
  const fs::path folder = name.ends_with('/') ? fs::path(name).parent_path() : fs::path(name);
  const std::string plugin = folder.filename();
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  if (plugin.empty() || std::isalpha(static_cast<unsigned char>(plugin[0])) == 0 ||
      !std::ranges::all_of(plugin, allowed)) {
    throw JobError(
        "'{}' cannot name a plugin: begin with a letter, and use letters, digits, _ and -", plugin);
  }
  for (const char* reserved :
       {"all", "clean", "help", "install", "preinstall", "edit_cache", "rebuild_cache"}) {
    if (plugin == reserved) {
      throw JobError("CMake keeps the name '{}' for itself; choose another", plugin);
    }
  }
  if (exists(folder) && !(is_directory(folder) && is_empty(folder))) {
    throw JobError("{} already exists; choose another name", folder.string());
  }
  create_directories(folder);
  for (const fs::directory_entry& entry : fs::directory_iterator(shared_files() / "template")) {
    std::string text = read_file(entry.path(), SIZE_MAX, "template");
    boost::replace_all(text, "PLUGIN_NAME", plugin);
    boost::replace_all(text, "HARNESS_ROOT", install_root().string());
    write_file(
        folder / boost::replace_all_copy(entry.path().filename().string(), "PLUGIN_NAME", plugin),
        text);
  }
  emit(fmt::format("Wrote {0}/. To run it:\n  cd {0}\n  harness {1}.json\n", folder.string(),
                   plugin));
  return 0;
}

}  // namespace harness::cli
