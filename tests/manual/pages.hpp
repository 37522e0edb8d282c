// The README and the manual, as the tests read them.
#pragma once

#include <algorithm>
#include <ranges>
#include <regex>
#include <set>

#include "support/program.hpp"

namespace harness::test {

inline std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// The first group of each match, line by line.
inline std::set<std::string> matches_in(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  std::set<std::string> found;
  for (const std::string& line : lines_of(text)) {
    for (std::sregex_iterator it(line.begin(), line.end(), expression), end; it != end; ++it)
      found.insert((*it)[1]);
  }
  return found;
}

// Relative to the source tree.
inline std::set<std::string> pages() {
  std::set<std::string> names{"README.md"};
  for (const auto& file : std::filesystem::directory_iterator(source_dir() / "docs")) {
    if (file.path().extension() == ".md") names.insert("docs/" + file.path().filename().string());
  }
  return names;
}

struct Fenced {
  std::string language;
  std::string text{};
};

inline std::vector<Fenced> blocks_of(const std::string& page) {
  std::vector<Fenced> blocks;
  bool inside = false;
  for (const std::string& line : lines_of(read_source(page))) {
    if (line.starts_with("```")) {
      inside = !inside;
      if (inside) blocks.push_back({line.substr(3)});
    } else if (inside) {
      blocks.back().text += line + '\n';
    }
  }
  return blocks;
}

}  // namespace harness::test
