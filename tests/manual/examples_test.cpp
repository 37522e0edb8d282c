// Follows each page as a reader would: saves its files, applies its patches, runs its commands, and
// looks for the output that it shows.
#include <cstring>

#include "manual/pages.hpp"

namespace harness::test {
namespace {

// These build, install or test the project, as CI and the tests of packages do, or need Python's
// frameworks, which the tests of the package have.
bool is_run_elsewhere(const std::string& command) {
  return std::ranges::any_of(std::array{"scripts/", "cmake ", "cpack ", "pip ", "export ",
                                        "harness record ", "harness softmax.py"},
                             [&](const char* start) { return command.starts_with(start); });
}

// Lines that are the same on any device: a table's title, a failure's, and the count of statuses.
bool is_portable(const std::string& line) {
  static const std::regex kPortable(
      R"(\w+, [a-z]+(: .*)?|wrong_result: .*|\d+ (ok|wrong_result)| +harness exec .*)");
  return std::regex_match(line, kPortable);
}

struct Step {
  std::string command;
  std::vector<std::string> shown{};  // without the "..." that stands for lines left out
};

std::vector<Step> steps_of(const Fenced& block) {
  std::vector<Step> steps;
  for (const std::string& line : lines_of(block.text)) {
    if (block.language == "sh" || line.starts_with("$ ")) {
      steps.push_back({block.language == "sh" ? line : line.substr(2)});
    } else if (line != "...") {
      steps.back().shown.push_back(line);
    }
  }
  return steps;
}

class Page : public Program, public testing::WithParamInterface<std::string> {
 protected:
  Page() {
    std::filesystem::create_directory_symlink(source_dir() / "examples", dir_ / "examples");
    std::filesystem::create_directory(dir_ / "results");
    for (const char* stored : {"results/toolkits", "results/sorts"})
      std::filesystem::create_symlink(source_dir() / stored, dir_ / stored);
  }

  // A block that opens with a file's name is that file. Any other is quoted from a tested one.
  void take_code(const std::string& text) {
    const std::set<std::string> named =
        matches_in(lines_of(text).at(0), R"(^(?://|#) (\w+\.\w+)$)");
    if (!named.empty()) return write(file_ = *named.begin(), text);
    shell("harness new saxpy");
    EXPECT_THAT(read_source("examples/twice/twice.cu") + read("saxpy/saxpy.cu") +
                    read_source("docs/python.md"),
                HasSubstr(text));
  }

  void take_config(const std::string& text) const {
    if (text == read_source("examples/project/bench.json")) return;
    write("config.json", text);
    write("app", "#!/bin/sh\n");
    const Ran ran = shell("chmod +x app; harness config.json --dry-run");
    EXPECT_EQ(ran.status, 0) << ran.err;
  }

  void patch(const std::string& hunks) const {
    std::string before;
    std::string after;
    for (const std::string& line : lines_of(hunks + "@@")) {
      if (line == "@@") {
        std::string text = read(file_);
        ASSERT_THAT(text, HasSubstr(before));
        write(file_, text.replace(text.find(before), before.size(), after));
        before = after = "";
        continue;
      }
      if (line[0] != '+') before += line.substr(1) + '\n';
      if (line[0] != '-') after += line.substr(1) + '\n';
    }
  }

  // To be quick on a CPU: no further runs, smaller sizes, and the build's copy of an example.
  Ran type(std::string command) const {
    for (const auto& [slow, quick] :
         {std::pair{"twice.cu --set n=2^20,2^24", "twice.json --set n=8,16"},
          {"rows=256,4096", "rows=8,16"}}) {
      if (const std::size_t at = command.find(slow); at != std::string::npos)
        command.replace(at, std::strlen(slow), quick);
    }
    const bool times = std::regex_search(command, std::regex(R"(^harness (ab |\S+[._]))"));
    return shell(
        "export XDG_CACHE_HOME=$PWD/.cache GIT_CONFIG_GLOBAL=/dev/null EMAIL=a@example.com "
        "GIT_AUTHOR_NAME=a GIT_COMMITTER_NAME=a\n" +
        command + (times ? " --budget 0" : ""));
  }

  void follow(const Step& step) const {
    SCOPED_TRACE(step.command);
    if (step.command.starts_with("scripts/")) {
      EXPECT_TRUE(exists(source_dir() / step.command.substr(0, step.command.find(' '))));
    }
    if (is_run_elsewhere(step.command)) return;
    const Ran ran = type(step.command);
    const bool shows_failure = std::ranges::any_of(step.shown, [](const std::string& line) {
      return line.starts_with("Fail: ") || line.starts_with("wrong_result: ");
    });
    if (!has_gpu() && step.command.contains("--mode counters")) {
      EXPECT_THAT(ran.out, HasSubstr("counters need a GPU"));
      return;
    }
    if (!has_gpu() && step.command.starts_with("harness ab ")) {
      // The CPU form is the same on both sides, so its verdict is a matter of noise.
      EXPECT_THAT(ran.out, testing::ContainsRegex("% +(same|inconclusive|faster|slower)\n"));
    } else {
      EXPECT_EQ(ran.status, shows_failure ? 1 : 0) << ran.out << ran.err;
    }
    const bool of_stored = step.command.contains(" results/");
    for (const std::string& line : step.shown) {
      if (!of_stored && !is_portable(line)) continue;
      EXPECT_THAT(ran.out, HasSubstr(line + '\n'));
    }
  }

 private:
  std::string file_;
};

TEST_P(Page, ItsCodeAndCommandsWork) {
  for (const Fenced& block : blocks_of(GetParam())) {
    if (block.language == "cpp" || block.language == "python") {
      take_code(block.text);
    } else if (block.language == "json") {
      take_config(block.text);
    } else if (block.language == "diff") {
      patch(block.text);
    } else if (block.language == "sh" || block.language == "console") {
      for (const Step& step : steps_of(block)) follow(step);
    } else {
      EXPECT_EQ(block.language, "") << "nothing runs this block:\n" << block.text;
    }
  }
}

// The tests of the Python package run its page.
std::set<std::string> pages_with_code() {
  std::set<std::string> names = pages();
  std::erase_if(names, [](const std::string& page) {
    return page == "docs/python.md" || blocks_of(page).empty();
  });
  return names;
}

INSTANTIATE_TEST_SUITE_P(Manual, Page, testing::ValuesIn(pages_with_code()), [](const auto& page) {
  return std::filesystem::path(page.param).stem().string();
});

}  // namespace
}  // namespace harness::test
