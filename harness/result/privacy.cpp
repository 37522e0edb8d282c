#include "result/privacy.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <boost/algorithm/string/replace.hpp>

#include <cctype>
#include <filesystem>

#include "base/variables.hpp"

namespace harness {
namespace {

// Replaces `path` where it ends at the end of a name.
std::string with_replaced(const std::string& text, const std::string& path,
                          std::string_view stand_in) {
  std::string clean;
  std::size_t from = 0;
  for (std::size_t at = 0; path.size() > 1 && (at = text.find(path, at)) != std::string::npos;
       at += path.size()) {
    const char next = text[at + path.size()];
    if (std::isalnum(static_cast<unsigned char>(next)) != 0 || next == '_') continue;
    clean.append(text, from, at - from) += stand_in;
    from = at + path.size();
  }
  return clean.append(text, from);
}

}  // namespace

std::string anonymous(const std::string& text, std::string_view home, std::string_view user) {
  if (!text.contains('/')) return text;
  std::string longer = variable("HOME");
  while (longer.ends_with('/')) longer.pop_back();
  std::error_code missing;
  std::string shorter = std::filesystem::canonical(longer, missing);
  if (shorter.size() > longer.size()) std::swap(shorter, longer);  // one may hold the other
  return with_replaced(with_replaced(with_replaced(text, longer, home), shorter, home),
                       "/" + variable("USER"), fmt::format("/{}", user));
}

bool has_stand_in(const std::string& text) { return text.contains('~') || text.contains("/$USER"); }

bool may_stand_for(const std::string& hidden, const std::string& text) {
  std::string pattern;
  for (const char letter : hidden) {
    if (std::string_view("\\*?[(").contains(letter)) pattern += '\\';
    pattern += letter;
  }
  boost::replace_all(pattern, "~", "/*");
  boost::replace_all(pattern, "/$USER", "/+([!/])");
  return fnmatch(pattern.c_str(), text.c_str(), FNM_EXTMATCH) == 0;
}

void respell(CaseId& id, const std::function<std::string(const std::string&)>& spelling) {
  for (auto& param : id.params) {
    if (auto* text = std::get_if<std::string>(&param.second)) *text = spelling(*text);
  }
  for (auto& entry : id.env) entry.second = spelling(entry.second);
}

std::string stored_key_of(CaseId id, int device) {
  respell(id, [](const std::string& text) { return anonymous(text); });
  return key_of(id, device);
}

}  // namespace harness
