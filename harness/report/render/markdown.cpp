// A document as GitHub's Markdown, for a pull request.
#include <fmt/format.h>

#include <cctype>

#include "base/text.hpp"
#include "report/render/document.hpp"

namespace harness {
namespace {

// An underscore inside a word is no emphasis, and stays readable. A word joiner after `@` keeps a
// name from calling anyone.
std::string escaped(const std::string& raw) {
  const std::string text = printable(raw);
  const auto inside_word = [&](std::size_t i) {
    return i > 0 && std::isalnum(static_cast<unsigned char>(text[i - 1])) != 0 &&
           std::isalnum(static_cast<unsigned char>(text[i + 1])) != 0;
  };
  std::string safe;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '<' || letter == '&') {
      safe += letter == '<' ? "&lt;" : "&amp;";
      continue;
    }
    const bool marks = std::string_view("\\`*[]|#~$").contains(letter) ||
                       (letter == '_' && !inside_word(i)) ||
                       (i == 0 && (letter == '>' || letter == '-' || letter == '+'));
    if (marks) safe += '\\';
    safe += letter;
    if (letter == '@') safe += "&#8288;";
  }
  return safe;
}

struct Markdown {
  std::string text;

  void begin_block() {
    if (!text.empty()) text += '\n';
  }

  void operator()(const Heading& heading) {
    begin_block();
    text += fmt::format("### {}\n", escaped(heading.text));
  }

  void operator()(const Line& line) {
    begin_block();
    if (!line.verbatim) {
      text += fmt::format("{}{}\n",
                          line.indent > 1   ? "  - "
                          : line.indent > 0 ? "- "
                                            : "",
                          escaped(line.text));
      return;
    }
    std::string fence = "```";
    while (line.text.contains(fence)) fence += '`';
    text += fmt::format("{0}\n{1}{2}{0}\n", fence, printable(line.text, true),
                        line.text.ends_with('\n') ? "" : "\n");
  }

  void operator()(const Table& table) {
    const std::vector<std::size_t> shown = table.shown_columns();
    begin_block();
    for (const std::size_t column : shown) {
      text += fmt::format("| {} ", escaped(table.columns[column]));
    }
    text += "|\n";
    for (const std::size_t column : shown) text += column < table.label_columns ? "|---" : "|--:";
    text += "|\n";
    for (const auto& row : table.rows) {
      for (const std::size_t column : shown) {
        text += fmt::format("| {0}{1}{0} ", row[column].tone == Tone::bad ? "**" : "",
                            escaped(row[column].text));
      }
      text += "|\n";
    }
  }
};

}  // namespace

std::string to_markdown(const Document& document) {
  Markdown markdown;
  for (const Block& block : document) std::visit(markdown, block);
  return std::move(markdown.text);
}

}  // namespace harness
