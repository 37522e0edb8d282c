#include "cuda/sanitizer/frames.hpp"

#include <algorithm>

#include "result/kernel_name.hpp"

namespace harness {
namespace {

bool is_library(std::string_view function) {
  constexpr std::array kPrefixes{
      "__",       "std::",     "harness::", "cuda",     "cuMem",
      "cuLaunch", "libcudart", "cub::",     "thrust::", "cooperative_groups::",
      "atomic"};
  if (function.starts_with("void ")) function.remove_prefix(5);
  return function.empty() || std::ranges::any_of(kPrefixes, [&](const char* prefix) {
           return function.starts_with(prefix);
         });
}

}  // namespace

std::string file_name(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

void locate(Finding& finding, const std::vector<pugi::xml_node>& frames, const FrameTags& tags) {
  if (frames.empty()) return;
  const auto own = std::ranges::find_if(frames, [&](const pugi::xml_node& frame) {
    return !is_library(frame.child_value(tags.function));
  });
  const pugi::xml_node frame = own == frames.end() ? frames[0] : *own;
  finding.function = stable_name(frame.child_value(tags.function));
  finding.file = file_name(frame.child_value(tags.file));
  finding.line = frame.child("line").text().as_int();
  if (finding.file.empty()) finding.offset = frame.child_value(tags.offset);
}

}  // namespace harness
