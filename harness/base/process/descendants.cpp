#include "base/process/descendants.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace harness {
namespace {

// 0 for text that begins with no number.
pid_t pid_in(const char* text) { return static_cast<pid_t>(std::strtol(text, nullptr, 10)); }

}  // namespace

std::string file_of_process(pid_t pid, const char* name) {
  std::ostringstream text;
  text << std::ifstream(fmt::format("/proc/{}/{}", pid, name)).rdbuf();
  return text.str();
}

bool Descendants::descends(pid_t pid) {
  const auto [place, added] = known_.try_emplace(pid, false);
  if (!added) return place->second;
  const std::string status = file_of_process(pid, "status");
  const std::size_t at = status.find("\nPPid:");
  const pid_t parent = at == std::string::npos ? 0 : pid_in(&status[at + 6]);
  return place->second = parent == root_ || (parent > 1 && descends(parent));
}

std::vector<pid_t> Descendants::list() {
  std::vector<pid_t> found;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const pid_t pid = pid_in(entry.path().filename().c_str());
    if (pid > 0 && descends(pid)) found.push_back(pid);
  }
  return found;
}

}  // namespace harness
