// Replays reports that compute-sanitizer 2025.3.1 wrote about planted faults.
#include "cuda/sanitizer/findings.hpp"

#include <fmt/format.h>

#include "diagnose/notes.hpp"
#include "support/program.hpp"

namespace harness::test {
namespace {

std::string recording(const std::string& name) {
  return read_source("tests/data/sanitizer/" + name + ".xml");
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

Findings found_in(const std::string& xml, bool failed = false,
                  const std::vector<Suppression>& suppress = {}) {
  return group_records(parse_sanitizer_report(xml, "/a/p130.so").records,
                       {{"y", 0x7f014aa00000, 1024}, {"next", 0x7f014aa00600, 1024}}, suppress,
                       failed);
}

std::string summary(const Findings& found) {
  std::string text;
  for (const Finding& each : found.findings) {
    text += fmt::format("{} {} in {} {};", each.count, each.kind, place_of(each), each.buffer);
  }
  return text;
}

TEST(Findings, EachCauseIsOneFindingWithItsPlace) {
  EXPECT_EQ(summary(found_in(recording("overrun"), true)),
            "2 invalid_write in write_past_end at plug.cu:6 y;");
  EXPECT_EQ(summary(found_in(recording("overrun-kernel-only"))),
            "2 invalid_write in write_past_end at plug.cu:6 ;");
  EXPECT_EQ(summary(found_in(recording("misaligned"), true)),
            "1 misaligned_write in misaligned at plug.cu:10 ;");
  EXPECT_EQ(summary(found_in(recording("race"))), "256 race in shared_race at plug.cu:8 ;");
  EXPECT_EQ(summary(found_in(recording("uninitialised"))),
            "2 uninitialised in read_unset at plug.cu:7 ;");
  EXPECT_EQ(summary(found_in(recording("bad-sync"))), "17 barrier in split_barrier at plug.cu:9 ;");
  EXPECT_EQ(summary(found_in(recording("leak"))), "1 leak in run+0xd63e ;");
  EXPECT_EQ(summary(found_in(recording("clean"))), "");
  EXPECT_TRUE(found_in(recording("overrun"), true).handled_api_errors.empty());  // they are echoes
}

TEST(Findings, AHandledApiErrorIsListedApart) {
  const Findings found = found_in(recording("bad-launch"));
  EXPECT_TRUE(found.findings.empty());
  ASSERT_EQ(found.handled_api_errors.size(), 1);
  EXPECT_EQ(found.handled_api_errors[0].function, "cudaLaunchKernel");
}

TEST(Findings, TheHarnesssOwnAllocationsNeverAppear) {
  EXPECT_EQ(summary(found_in(replaced(recording("leak"), "./p130.so", "/opt/harness-worker"))), "");
}

TEST(Findings, ACutOffReportIsNeverWholeAndLosesNothing) {
  const std::string xml = recording("overrun-kernel-only");
  for (std::size_t size = 0; size < xml.rfind('>'); size += 7) {
    const Report report = parse_sanitizer_report(xml.substr(0, size), "p130.so");
    EXPECT_FALSE(report.whole) << size;
    EXPECT_TRUE(size < xml.find("</record>") || report.records.at(0).finding.line == 6) << size;
  }
}

TEST(Findings, UnknownKindsAndElementsAreKept) {
  const Findings found = found_in(
      "<ComputeSanitizerOutput><record><kind>Future</kind><what><text>New</text><odd/></what></"
      "record><novelty/></ComputeSanitizerOutput>");
  ASSERT_EQ(found.findings.size(), 2);
  EXPECT_EQ(explain(found.findings).at(0).code, "checker_finding");
}

TEST(Findings, WithoutLineInformationTheOffsetAndAdviceRemain) {
  const Findings found =
      found_in(replaced(replaced(recording("overrun"), "path>", "x>"), "line>", "x>"), true);
  EXPECT_THAT(explain(found.findings).at(0).message, HasSubstr("write_past_end+0x80"));
  EXPECT_THAT(explain(found.findings).at(1).remedy, HasSubstr("-lineinfo"));
}

TEST(Findings, SuppressedOnesAreCounted) {
  const Findings found =
      found_in(recording("race"), false, {{.kind = "race", .function = "shared_*"}});
  EXPECT_TRUE(found.findings.empty());
  EXPECT_EQ(found.suppressed, 1);
  EXPECT_EQ(found_in(recording("race"), false, {{.file = "plug.cu", .line = 9}}).findings.size(),
            1);
}

}  // namespace
}  // namespace harness::test
