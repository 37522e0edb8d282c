#include "report/render/markup.hpp"

#include <fmt/format.h>

#include <array>

#include "base/text.hpp"

namespace harness {
namespace {

struct Html {
  pugi::xml_node parent;

  void operator()(const Heading& heading) const {
    add(parent, "h2", heading.text, {{"class", class_of(heading.tone)}});
  }

  void operator()(const Line& line) const {
    add(parent, line.verbatim ? "pre" : "p", line.text,
        {{"class", fmt::format("in{}", line.indent)}});
  }

  void operator()(const Table& table) const {
    const std::vector<std::size_t> shown = table.shown_columns();
    const pugi::xml_node node = add(add(parent, "div", {}, {{"class", "scroll"}}), "table");
    const auto put = [&](const std::vector<Cell>& cells, const char* tag) {
      const pugi::xml_node row = add(node, "tr");
      for (const std::size_t column : shown) {
        add(row, tag, cells[column].text,
            {{"class",
              class_of(cells[column].tone) + (column < table.label_columns ? "" : " figure")}});
      }
    };
    put({table.columns.begin(), table.columns.end()}, "th");
    for (const auto& row : table.rows) put(row, "td");
  }
};

}  // namespace

pugi::xml_node add(pugi::xml_node parent, const char* tag, const std::string& text,
                   Attributes attributes) {
  pugi::xml_node node = parent.append_child(tag);
  for (const auto& [name, value] : attributes) {
    const auto* real = std::get_if<double>(&value);
    node.append_attribute(name) =
        (real != nullptr ? fmt::format("{:.1f}", *real) : printable(to_text(value))).c_str();
  }
  if (!text.empty()) node.text() = printable(text, true).c_str();
  return node;
}

std::string class_of(Tone tone) {
  constexpr std::array kClasses{"plain", "good", "bad", "doubtful"};
  return kClasses[static_cast<std::size_t>(tone)];
}

void add_document(pugi::xml_node parent, const Document& document) {
  for (const Block& block : document) std::visit(Html{parent}, block);
}

}  // namespace harness
