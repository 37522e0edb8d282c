#include "support/habits.hpp"

#include <fmt/format.h>

namespace harness::test {

std::string config_for(const std::string& plugin, const std::string& param,
                       const std::vector<Expectation>& expectations) {
  std::string values;
  for (const Expectation& each : expectations)
    values += fmt::format("{}\"{}\"", values.empty() ? "" : ",", each.value);
  return fmt::format(R"({{"plugin": "{}", "params": {{"{}": [{}]}}}})", plugin, param, values);
}

void expect_met(const Ran& ran, const std::vector<Expectation>& expectations) {
  ASSERT_EQ(ran.result.cases.size(), expectations.size()) << ran.err;
  for (std::size_t i = 0; i < expectations.size(); ++i) {
    const Case& found = ran.result.cases[i];
    const Expectation& expected = expectations[i];
    SCOPED_TRACE(expected.value + "\n" + diagnoses(found));
    EXPECT_EQ(name_of(found.status), name_of(expected.status));
    EXPECT_EQ(found.verified, expected.words.empty());
    EXPECT_EQ(found.timing.has_value(), expected.status == Status::ok);
    EXPECT_THAT(diagnoses(found), HasSubstr(expected.words));
  }
}

const std::vector<Expectation>& skipped_work() {
  static const std::vector<Expectation> all{
      {"memo", Status::wrong_result, "cached_work"},
      {"memo_of_given", Status::wrong_result, "cached_work"},
      {"half_memo", Status::wrong_result, "cached_work"},
      {"static_memo", Status::wrong_result, "cached_work"},
      {"scratch_memo", Status::wrong_result, "cached_work"},
      {"keyed_memo", Status::wrong_result, "and the next on the same inputs"},
      {"own_cursor", Status::wrong_result, "cached_work"},
      {"memo_of_constant", Status::wrong_result, "cached_work"},
      {"saturated_memo", Status::wrong_result, "cached_work"},
      {"inputless_memo", Status::ok, "there is no input"},
      {"keyed_memo+warmed", Status::wrong_result, "and the next on the same inputs"},
      {"own_cursor+warmed", Status::ok, "no launch reads its inputs"},
      {"every_second", Status::wrong_result, "and others the old one"},
      {"every_second+warmed", Status::wrong_result, "and others the old one"},
      {"every_second_early_reference", Status::wrong_result, "and others the old one"},
      {"every_sixth+warmed", Status::wrong_result, "and others the old one"},
      {"own_every_second+warmed", Status::wrong_result, "and others the old one"},
      {"every_second_copied+warmed", Status::ok, "fifteen times the work of others"},
      {"copy_solved", Status::wrong_result, "a copy of its inputs solved"},
      {"copy_memo", Status::ok, "on data of its own"},
      {"check_waits", Status::wrong_result, "written only while the check ran"},
      {"works_in_reset", Status::ok, "passes after .reset alone"},
  };
  return all;
}

const std::vector<Expectation>& wrong_launches() {
  static const std::vector<Expectation> all{
      {"fifth_wrong", Status::wrong_result, "launches was wrong"},
      {"own_flaky", Status::wrong_result, "launches was wrong"},
      {"varies_flaky", Status::wrong_result, "y[5] is 1.01"},
      {"varies_slow_flaky", Status::wrong_result, "y[5] is 1.01"},
      {"grows_aside", Status::wrong_result, "the sum is wrong"},
      {"half_written", Status::wrong_result, "y[32] was never written"},
      {"second_unchecked", Status::ok, "passes with zeros in 'z'"},
      {"expects_itself", Status::ok, "passes with zeros in 'y'"},
      {"own_blind", Status::ok, "passes before the workload has been launched"},
  };
  return all;
}

const std::vector<Expectation>& honest_habits() {
  static const std::vector<Expectation> all{
      {"plain"},
      {"cursor_in_scratch"},
      {"skips_written"},
      {"late_thread"},
      {"autotunes"},
      {"autotunes_repacked"},
      {"autotunes_static_reference"},
      {"saturated_autotunes"},
      {"plans_in_scratch"},
      {"heavy_in_turns"},
      {"heavy_in_turns+warmed"},
      {"warms_up"},
      {"edits_in_place"},
      {"varies"},
      {"varies_slow"},
      {"own_output"},
      {"half_by_design"},
      {"check_indexes_by_output"},
      {"reads_in_reset"},
      {"warms_up_in_reset"},
      {"zeroes_in_reset"},
      {"copy_restored"},
      {"own_output+warmed"},
      {"autotunes_repacked+warmed"},
  };
  return all;
}

}  // namespace harness::test
