// A document as plain text that fits a terminal.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "base/text.hpp"
#include "report/render/document.hpp"

namespace harness {
namespace {

constexpr std::size_t kGap = 2;

std::size_t width_of(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

// How a table is fitted to a width.
struct Layout {
  std::vector<std::size_t> widths;
  std::vector<std::size_t> shown;
  std::size_t lifted = 0;  // first labels that become a line above the rows that share them
  std::vector<std::string> left_out;
};

// Optional figures give way first, so that a row keeps its labels where it can.
Layout layout_of(const Table& table, std::size_t width) {
  Layout layout{std::vector<std::size_t>(table.columns.size()), table.shown_columns(), 0, {}};
  const auto rank_of = [&](std::size_t column) {
    const auto& names = table.optional_columns;
    return column < table.label_columns ? names.end()
                                        : std::ranges::find(names, table.columns[column]);
  };
  std::vector<std::size_t> optional;
  std::size_t total = 0;
  for (const std::size_t column : layout.shown) {
    std::size_t& widest = layout.widths[column];
    widest = width_of(printable(table.columns[column]));
    for (const auto& row : table.rows)
      widest = std::max(widest, width_of(printable(row[column].text)));
    if (rank_of(column) == table.optional_columns.end()) {
      total += kGap + widest;
    } else {
      optional.push_back(column);
    }
  }
  for (; total > width && layout.lifted < table.label_columns; ++layout.lifted) {
    if (layout.lifted == 0) total += kGap;
    if (std::erase(layout.shown, layout.lifted) > 0) total -= kGap + layout.widths[layout.lifted];
  }
  std::ranges::stable_sort(optional, {}, rank_of);
  for (const std::size_t column : optional) {
    if (total + kGap + layout.widths[column] <= width) {
      total += kGap + layout.widths[column];
    } else {
      std::erase(layout.shown, column);
      layout.left_out.push_back(table.columns[column]);
    }
  }
  return layout;
}

class Terminal {
 public:
  Terminal(std::size_t width, bool colour) : width_(width), colour_(colour) {}

  std::string text;

  void operator()(const Heading& heading) {
    if (!text.empty()) text += '\n';
    wrap(heading.text, 0, 2, heading.tone == Tone::plain ? "1" : style_of(heading.tone));
  }

  void operator()(const Line& line) {
    const auto indent = kGap * static_cast<std::size_t>(line.indent);
    std::istringstream pieces(line.text);
    for (std::string piece; std::getline(pieces, piece);) {
      if (line.verbatim) {
        text += std::string(indent, ' ') + printable(piece) + '\n';
      } else {
        wrap(piece, indent, indent + (indent > 0 ? 2 : 0), nullptr);
      }
    }
  }

  void operator()(const Table& table) {
    if (text.size() == table_end_ && !text.empty()) text += '\n';
    const auto [widths, shown, lifted, left_out] = layout_of(table, width_);
    const auto put = [&](const std::vector<Cell>& row, const char* style) {
      std::string line = lifted > 0 ? "  " : "";
      for (const std::size_t column : shown) {
        const std::string cell = printable(row[column].text);
        const std::string padding(widths[column] - width_of(cell), ' ');
        const std::string shaded =
            styled(cell, style != nullptr ? style : style_of(row[column].tone));
        line.append(kGap, ' ') +=
            column < table.label_columns ? shaded + padding : padding + shaded;
      }
      line.erase(line.find_last_not_of(' ') + 1);
      if (!line.empty()) text += line + '\n';
    };
    // A table with one label names it once, in its head.
    const bool lone = lifted == 1 && table.label_columns == 1;
    if (lone) wrap(table.columns[0], kGap, kGap, "2");
    put({table.columns.begin(), table.columns.end()}, "2");
    std::string above;
    for (const auto& row : table.rows) {
      const std::string labels = lone ? row[0].text : labels_of(table, row, lifted);
      if (lone || labels != std::exchange(above, labels)) wrap(labels, kGap, 2 * kGap, nullptr);
      put(row, nullptr);
    }
    if (!left_out.empty()) {
      wrap(fmt::format("no room for: {}. `harness report --format markdown` has every column",
                       fmt::join(left_out, ", ")),
           kGap, 2 * kGap, "2");
    }
    table_end_ = text.size();
  }

 private:
  static const char* style_of(Tone tone) {
    return tone == Tone::good       ? "32"
           : tone == Tone::bad      ? "1;31"
           : tone == Tone::doubtful ? "33"
                                    : nullptr;
  }

  static std::string labels_of(const Table& table, const std::vector<Cell>& row,
                               std::size_t count) {
    std::string labels;
    for (std::size_t column = 0; column < count; ++column) {
      if (!row[column].text.empty()) {
        labels += fmt::format("{}={} ", table.columns[column], row[column].text);
      }
    }
    return labels;
  }

  std::string styled(const std::string& piece, const char* style) const {
    return colour_ && style != nullptr && !piece.empty()
               ? fmt::format("\x1b[{}m{}\x1b[0m", style, piece)
               : piece;
  }

  void wrap(const std::string& raw, std::size_t indent, std::size_t later_indent,
            const char* style) {
    std::istringstream words(printable(raw));
    std::string line;
    const auto flush = [&] {
      text += std::string(indent, ' ') + styled(line, style) + '\n';
      line.clear();
      indent = later_indent;
    };
    for (std::string word; words >> word;) {
      if (!line.empty() && indent + width_of(line) + 1 + width_of(word) > width_) flush();
      line += line.empty() ? word : " " + word;
    }
    flush();
  }

  std::size_t width_;
  bool colour_;
  std::size_t table_end_ = 0;
};

}  // namespace

std::string to_terminal(const Document& document, std::size_t width, bool colour) {
  Terminal terminal(width, colour);
  for (const Block& block : document) std::visit(terminal, block);
  return std::move(terminal.text);
}

}  // namespace harness
