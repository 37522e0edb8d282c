// Picks the frame of a sanitizer's backtrace that the plugin's author would want to look at.
#pragma once

#include <pugixml.hpp>

#include <vector>

#include "result/case.hpp"

namespace harness {

// The names of a frame's elements, which differ between sanitizers.
struct FrameTags {
  const char* function;
  const char* file;
  const char* offset;
};

// Sets the function, file, line and offset from the innermost frame that is not a library's.
void locate(Finding& finding, const std::vector<pugi::xml_node>& frames, const FrameTags& tags);

std::string file_name(std::string_view path);

}  // namespace harness
