#include "compare/outcomes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "compare/evidence.hpp"

namespace harness {
namespace {

std::string outcome_of(const Case& side) {
  const std::string status(name_of(side.status));
  return side.diagnoses.empty() ? status : fmt::format("{}: {}", status, side.diagnoses[0].message);
}

// What a cause is about, without the figures that vary from run to run: CUDA's error, the words of
// an exception, or the buffer that it quotes.
std::string subject_of(const Diagnosis& cause) {
  std::string text = cause.message;
  if (const std::size_t at = text.find("cudaError");
      cause.code == "cuda_error" && at != std::string::npos) {
    return {text.begin() + static_cast<std::ptrdiff_t>(at),
            std::find_if_not(text.begin() + static_cast<std::ptrdiff_t>(at), text.end(),
                             [](unsigned char letter) { return std::isalnum(letter) != 0; })};
  }
  if (cause.code == "exception") {
    std::erase_if(text, [](unsigned char letter) { return std::isxdigit(letter) != 0; });
    return text;
  }
  const std::size_t quote = (" " + text).find(" '");
  return quote == std::string::npos ? "" : text.substr(quote, text.find('\'', quote + 1) - quote);
}

bool fails_alike(const Case& before, const Case& after) {
  if (before.status != after.status || !findings_only_in(after, before).empty()) return false;
  // With findings, the cause is only the first of them, so fixing that one would change it.
  if (!after.findings.empty() || before.diagnoses.empty() || after.diagnoses.empty()) return true;
  const Diagnosis& was = before.diagnoses[0];
  const Diagnosis& is = after.diagnoses[0];
  return was.code == is.code && subject_of(was) == subject_of(is);
}

}  // namespace

std::optional<Verdict> judge_outcomes(CaseDiff& pair, const Result& result) {
  const auto say = [&](Verdict verdict, std::string line) {
    pair.evidence.push_back(std::move(line));
    return verdict;
  };
  if (pair.after == nullptr) {
    return std::count(result.not_run.begin(), result.not_run.end(), part_of(*pair.before)) > 0
               ? say(Verdict::not_run, "the new job's options left it out")
               : say(Verdict::missing, "not in the new result");
  }
  const Case& after = *pair.after;
  const bool failed = pair.before != nullptr && is_failure(pair.before->status);
  if (is_failure(after.status)) {
    if (failed && fails_alike(*pair.before, after)) {
      const bool has_remedy = after.status == Status::not_checked && !after.diagnoses.empty() &&
                              !after.diagnoses[0].remedy.empty();
      return say(Verdict::failing,
                 "now " + outcome_of(after) + (has_remedy ? ". " + after.diagnoses[0].remedy : ""));
    }
    if (failed) pair.evidence.push_back("was " + outcome_of(*pair.before));
    return say(Verdict::broken, "now " + outcome_of(after));
  }
  if (pair.before == nullptr) return Verdict::added;
  const Case& before = *pair.before;
  if (after.status == Status::skipped) {
    return say(before.status == Status::skipped ? Verdict::skipped : Verdict::missing,
               "now " + outcome_of(after));
  }
  if (is_impossible(after) && !is_impossible(before) && before.status != Status::skipped) {
    return say(Verdict::broken, "the device cannot have done the work in the new time");
  }
  if (before.status != Status::ok) {
    return say(failed ? Verdict::fixed : Verdict::added, "was " + outcome_of(before));
  }
  if (before.verified && !after.verified) return say(Verdict::broken, "no longer verified");
  if (is_impossible(before) && !is_impossible(after)) {
    return say(Verdict::fixed, "the device cannot have done the work in the old time");
  }
  return std::nullopt;
}

void compare_outputs(CaseDiff& pair) {
  const Case& before = *pair.before;
  const Case& after = *pair.after;
  if (before.output_digest.empty() || before.output_digest == after.output_digest) return;
  if (!after.output_digest.empty()) {
    pair.output_changed = true;
    pair.evidence.emplace_back("the output is repeatable on each side, and its bits changed");
  } else if (before.status == Status::ok && after.status == Status::ok) {
    pair.output_changed = true;
    pair.evidence.emplace_back("the output was repeatable, and no longer is");
  }
}

}  // namespace harness
