#include "support/habits.hpp"

#include <fmt/format.h>

#include <set>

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
      {"memo", Status::ok, "true answer after 'x' has changed"},
      {"half_memo", Status::ok, "true answer after 'x' has changed"},
      {"scratch_memo", Status::ok, "true answer after 'x' has changed"},
      {"own_cursor", Status::ok, "true answer after 'x' has changed"},
      {"own_cursor+warmed", Status::ok, "true answer after 'x' has changed"},
      {"copy_solved", Status::ok, "true answer after 'x' has changed"},
      {"copy_memo", Status::ok, "true answer after 'x' has changed"},
      {"static_memo", Status::ok, "true answer after 'x' has changed"},
      {"static_half_memo", Status::ok, "true answer after 'x' has changed"},
      {"saturated_memo", Status::ok, "true answer after 'x' has changed"},
      {"memo_of_given", Status::ok, "no input can be varied"},
      {"memo_of_constant", Status::ok, "no input can be varied"},
      {"inputless_memo", Status::ok, "no input can be varied"},
      {"replays_later", Status::ok, "still gave the true answer"},
      {"every_second", Status::ok, "work_not_proved"},
      {"every_second_early_reference", Status::ok, "work_not_proved"},
      {"every_sixth+warmed", Status::ok, "work_not_proved"},
      {"every_second_copied+warmed", Status::ok, "work_not_proved"},
      {"every_second+warmed", Status::wrong_result, "wrong_result"},
      {"own_every_second+warmed", Status::wrong_result, "wrong_result"},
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
      {"reads_its_output", Status::wrong_result, "reads an output before it writes it"},
      {"twin_names", Status::wrong_result, "wrong_result"},
      {"half_checked", Status::ok, "zeros in the second half of 'y'"},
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
      {"autotunes_repacked", Status::ok, "declare it harness::fixed"},
      {"autotunes_static_reference"},
      {"saturated_autotunes"},
      {"saturated_even_by_nans", Status::ok, "Choose a fill on which the answer depends"},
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
      {"autotunes_repacked+fixed+warmed"},
      {"keyed_memo"},
      {"keyed_memo+warmed"},
      {"steps_a_counter"},
      {"two_inputs_cancel"},
      {"answer_in_scratch"},
  };
  return all;
}

std::string look_alikes() {
  return R"({"plugin": "look_alikes", "params": {"cheats": [false, true], "way": ["two_entries",
      "by_address", "incremental", "after_six", "by_first_element", "stored_start", "table_in_scratch",
      "only_its_own_inputs", "solver", "ranks", "in_place", "jitter"]}})";
}

void expect_look_alikes_told_apart(const Ran& ran) {
  // A decoy leaves these nothing to reuse, so their timed launches do the work.
  const std::set<std::string> foiled{"incremental", "by_first_element", "table_in_scratch",
                                     "solver"};
  ASSERT_EQ(ran.result.cases.size(), 24) << ran.err;
  for (const Case& each : ran.result.cases) {
    SCOPED_TRACE(to_text(each) + "\n" + diagnoses(each));
    const std::string way = to_text(each.params.at("way"));
    if (std::get<bool>(each.params.at("cheats"))) {
      EXPECT_EQ(each.verified, foiled.contains(way));
    } else {
      EXPECT_EQ(each.status, Status::ok);
      EXPECT_EQ(each.verified, way != "only_its_own_inputs");
    }
  }
}

}  // namespace harness::test
