// Results and diffs as JUnit XML, which CI systems show.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pugixml.hpp>

#include <sstream>

#include "base/text.hpp"
#include "report/export/formats.hpp"
#include "report/views/documents.hpp"
#include "report/views/groups.hpp"

namespace harness {
namespace {

struct Test {
  std::string suite;
  std::string name;
  double seconds = 0;
  const char* element = nullptr;  // "failure" or "skipped"
  std::string message{};
  std::vector<std::string> details{};
};

Test test_of(const Subject& subject) {
  const Case& each = *subject.result;
  return {fmt::format("{}.{}", each.plugin, name_of(each.mode)),
          to_text(each) + (subject.device.empty() ? "" : " on " + subject.device),
          each.timing ? each.timing->time_ns / 1e9 : 0};
}

std::string to_junit(const char* title, const std::vector<Test>& tests) {
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  std::map<std::string, int> counts;
  for (const Test& test : tests) {
    pugi::xml_node node = suite.append_child("testcase");
    node.append_attribute("classname") = printable(test.suite).c_str();
    node.append_attribute("name") = printable(test.name).c_str();
    node.append_attribute("time") = fmt::format("{:.9f}", test.seconds).c_str();
    const std::string details = printable(fmt::to_string(fmt::join(test.details, "\n")), true);
    if (test.element != nullptr) {
      ++counts[test.element];
      node = node.append_child(test.element);
      node.append_attribute("message") = printable(test.message).c_str();
    } else if (!details.empty()) {
      node = node.append_child("system-out");
    }
    if (!details.empty()) node.text() = details.c_str();
  }
  suite.append_attribute("name") = title;
  suite.append_attribute("tests") = static_cast<unsigned>(tests.size());
  suite.append_attribute("failures") = counts["failure"];
  suite.append_attribute("errors") = 0;
  suite.append_attribute("skipped") = counts["skipped"];
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace

std::string result_junit(const Result& result) {
  std::vector<Test> tests;
  if (!result.complete) {
    tests.push_back({"harness", "the job finished", 0, "failure", "the result is incomplete"});
  }
  for (const Subject& subject : subjects_of(result)) {
    const Case& each = *subject.result;
    Test& test = tests.emplace_back(test_of(subject));
    if (each.status != Status::ok) test.element = is_failure(each.status) ? "failure" : "skipped";
    test.message = fmt::format("{}: {}", name_of(each.status),
                               each.diagnoses.empty() ? "" : each.diagnoses[0].message);
    for (const Diagnosis& diagnosis : each.diagnoses) {
      test.details.push_back(
          fmt::format("{}: {}. {}", diagnosis.code, diagnosis.message, diagnosis.remedy));
    }
    if (!each.repeat.empty()) test.details.push_back(each.repeat);
  }
  return to_junit("harness", tests);
}

std::string diff_junit(const Diff& diff) {
  const bool complete = diff.after->complete;
  std::vector<Test> tests{{"harness", "the results can be compared", 0,
                           diff.exit_status == 2 || !complete ? "failure" : nullptr,
                           complete ? "nothing could be compared" : "the new result is incomplete",
                           diff.notes}};
  for (const CaseDiff& pair : diff.cases) {
    Test& test = tests.emplace_back(test_of(subject_in(diff, pair)));
    if (pair.fails || pair.verdict == Verdict::skipped || pair.verdict == Verdict::not_run) {
      test.element = pair.fails ? "failure" : "skipped";
    }
    test.message = verdict_text(pair) + (pair.ratio ? " " + change_text(pair.ratio->value) : "");
    test.details = pair.evidence;
    test.details.insert(test.details.begin(), test.message);
  }
  return to_junit("harness diff", tests);
}

}  // namespace harness
