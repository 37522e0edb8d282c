// libFuzzer's entry for scripts/fuzz. READER names the reader. Whatever a reader accepts goes on
// through what the program would do with it, and only a JobError may stop it.
#include <algorithm>
#include <cstdint>

#include "base/error.hpp"
#include "base/variables.hpp"
#include "config/expand.hpp"
#include "cuda/sanitizer/findings.hpp"
#include "diagnose/failure.hpp"
#include "diagnose/notes.hpp"
#include "report/export/formats.hpp"
#include "report/views/documents.hpp"
#include "result/files/any.hpp"
#include "result/pool.hpp"

namespace harness {
namespace {

void read_config_text(std::string_view text) {
  auto info = std::make_shared<PluginInfo>();
  info->params = {{"variant", "", ParamType::text, std::string(), {}, {}, {}},
                  {"n", "", ParamType::integer, std::int64_t{1}, std::int64_t{1}, {}, {}},
                  {"blocks", "", ParamType::real, 1.0, {}, {}, {}},
                  {"copies", "", ParamType::boolean, false, {}, {}, {}}};
  expand(parse_config(text, "fuzz"), {}, [&](const WorkloadConfig&) { return info; });
}

void use(const Result& result) {
  Result other = result;
  std::reverse(other.cases.begin(), other.cases.end());
  for (std::size_t i = 0; i < other.cases.size(); ++i) {
    static_cast<CaseId&>(other.cases[i]) = result.cases[i];
  }
  const Diff made = diff(result, other, {});
  to_terminal(result_document(result), 80, false);
  to_markdown(diff_document(made));
  for (const auto write : {result_json, result_csv, result_junit, result_html}) write(result);
  for (const auto write : {diff_json, diff_csv, diff_junit, diff_html}) write(made);
}

void read_result_text(std::string_view text) {
  use(text.starts_with("{\"") ? parse_journal(text, "fuzz") : parse_result(text, "fuzz"));
}

void read_foreign_text(std::string_view text) {
  const Result result = parse_any(std::string(text), "fuzz");
  use(result);
  use(pool({result, result}, "fuzz"));
}

void read_message(std::string_view text) {
  const Message message = parse_message(text);
  if (const auto* failure = std::get_if<Failure>(&message)) explain(*failure, {.watchdog_s = 1});
  to_line(message);
}

void read_report(std::string_view text) {
  for (const Report& report :
       {parse_sanitizer_report(text, "p130.so"), parse_valgrind_report(text, "faults.so")}) {
    const Findings found =
        group_records(report.records, {{"y", 0x7f014aa00000, 1024}}, {{.kind = "race"}}, false);
    if (!found.findings.empty()) explain(found.findings);
  }
}

}  // namespace
}  // namespace harness

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace harness;
  static const auto read = std::map<std::string, void (*)(std::string_view)>{
      {"config", read_config_text},
      {"result", read_result_text},
      {"foreign", read_foreign_text},
      {"message", read_message},
      {"report", read_report}}.at(variable("READER"));
  try {
    read({reinterpret_cast<const char*>(data), size});
  } catch (const JobError&) {
    return 0;
  }
  return 0;
}
