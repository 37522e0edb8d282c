#include "cli/output.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <set>

#include "base/disk.hpp"
#include "base/error.hpp"
#include "base/variables.hpp"
#include "config/config.hpp"
#include "result/files/result_file.hpp"

namespace harness::cli {
namespace {

// What the file is, if it is something that no report could be.
const char* kind_to_keep(const std::filesystem::path& path) {
  static const std::set<std::filesystem::path> kSources{
      ".c", ".cc", ".cmake", ".cpp", ".cu", ".cuh", ".cxx", ".h", ".hpp", ".ptx", ".py", ".sh"};
  if (kSources.contains(path.extension()) || path.filename() == "CMakeLists.txt" ||
      path.filename() == "Makefile") {
    return "a source file";
  }
  std::string start(4, ' ');
  std::ifstream(path).read(start.data(), std::ssize(start));
  if (start == "\177ELF") return "a plugin or a program";
  if (result_in(path)) return "a result";
  try {
    read_config(path);
    return "a config";
  } catch (const JobError&) {
    return nullptr;
  }
}

}  // namespace

void emit(const std::string& text, const std::string& path) {
  if (!path.empty()) return write_file(path, text);
  if (!write_all(STDOUT_FILENO, text)) {
    throw JobError("cannot write to stdout: {}", std::strerror(errno));
  }
}

void emit(const Document& document, const std::string& format, const std::string& path) {
  if (format == "markdown") return emit(to_markdown(document), path);
  winsize size{};
  const bool terminal = path.empty() && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
  const bool colour = terminal && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
  emit(to_terminal(document, std::max<std::size_t>(size.ws_col, 80), colour), path);
}

void protect(const Words& inputs, const std::string& output) {
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(input, output, missing)) {
      throw JobError("-o {} would overwrite one of the command's inputs; choose another file",
                     output);
    }
  }
  std::error_code missing;
  if (!std::filesystem::is_regular_file(output, missing) || is_stream(output)) return;
  if (const char* kind = kind_to_keep(std::filesystem::canonical(output))) {
    throw JobError("-o {} would overwrite {}; remove it, or choose another file", output, kind);
  }
}

}  // namespace harness::cli
