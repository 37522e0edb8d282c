#include <boost/algorithm/string/erase.hpp>

#include "base/error.hpp"
#include "result/files/result_file.hpp"
#include "result/kernel_name.hpp"
#include "result/merge.hpp"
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
  // Written again, its cases also say their load.
  EXPECT_TRUE(boost::erase_all_copy(result_json(parse_result(text, "v1")), R"("load":"burst",)") ==
              text);
}

TEST(ResultFile, OnlyTheContractsFieldsAreNeeded) {
  const Result result = parse_result(
      R"({"schema_version": 1, "complete": true, "later": 1, "environment": {"devices": [{"kind": "gpu"}]},
      "cases": [{"plugin": "p", "params": {}, "mode": "timing", "device": 0, "status": "ok", "later": [],
                 "timing": {"timer": "events", "runs": {"events": [[1.5]]}}}]})",
      "a.json");
  EXPECT_EQ(result.cases.at(0).timing.value().runs.at(Timer::events), Runs{{1.5}});
}

TEST(ResultFile, ALaterReleasesModeAndTimerAreKept) {
  const Result result = parse_result(
      R"({"schema_version": 1, "environment": {"devices": [{"kind": "gpu"}]},
      "cases": [{"plugin": "p", "mode": "energy", "status": "ok",
                 "timing": {"timer": "sundial", "runs": {"sundial": [[7]], "wall": [[9]]}}}]})",
      "a.json");
  const Case again = parse_result(result_json(result), "b.json").cases.at(0);
  EXPECT_EQ(name_of(again.mode), "energy");
  EXPECT_FALSE(traits_of(again.mode).sanitizer);
  EXPECT_EQ(name_of(again.timing.value().timer), "sundial");
  EXPECT_EQ(again.timing->runs.at(again.timing->timer), Runs{{7}});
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
  EXPECT_EQ(result.cases[0].timing->time_ns, 200);
}

TEST(ResultFile, AJournalGrowsWithItsRunsAndReadsBack) {
  JournalLines lines;
  std::string text = journal_head(result_of({}));
  Case each = timed(1, 1000);
  each.params["long"] = std::string(5000, 'x');
  Timing& timing = each.timing.value();
  for (int run = 0; run < 200; ++run) {
    timing.runs[timing.timer].emplace_back(30, 1000 + run);
    timing.sm_clock_mhz.push_back(1980);
    text += lines.next(each);
  }
  const std::string whole = result_json(result_of({each}));
  EXPECT_LT(text.size(), 3 * whole.size());
  EXPECT_EQ(result_json(result_of(parse_journal(text, "a").cases)), whole);
  text += lines.next(ended(1, Status::crashed));
  EXPECT_EQ(parse_journal(text, "a").cases.size(), 2);
  const std::string orphan = journal_head(result_of({})) + lines.next(each);
  EXPECT_THAT([&] { parse_journal(orphan, "a"); }, ThrowsMessage<JobError>(HasSubstr("damaged")));
}

TEST(ResultFile, AJournalOfTheFirstReleaseOpens) {
  const Result result = parse_journal(
      R"({"schema_version":1,"complete":false,"environment":{"devices":[{"kind":"cpu"}]}}
{"plugin":"p","mode":"timing","status":"ok","timing":{"timer":"wall","runs":{"wall":[[1]]}}}
{"plugin":"q","mode":"timing","status":"crashed"}
{"plugin":"p","mode":"timing","status":"ok","timing":{"timer":"wall","runs":{"wall":[[1],[2]]}}}
)",
      "a");
  ASSERT_EQ(result.cases.size(), 2);
  EXPECT_EQ(result.cases[0].timing.value().runs.at(Timer::wall), (Runs{{1}, {2}}));
}

TEST(ResultFile, AnotherEncodingOrAnArchiveIsNamed) {
  using namespace std::string_literals;
  for (const auto& [text, words] : {std::pair{"\x1f\x8b\x08"s, "gunzip"},
                                    {"\xff\xfe{\0"s, "UTF-16"},
                                    {"{\0\n\0"s, "UTF-16"},
                                    {"\3757zXZ\0"s, "unxz"},
                                    {""s, "is empty"}}) {
    EXPECT_THAT([&text = text] { parse_result(text, "a"); },
                ThrowsMessage<JobError>(HasSubstr(words)));
  }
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

TEST(Merge, RefusesOtherLibrariesAndVariablesButNotOtherMachines) {
  const auto under = [](int index, const Library& library, const Variables& variables) {
    NamedResult made = shard(index, "a");
    made.result.environment.plugins[0].libraries = {library};
    made.result.environment.variables = variables;
    return made;
  };
  const Library mine{"libmine.so", "1", "aa"};
  const auto with_second = [&](const Library& library, const Variables& variables) {
    return [=] { merge({under(1, mine, {}), under(2, library, variables)}); };
  };
  EXPECT_THAT(with_second({"libmine.so", "1", "bb"}, {}),
              ThrowsMessage<JobError>(HasSubstr("library libmine.so")));
  EXPECT_THAT(with_second(mine, {{"CUDA_MODULE_LOADING", "EAGER"}}),
              ThrowsMessage<JobError>(HasSubstr("variable CUDA_MODULE_LOADING")));
  const Merged merged = merge(
      {under(1, {"libc.so", "6", "aa"}, {{"CUDA_VISIBLE_DEVICES", "0"}, {"CUDA_KEY", "secret"}}),
       under(2, {"libc.so", "6", "bb"}, {{"CUDA_VISIBLE_DEVICES", "1"}, {"CUDA_KEY", "secret"}})});
  EXPECT_EQ(merged.result.cases.size(), 2);
  EXPECT_THAT(result_json(merged.result), Not(HasSubstr("secret")));
}

TEST(Merge, KeepsTheLabelAndRevisionThatTheShardsShare) {
  std::vector shards{shard(1, "a"), shard(2, "a"), shard(3, "a")};
  for (NamedResult& each : shards) each.result.label = "nightly";
  shards[1].result.revision = {"abc", false};
  shards[2].result.revision = {"abc", true};
  const Result merged = merge(shards).result;
  EXPECT_EQ(merged.label, "nightly");
  EXPECT_EQ(to_text(merged.revision.value()), "abc with edits");
  shards[2].result.revision = {"def", true};
  EXPECT_THAT([&] { merge(shards); }, testing::ThrowsMessage<JobError>(HasSubstr("revision")));
  shards[1].result.label = "weekly";
  EXPECT_THAT([&] { merge(shards); }, testing::ThrowsMessage<JobError>(HasSubstr("label")));
}

TEST(Merge, RefusesDoubledAndForeignShards) {
  EXPECT_THAT([] { merge({shard(1, "a"), shard(1, "b")}); },
              ThrowsMessage<JobError>(HasSubstr("1/3 is doubled: a.json and b.json")));
  NamedResult other = shard(2, "b");
  other.result.environment.plugins[0].hash = "other";
  EXPECT_THAT([&] { merge({shard(1, "a"), other}); },
              ThrowsMessage<JobError>(HasSubstr("another build")));
  other.result.job = "other";
  EXPECT_THAT([&] { merge({shard(1, "a"), other}); },
              ThrowsMessage<JobError>(HasSubstr("different jobs")));
}

}  // namespace
}  // namespace harness::test
