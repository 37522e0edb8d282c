#include "result/error.hpp"
#include "result/file.hpp"
#include "result/kernel_name.hpp"
#include "result/merge.hpp"
#include "result/statistics.hpp"
#include "support/program.hpp"
#include "support/property.hpp"
#include "support/results.hpp"

namespace harness::test {
namespace {

using testing::ThrowsMessage;

TEST(ResultFile, WhatIsWrittenReadsBack) {
  expect_always([] {
    const auto text = [] {
      return *rc::gen::container<std::string>(rc::gen::inRange<char>(1, 127));
    };
    Result result = result_of({});
    result.complete = *rc::gen::arbitrary<bool>();
    for (int i = any_of(0, 4); i > 0; --i) {
      Case each = any_of(0, 1) == 0 ? timed(i, any_of(1, 1'000'000'000), 0.3)
                                    : ended(i, static_cast<Status>(any_of(1, 7)));
      each.params[text()] = text();
      each.params["flag"] = *rc::gen::arbitrary<bool>();
      each.metrics = {{"whole", *rc::gen::arbitrary<std::int64_t>()},
                      {"real", any_of(-99, 99) / 7.0}};
      each.env[text()] = text();
      each.findings.push_back(
          {text(), text(), text(), text(), any_of(0, 9), text(), text(), any_of(0, 9)});
      result.cases.push_back(each);
    }
    const Result read = parse_result(result_json(result), "a.json");
    RC_ASSERT(result_json(read) == result_json(result));
    for (std::size_t i = 0; i < result.cases.size(); ++i) {
      const Case& was = result.cases[i];
      const Case& is = read.cases.at(i);
      RC_ASSERT_FALSE(is.params != was.params || is.metrics != was.metrics || is.env != was.env ||
                      is.findings != was.findings);
      RC_ASSERT_FALSE(is.timing.value_or(Timing{}).runs != was.timing.value_or(Timing{}).runs);
    }
  });
}

// The file was written by the first release. It must open, whole, in every later one.
TEST(ResultFile, Version1OpensWhole) {
  const std::string text = read_source("tests/data/result-v1.json");
  EXPECT_EQ(result_json(parse_result(text, "v1")), text);
}

TEST(ResultFile, OnlyTheContractsFieldsAreNeeded) {
  const Result result = parse_result(
      R"({"schema_version": 1, "complete": true, "later": 1, "environment": {"devices": [{"kind": "gpu"}]},
      "cases": [{"plugin": "p", "params": {}, "mode": "timing", "device": 0, "status": "ok", "later": [],
                 "timing": {"timer": "events", "runs": {"events": [[1.5]]}}}]})",
      "a.json");
  EXPECT_EQ(result.cases.at(0).timing.value().runs.at(Timer::events), Runs{{1.5}});
}

TEST(ResultFile, ABadOneIsRefusedWithItsCause) {
  const std::string good = result_json(result_of({timed(1, 1000, 0)}));
  for (const auto& [from, to, words] :
       {std::tuple{"\"schema_version\": 1", "\"schema_version\": 2", "use a newer harness"},
        {"schema_version", "plugin", "not a result file"},
        {"\"status\":\"ok\"", "\"status\":\"fine\"",
         "cases[0].status has the unknown value 'fine'"},
        {"\"device\":0", "\"device\":1", "not in environment.devices"},
        {"[[1000]", "[[]", "an empty run"},
        {"[[1000]", "[[\"x\"]", "runs.cupti[0][0] must be a number"},
        {"\"timer\":\"cupti\"", "\"timer\":\"wall\"", "shown timer"},
        {"\n  ]\n}", "", "not valid JSON"}}) {
    std::string text = good;
    text.replace(text.rfind(from), std::string_view(from).size(), to);
    EXPECT_THAT([&] { parse_result(text, "a.json"); }, ThrowsMessage<JobError>(HasSubstr(words)));
  }
}

TEST(ResultFile, AJournalKeepsEachCasesLastWholeLine) {
  const std::string cut = journal_line(timed(1, 300)).substr(0, 50);
  const Result result =
      parse_journal(journal_head(result_of({})) + journal_line(timed(1, 100)) +
                        journal_line(timed(2, 100)) + journal_line(timed(1, 200)) + cut,
                    "a");
  EXPECT_FALSE(result.complete);
  ASSERT_EQ(result.cases.size(), 2);
  EXPECT_EQ(result.cases[0].timing->median_ns, 200);
}

TEST(Statistics, TheMedianIsTheUsualOneAndMovesBetweenTicks) {
  EXPECT_EQ(median({3, 1, 100}), 3);
  EXPECT_EQ(median({4, 1, 100, 2}), 3);
  EXPECT_EQ(median({864, 864, 864}), 864);
  EXPECT_EQ(median({864, 864, 864, 896}), 872);
}

TEST(Statistics, TheIntervalComesFromBetweenRuns) {
  Timing timing;
  timing.runs[Timer::wall] = {harness::Run(99, 900), {1000}, {1000}, {1100}};
  summarize(timing);
  EXPECT_EQ(timing.median_ns, 1000);
  EXPECT_EQ(timing.ci95_ns, (Interval{837, 1163}));  // 1.25 * t(3) = 3.182 * 81.65 / 2
}

TEST(Statistics, TheTimeAveragesTheRunsThatLieTogether) {
  const auto time_of = [](const Runs& runs) {
    Timing timing;
    timing.runs[timing.timer] = runs;
    summarize(timing);
    return timing.median_ns;
  };
  EXPECT_EQ(time_of({{1000}, {1001}, {1002}, {1033}}), 1009);
  EXPECT_EQ(time_of({{1000}, {1001}, {1002}, {2000}}), 1001);
  EXPECT_EQ(time_of({{1000}, {1000}, {2000}, {2000}}), 1500);
}

TEST(KernelNames, LoseTheirVersionStamps) {
  EXPECT_EQ(
      stable_name("void cub::CUB_200302_900_NS::Sort<thrust::THRUST_200302_900_NS::less>(int)"),
      stable_name("void cub::_V_300200_SM_900::Sort<thrust::_V_300200_SM_900::less>(int)"));
  EXPECT_EQ(short_name("void cub::CUB_300001_SM_900::detail::Sort<a::b, (bool)1>(c::d*)"), "Sort");
  EXPECT_EQ(short_name("(anonymous namespace)::add(float const*)"), "add");
}

NamedResult shard(int index, const std::string& host) {
  Result result = result_of({timed(index, 100)});
  result.shard = {index, 3};
  result.environment.host.name = host;
  return {host + ".json", result};
}

TEST(Merge, KeepsEachCasesMachineAndNamesGaps) {
  const Merged merged = merge({shard(3, "b"), shard(1, "a")});
  const Environment& environment = merged.result.environment;
  EXPECT_EQ(
      machine_of(environment, environment.devices.at(merged.result.cases.at(0).device)).host.name,
      "a");
  EXPECT_EQ(
      machine_of(environment, environment.devices.at(merged.result.cases.at(1).device)).host.name,
      "b");
  EXPECT_THAT(merged.gaps, testing::ElementsAre("shard 2/3 is missing"));
  EXPECT_FALSE(merged.result.complete);
  EXPECT_TRUE(merge({shard(1, "a"), shard(2, "a"), shard(3, "a")}).result.complete);
}

TEST(Merge, RefusesDoubledAndForeignShards) {
  EXPECT_THAT(
      [] {
        merge({shard(1, "a"), shard(1, "b")});
      },
      ThrowsMessage<JobError>(HasSubstr("1/3 is doubled: a.json and b.json")));
  NamedResult other = shard(2, "b");
  other.result.environment.plugins[0].hash = "other";
  EXPECT_THAT(
      [&] {
        merge({shard(1, "a"), other});
      },
      ThrowsMessage<JobError>(HasSubstr("another build")));
  other.result.job = "other";
  EXPECT_THAT(
      [&] {
        merge({shard(1, "a"), other});
      },
      ThrowsMessage<JobError>(HasSubstr("different jobs")));
}

}  // namespace
}  // namespace harness::test
