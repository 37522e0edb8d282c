#include "config/command.hpp"

#include <algorithm>
#include <regex>

#include "base/error.hpp"
#include "base/secrets.hpp"
#include "base/variables.hpp"
#include "config/coerce.hpp"

namespace harness {
namespace {

constexpr std::size_t kPatternLimitBytes = 2000;

// libstdc++'s usual matcher recurses for each character, and can take exponential time.
constexpr auto kSyntax = std::regex::ECMAScript | std::regex::multiline | std::regex::nosubs |
                         std::regex_constants::__polynomial;

bool is_among(char letter, std::string_view letters) { return letters.contains(letter); }

std::string file_of(const std::string& word) { return std::filesystem::path(word).filename(); }

ParamType type_of(const Value& value) {
  if (is_plainly_whole(value)) return ParamType::integer;
  return std::holds_alternative<double>(value) ? ParamType::real : ParamType::text;
}

// A parameter's value names its case in every report, so it cannot be masked.
void refuse_secret(const WorkloadConfig& workload, const std::string& name,
                   const std::string& value) {
  const auto holds_it = [&](const auto& entry) {
    return entry.second == value && is_secret(entry.first, value);
  };
  const bool plain_name = name == "key" || name == "pass";  // as a sort or a compiler has
  if ((is_secret(name, value) && !plain_name) || Secrets({}, {}).masked(value) != value ||
      std::ranges::any_of(variables_of_process(), holds_it)) {
    throw JobError(
        "{}params: '{:.80}' looks like a secret, and results store parameters. Put it "
        "in the command or in the environment, where it is masked",
        workload.where, name);
  }
}

}  // namespace

std::vector<std::string> split_words(std::string_view line, std::string_view where) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    if (quote == 0 && is_among(letter, " \t\n")) {
      in_word = false;
      continue;
    }
    if (quote == 0 && is_among(letter, "|&;<>`")) {
      throw JobError(
          "{}: no shell runs, so '{}' would be an argument. Quote it, or use sh -c '...'", where,
          letter);
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (letter == '\\' && i + 1 < line.size() &&
        (quote == 0 || (quote == '"' && is_among(line[i + 1], "\"\\$`")))) {
      words.back() += line[++i];
    } else if (quote == 0 ? is_among(letter, "'\"") : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) throw JobError("{}: a {} is never closed in: {}", where, quote, line);
  if (words.empty() || words[0].empty()) throw JobError("{}: no program is named", where);
  return words;
}

std::size_t main_word(const std::vector<std::string>& words) {
  const std::string program = file_of(words.at(0));
  const bool interpreter =
      program.starts_with("python") || program == "julia" || program == "bash" || program == "sh";
  for (std::size_t i = 1; interpreter && i < words.size() && words[i] != "-c"; ++i) {
    if (!words[i].starts_with('-')) return i;
  }
  return 0;
}

std::string default_name(const std::vector<std::string>& words) {
  const std::string name = file_of(words[main_word(words)]);
  return name.empty() ? "command" : name;
}

bool mentions(const std::vector<std::string>& words, const std::string& name) {
  return std::ranges::any_of(
      words, [&](const std::string& word) { return word.contains("{" + name + "}"); });
}

std::vector<std::string> filled(std::vector<std::string> words, const Params& values) {
  for (std::string& word : words) {
    for (std::size_t at = 0; (at = word.find('{', at)) != std::string::npos;) {
      const std::size_t end = word.find_first_of("{}", at + 1);
      if (end == std::string::npos) break;
      const auto value =
          word[end] == '{' ? values.end() : values.find(word.substr(at + 1, end - at - 1));
      const std::string text = value == values.end() ? "{" : to_text(value->second);
      if (value != values.end()) word.replace(at, end - at + 1, text);
      at += text.size();
    }
  }
  return words;
}

std::vector<ParamInfo> params_of_command(const WorkloadConfig& workload) {
  std::vector<Axes> layers = workload.params;
  for (const auto& entry : workload.mode_params) layers.push_back(entry.second);
  Axes all;
  for (const Axes& axes : layers) {
    for (const auto& [name, values] : axes) {
      all[name].insert(all[name].end(), values.begin(), values.end());
    }
  }
  std::vector<ParamInfo> params;
  for (const auto& [name, values] : all) {
    if (name == kSide && !workload.settings.config.empty()) {
      throw JobError("{}params: {{side}} is a side's folder, so call the parameter otherwise",
                     workload.where);
    }
    if (!mentions(workload.settings.command, name)) {
      throw JobError("{0}params: the command has no {{{1:.80}}}, so '{1:.80}' would change nothing",
                     workload.where, name);
    }
    for (const Value& value : values) refuse_secret(workload, name, to_text(value));
    ParamInfo& param = params.emplace_back();
    param.name = name;
    for (const Value& value : values) param.type = std::max(param.type, type_of(value));
    param.preset = coerce(values[0], param, workload.where + "params");
  }
  return params;
}

void validate_pattern(const std::string& pattern, std::string_view where) {
  if (pattern.size() > kPatternLimitBytes) {
    throw JobError("{} is over the limit of {} bytes", where, kPatternLimitBytes);
  }
  try {
    std::regex().assign(pattern, kSyntax);
  } catch (const std::regex_error& error) {
    throw JobError("{}: '{:.80}' is not a regular expression without back-references: {}", where,
                   pattern, error.what());
  }
}

bool matches(const std::string& pattern, const std::string& text) {
  // One pass, where a plain search would begin again at each character.
  return std::regex_search(text, std::regex("[\\s\\S]*(?:" + pattern + ")", kSyntax),
                           std::regex_constants::match_continuous);
}

}  // namespace harness
