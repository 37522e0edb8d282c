// An HTML page that needs nothing outside itself, and whose tables can be sorted and filtered.
#pragma once

#include "report/render/markup.hpp"

namespace harness {

class Page {
 public:
  explicit Page(const std::string& title);
  std::string text() const;

  pugi::xml_node body;

 private:
  pugi::xml_document document_;
};

}  // namespace harness
