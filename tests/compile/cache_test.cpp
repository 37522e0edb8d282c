// The cache's bound, and the small readers behind a compile.
#include "target/compile/cache.hpp"

#include <chrono>
#include <thread>

#include "base/error.hpp"
#include "support/program.hpp"
#include "target/compile/compiler.hpp"
#include "target/compile/flags.hpp"
#include "target/compile/inputs.hpp"

namespace harness::test {
namespace {

using testing::ElementsAre;

class Builds : public Program {
 protected:
  // Each of these stands for a run. The limit leaves room for two entries.
  BuildCache open() const { return {dir_ / "cache", 250'000}; }

  static void add(BuildCache&& cache, const std::string& name) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));  // past a tick of the files' clock
    cache.add(name, [](const std::filesystem::path& entry) {
      write_file(entry / "file", std::string(100'000, 'x'));
    });
  }

  std::string listed() const { return shell("cd cache; echo */").out; }
};

TEST_F(Builds, TheLeastRecentlyUsedGoFirst) {
  for (const char* name : {"a", "b"}) add(open(), name);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  ASSERT_TRUE(open().hold(dir_ / "cache/a"));
  write("cache/draft-of-a-killed-run/file", "");
  add(open(), "c");
  EXPECT_EQ(listed(), "a/ c/\n");
  EXPECT_FALSE(open().hold(dir_ / "cache/b"));
}

TEST_F(Builds, WhatAnotherRunHoldsStays) {
  add(open(), "a");
  BuildCache running = open();
  ASSERT_TRUE(running.hold(running.entries("a").at(0)));
  for (const char* name : {"b", "c", "d"}) add(open(), name);
  EXPECT_EQ(listed(), "a/ d/\n");
}

TEST_F(Builds, AClaimedEntryHasOneUserAndGoesOnlyOnceItIsFree) {
  {
    const Descriptor claim = open().claim(dir_ / "cache/side");
    EXPECT_FALSE(open().claim(dir_ / "cache/side"));
    write("cache/side/output", std::string(300'000, 'x'));
    open().remeasure(dir_ / "cache/side");
    EXPECT_EQ(listed(), "side/\n");
  }
  add(open(), "a");
  EXPECT_EQ(listed(), "a/\n");
}

TEST_F(Builds, AnEntryAppearsWholeAndOnce) {
  EXPECT_THROW(open().add("a", [](const auto&) { throw JobError("the disk is full"); }), JobError);
  EXPECT_EQ(listed(), "*/\n");
  for (const char* text : {"first", "second"}) {
    open().add("a", [&](const std::filesystem::path& entry) { write_file(entry / "file", text); });
  }
  EXPECT_EQ(read("cache/a/file"), "first");
  EXPECT_EQ(listed(), "a/\n");
}

TEST(Compiles, RulesGiveTheirFiles) {
  EXPECT_THAT(files_in_preprocessed("# 0 \"k.cu\"\n# 1 \"a \\\"b\\303\\251.h\" 1 3\nint x;\n# 9 "
                                    "\"from_line.y\"\n# 2 \"k.cu\" 2\n"),
              ElementsAre("k.cu", "a \"bé.h"));
  EXPECT_THAT(files_in_linker_rules("k.so: \\\n  a b.a \\\n  c.o\n\na b.a:\n\nc.o:\n"),
              ElementsAre("a b.a", "c.o"));
}

TEST(Compiles, FoldersAreFoundHoweverTheyAreWritten) {
  EXPECT_THAT(with_folders_joined({"-I", "a", "-Ib,c", "--include-path=d", "-L", "e", "-lf", "-I"}),
              ElementsAre("-Ia", "-Ib", "-Ic", "-Id", "-Le", "-lf", "-I"));
}

TEST(Compiles, TheFirstErrorIsNoWarning) {
  EXPECT_EQ(
      first_error("k.cu(1): warning #177-D: unused\nk.cu(2): error: no x\nk.cu(3): error: no y\n"),
      "k.cu(2): error: no x");
  EXPECT_EQ(first_error("ptxas error   : too much shared data\n"),
            "ptxas error   : too much shared data");
}

TEST(Compiles, ALongOutputKeepsBothEndsAndMarksTheCut) {
  EXPECT_EQ(abridged("short\n"), "short");
  EXPECT_THAT(abridged("first" + std::string(5000, '.') + "last"),
              testing::MatchesRegex("first\\.*\n.1009 bytes are left out here.\n\\.*last"));
}

TEST(Compiles, EachGpuGetsTheNearestCodeThatItRuns) {
  EXPECT_THAT(architecture_flags({75, 80, 90}, {86, 120, 80}),
              ElementsAre("-gencode=arch=compute_80,code=sm_80",
                          "-gencode=arch=compute_90,code=compute_90"));
  EXPECT_THROW(architecture_flags({75, 80, 90}, {61}), JobError);
}

}  // namespace
}  // namespace harness::test
