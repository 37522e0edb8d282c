#include "report/render/document.hpp"

#include <algorithm>

namespace harness {

std::vector<std::size_t> Table::shown_columns() const {
  std::vector<std::size_t> shown;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (std::ranges::any_of(rows, [&](auto& row) { return !row[column].text.empty(); })) {
      shown.push_back(column);
    }
  }
  return shown;
}

Document::iterator first_heading(Document& document) {
  return std::ranges::find_if(
      document, [](const Block& block) { return std::holds_alternative<Heading>(block); });
}

}  // namespace harness
