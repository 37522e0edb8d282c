#include "result/kernel_name.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

namespace harness {
namespace {

bool is_word(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

// CUB_200302_900_NS, CUB_300001_SM_900, THRUST_200802_SM_900_NS, _V_300200_SM_900, __4
bool is_stamp(std::string_view word) {
  if (word.starts_with("_INTERNAL_")) return true;  // which has a hash of the source's path
  for (const std::string_view prefix : {"CUB_", "THRUST_", "_V_", "__"}) {
    if (word.size() > prefix.size() && word.starts_with(prefix) &&
        std::isdigit(static_cast<unsigned char>(word[prefix.size()])) != 0) {
      return true;
    }
  }
  return false;
}

std::string bare_name(std::string_view name) {
  std::string outside;  // of any brackets
  int depth = 0;
  for (const char letter : name) {
    if (letter == '<' || letter == '(') ++depth;
    if (depth == 0) outside += letter;
    if ((letter == '>' || letter == ')') && depth > 0) --depth;
  }
  if (outside.ends_with(" const")) outside.resize(outside.size() - 6);
  const std::string last = outside.substr(outside.find_last_of(": ") + 1);
  if (last == "operator") return "a lambda";
  return last.empty() ? std::string(name) : last;
}

// Words that say nothing of what a kernel computes.
bool is_filler(const std::string& word) {
  static const std::set<std::string> fillers{"anonymous", "namespace", "lambda", "operator",
                                             "const"};
  return fillers.contains(word);
}

// PyTorch runs most operations through a few templates. The operation is the first of their
// arguments' words that is not about running it.
std::string torch_operation(std::string_view arguments) {
  static const std::set<std::string> plumbing{"at",
                                              "native",
                                              "c10",
                                              "std",
                                              "void",
                                              "float",
                                              "double",
                                              "int",
                                              "long",
                                              "short",
                                              "char",
                                              "signed",
                                              "unsigned",
                                              "bool",
                                              "true",
                                              "false",
                                              "Half",
                                              "BFloat16",
                                              "complex",
                                              "gpu_kernel_impl",
                                              "gpu_kernel_impl_nocast",
                                              "gpu_index_kernel",
                                              "AUnaryFunctor",
                                              "BUnaryFunctor",
                                              "BinaryFunctor",
                                              "binary_internal",
                                              "ReduceOp",
                                              "func_wrapper_t"};
  for (const std::string& word : words_in(arguments)) {
    if (std::isdigit(static_cast<unsigned char>(word[0])) == 0 && !is_filler(word) &&
        !plumbing.contains(word))
      return word;
  }
  return {};
}

// Each name is labelled with the words that the fewest of the others have as often. Where that is
// not enough, it gets a number.
void label_namesakes(const std::string& bare, const std::set<std::string>& group,
                     std::map<std::string, std::string>& labels) {
  constexpr std::size_t kMostWords = 3;
  std::map<std::pair<std::string, int>, std::size_t> holders;  // of a word's nth use
  for (const std::string& name : group) {
    std::map<std::string, int> uses;
    for (const std::string& word : words_in(name)) ++holders[{word, uses[word]++}];
  }
  std::map<std::string, int> taken;
  for (const std::string& name : group) {
    std::map<std::string, int> uses;
    std::multimap<std::size_t, std::string> rarest;
    for (const std::string& word : words_in(name)) {
      const std::size_t count = holders[{word, uses[word]++}];
      if (count < group.size() && !is_filler(word)) rarest.emplace(count, word);
    }
    std::vector<std::string> telling;
    for (const auto& [count, word] : rarest) {
      if (telling.size() < kMostWords && !std::ranges::contains(telling, word))
        telling.push_back(word);
    }
    const std::string words = fmt::to_string(fmt::join(telling, " "));
    const std::string label = telling.empty() ? bare
                              : bare.ends_with('>')
                                  ? fmt::format("{} {}>", bare.substr(0, bare.size() - 1), words)
                                  : fmt::format("{}<{}>", bare, words);
    labels[name] = ++taken[label] == 1 ? label : fmt::format("{} #{}", label, taken[label]);
  }
}

}  // namespace

std::string stable_name(std::string_view name) {
  std::string stable;
  while (!name.empty()) {
    const auto length = std::max<std::size_t>(
        std::find_if_not(name.begin(), name.end(), is_word) - name.begin(), 1);
    if (name.substr(length, 2) == "::" && is_stamp(name.substr(0, length))) {
      name.remove_prefix(length + 2);
    } else {
      stable += name.substr(0, length);
      name.remove_prefix(length);
    }
  }
  return stable;
}

std::string short_name(std::string_view name) {
  const std::set<std::string> wrappers{"Kernel", "Kernel2", "device_kernel", "_kernel_agent"};
  std::string bare = bare_name(name);
  const std::size_t at = name.find(bare + '<');
  if (at == std::string_view::npos) return bare;
  const std::string_view arguments = name.substr(at + bare.size() + 1);
  if (name.contains("at::native::") &&
      (bare.ends_with("elementwise_kernel") || bare == "reduce_kernel")) {
    const std::string operation = torch_operation(arguments);
    return operation.empty() ? bare : fmt::format("{}<{}>", bare, operation);
  }
  if (!wrappers.contains(bare)) return bare;
  return fmt::format("{}<{}>", bare,
                     bare_name(arguments.substr(0, arguments.find_first_of("<>,"))));
}

std::vector<std::string> distinct_names(const std::vector<std::string>& names) {
  std::map<std::string, std::set<std::string>> namesakes;
  for (const std::string& name : names) namesakes[short_name(name)].insert(name);
  std::map<std::string, std::string> labels;
  for (const auto& [bare, group] : namesakes) label_namesakes(bare, group, labels);
  std::vector<std::string> distinct(names.size());
  std::ranges::transform(names, distinct.begin(), [&](const auto& name) { return labels[name]; });
  return distinct;
}

std::vector<std::string> words_in(std::string_view name) {
  std::vector<std::string> words;
  bool inside = false;
  for (const char letter : name) {
    if (is_word(letter) && !inside) words.emplace_back();
    inside = is_word(letter);
    if (inside) words.back() += letter;
  }
  return words;
}

}  // namespace harness
