// A report as headings, lines and tables, written once and shown as text, Markdown or HTML.
// All strings are raw: each renderer makes them safe for its own format.
#pragma once

#include <string>
#include <variant>
#include <vector>

namespace harness {

enum class Tone { plain, good, bad, doubtful };

struct Heading {
  std::string text;
  Tone tone = Tone::plain;
};

struct Line {
  std::string text;
  int indent = 0;
  bool verbatim = false;  // a command or a program's output, which must not be wrapped
};

struct Cell {
  Cell(std::string cell_text, Tone cell_tone = Tone::plain)
      : text(std::move(cell_text)), tone(cell_tone) {}
  std::string text;
  Tone tone;
};

// The first `label_columns` say what a row is about. The rest are figures; one that is empty in
// every row is not shown.
struct Table {
  std::vector<std::string> columns{};
  std::size_t label_columns = 0;
  std::vector<std::vector<Cell>> rows{};
  // Figures that a narrow terminal may leave out, the most useful first.
  std::vector<std::string> optional_columns{};

  std::vector<std::size_t> shown_columns() const;
};

using Block = std::variant<Heading, Line, Table>;
using Document = std::vector<Block>;

// What comes before it must be read first.
Document::iterator first_heading(Document& document);

std::string to_terminal(const Document& document, std::size_t width, bool colour);
std::string to_markdown(const Document& document);

}  // namespace harness
