#include "compare/sass_diff.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>

#include <set>
#include <sstream>

#include "base/error.hpp"
#include "base/threads.hpp"
#include "compare/kernel_pairs.hpp"
#include "cuda/cubin/tools.hpp"
#include "result/kernel_name.hpp"

namespace harness {
namespace {

constexpr std::size_t kMostDiffs = 50;

// "R12" is "R", and so for predicates, uniform registers and convergence barriers.
std::string unnumbered(const std::string& word) {
  std::string letters = word.substr(0, word.find_last_not_of("0123456789") + 1);
  for (const char* file : {"R", "UR", "P", "UP", "B", "SB"}) {
    if (letters == file) return letters;
  }
  return word;
}

bool has_target(const std::vector<std::string>& words) {
  const std::set<std::string> jumps{"BRA", "BSSY", "CALL", "JMP", "LEPC", "RET", "WARPSYNC"};
  return words.back().starts_with("0x") &&
         std::ranges::any_of(words, [&](const auto& word) { return jumps.contains(word); });
}

std::string text_between(const std::string& before, const std::string& after) {
  const std::optional<StoredCode> was = stored_code(before);
  const std::optional<StoredCode> is = stored_code(after);
  if (!was || !is) {
    return fmt::format(
        "The {} code is not in this user's cache. A run of that build puts it there.\n",
        was ? "new" : "old");
  }
  if (find_disassembler("nvdisasm").empty()) {
    return fmt::format("nvdisasm was not found. {}\n", kHowToGetDisassemblers);
  }
  try {
    const std::string text = diff_of_lines(plain_listing(disassemble(*was)) + was->constants,
                                           plain_listing(disassemble(*is)) + is->constants);
    return text.empty() ? "Only registers, addresses or scheduling hints differ.\n" : text;
  } catch (const JobError& error) {
    return fmt::format("{}\n", error.what());
  }
}

}  // namespace

std::string plain_listing(const std::string& listing) {
  std::vector<std::pair<unsigned long, std::string>> instructions;
  std::set<unsigned long> targets;
  std::istringstream lines(listing);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t open = line.find("/*");
    const std::size_t close = line.find("*/");
    if (open == std::string::npos || close == std::string::npos) continue;
    const std::string text = boost::trim_copy(line.substr(close + 2, line.rfind(';') - close - 2));
    const std::vector<std::string> words = words_in(text);
    if (words.empty() || words[0] == "NOP") continue;
    std::string plain;
    std::size_t done = 0;
    for (const std::string& word : words) {
      const std::size_t at = text.find(word, done);
      const bool target = &word == &words.back() && has_target(words);
      if (target) targets.insert(std::strtoul(word.c_str(), nullptr, 16));
      const bool modifier = at > 0 && text[at - 1] == '.';
      plain += text.substr(done, at - done) + (target     ? "label"
                                               : modifier ? word
                                                          : unnumbered(word));
      done = at + word.size();
    }
    instructions.emplace_back(std::strtoul(&line[open + 2], nullptr, 16),
                              boost::replace_all_copy(plain + text.substr(done), ".reuse", ""));
  }
  std::string plain;
  for (const auto& [address, text] : instructions) {
    plain += fmt::format("{}  {}\n", targets.contains(address) ? "label:\n" : "", text);
  }
  return plain;
}

std::vector<SassDiff> sass_diffs_of(const Diff& diff) {
  std::vector<SassDiff> diffs;
  std::vector<std::pair<std::string, std::string>> hashes;
  std::set<std::pair<std::string, std::string>> seen;
  for (const CaseDiff& cases : diff.cases) {
    for (const KernelPair& pair : cases.kernel_pairs) {
      if (code_change_of(pair) != CodeChange::changed) continue;
      const auto [both, added] = seen.emplace(pair.before[0]->code_hash, pair.after[0]->code_hash);
      if (!added || diffs.size() == kMostDiffs) continue;
      hashes.push_back(*both);
      diffs.push_back({fmt::format("{}, in {}", pair.label, to_text(*cases.after)), {}});
    }
  }
  for_each_index(hashes.size(), usable_cores(), [&](std::size_t i) {
    diffs[i].text = text_between(hashes[i].first, hashes[i].second);
  });
  if (seen.size() > diffs.size()) {
    diffs.push_back(
        {"Others", fmt::format("{} more kernels changed.\n", seen.size() - diffs.size())});
  }
  return diffs;
}

}  // namespace harness
