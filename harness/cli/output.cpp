#include "cli/output.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "base/disk.hpp"
#include "base/error.hpp"
#include "base/variables.hpp"
#include "compare/diff.hpp"
#include "result/files/result_file.hpp"

namespace harness::cli {
namespace {

constexpr std::size_t kWidthOfAPipe = 100;
constexpr std::size_t kLeastWidth = 80;

// Whether the line counts results, or cases by status or verdict, as "3 ok, 1 crashed" does. Every
// report in text or Markdown has such a line.
bool is_line_of_counts(std::string line) {
  std::erase(line, '\\');
  if (line.starts_with("### ")) line.erase(0, 4);
  if (line == "No cases") return true;
  const std::size_t space = line.find_first_not_of("0123456789");
  if (space == 0 || space == std::string::npos || line[space] != ' ') return false;
  const std::string word = line.substr(space + 1, line.find_first_of(",;") - space - 1);
  return from_name<Status>(word) || from_name<Verdict>(word) ||
         (word.starts_with("result") && word.contains(" of ") && word.contains(" case"));
}

// Whether `report`, `diff` or `history` wrote the file. An export for Google Benchmark can be read
// as a result, so it counts only where another is to take its place.
bool is_report(const std::filesystem::path& path, std::string_view format) {
  std::string head(512, '\0');
  std::ifstream(path).read(head.data(), std::ssize(head));
  for (const auto& [start, mark] : {std::pair{"<!DOCTYPE html>", "<title>harness "},
                                    {"<?xml", "<testsuite name=\"harness"},
                                    {"plugin,", ",mode,cache,"},
                                    {"{\n  \"exit_status\": ", "\n  \"notes\": ["},
                                    {"{\n  \"results\": [", "\n      \"started\": "}}) {
    if (head.starts_with(start) && head.contains(mark)) return true;
  }
  if (head.starts_with('{'))
    return format == "gbench" && head.contains(R"("executable": "harness",)");
  std::ifstream file(path);
  bool quoted = false;  // a manual may show a report between fences
  for (std::string line; std::getline(file, line) && !line.contains('\0');) {
    quoted = quoted != line.starts_with("```");
    if (!quoted && is_line_of_counts(line)) return true;
  }
  return false;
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
  const std::size_t width =
      size.ws_col == 0 ? kWidthOfAPipe : std::max<std::size_t>(size.ws_col, kLeastWidth);
  emit(to_terminal(document, width, colour), path);
}

void protect(const Words& inputs, const std::string& output, std::string_view format) {
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(input, output, missing)) {
      throw JobError("-o {} would overwrite one of the command's inputs; choose another file",
                     output);
    }
  }
  require_no_journal_name(output);
  std::error_code missing;
  if (!std::filesystem::is_regular_file(output, missing) || is_stream(output) ||
      std::filesystem::is_empty(output, missing) || is_report(output, format)) {
    return;
  }
  throw JobError("-o {} would overwrite {}; remove it, or choose another file", output,
                 result_in(output) ? "a result" : "a file that is not an earlier report");
}

}  // namespace harness::cli
