// Builds HTML and SVG as a tree, so that text from plugins and configs can only ever be text.
#pragma once

#include <pugixml.hpp>

#include <initializer_list>
#include <string>

#include "base/value.hpp"
#include "report/render/document.hpp"

namespace harness {

using Attributes = std::initializer_list<std::pair<const char*, Value>>;

pugi::xml_node add(pugi::xml_node parent, const char* tag, const std::string& text = {},
                   Attributes attributes = {});

// A class in the page's style sheet.
std::string class_of(Tone tone);

void add_document(pugi::xml_node parent, const Document& document);

}  // namespace harness
