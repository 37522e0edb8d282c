// A git: side measures its revision's code, or is refused.
#include "compile/project.hpp"

namespace harness::test {
namespace {

using testing::AllOf;

class Sides : public Project {
 protected:
  // `compare FILE SIDE...` writes to ../out, whatever the times were.
  Ran in_repository(const std::string& text) const {
    return in_project(R"(git init -q; printf 'build\nresults\n' >.gitignore
        compare() { quick ab "$@" -o ../out --allow slower,inconclusive; }
        )" + text);
  }

  std::string answer_of(const std::string& side) const {
    return to_text(result("../out/" + side + ".json").cases.at(0).metrics.at("answer"));
  }

  // The answer comes from a library, which is built from part.c and number.h.
  void write_library() const {
    write("my project/answer.h", "extern \"C\" int part();\n#define ANSWER part()\n");
    write("my project/part.c", "#include \"number.h\"\nint part(void) { return NUMBER; }\n");
    write("my project/number.h", "#define NUMBER 1\n");
  }
};

TEST_F(Sides, AFileOfTheWorkingTreeIsRefusedByNameUntilItIsListed) {
  write("my project/c.json", R"({"plugin": "k.cpp", "build": {"flags": ["-Ibuild"]}})");
  write("my project/listed.json",
        R"({"plugin": "k.cpp", "build": {"flags": ["-Ibuild"], "from_working_tree": "build/"}})");
  const Ran ran = in_repository(R"(mkdir build; mv answer.h build; commit one
      ! compare c.json git:HEAD . || exit
      compare listed.json git:HEAD .
      ln -s "$PWD/number.h" answer.h; echo '#define ANSWER 2' >number.h; commit link
      ! compare k.cpp git:HEAD .)");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_THAT(ran.err, AllOf(HasSubstr("git:HEAD would use build/answer.h of the working tree"),
                             HasSubstr("git:HEAD would use number.h"),
                             HasSubstr("build.from_working_tree")));
  EXPECT_EQ(answer_of("git-HEAD"), "1");
}

TEST_F(Sides, SearchPathsAndLinksLeadIntoTheRevisionEvenFromAHook) {
  const Ran ran = in_repository(
      R"(mkdir v1 v2 bench; mv answer.h v1; mv k.cpp bench; ln -s v1 current; commit one
      echo '#define ANSWER 2' >v2/answer.h; ln -sfn v2 current; echo '#define ANSWER 3' >v1/answer.h; top=$PWD
      (cd bench; GIT_DIR=$top/.git CPATH=$top/current quick ab k.cpp git:HEAD . -o ../../out --allow slower,inconclusive))");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_EQ(answer_of("git-HEAD"), "1");
  EXPECT_EQ(answer_of("bench"), "2");
  EXPECT_TRUE(result("../out/git-HEAD.json").revision.value().clean);
  EXPECT_FALSE(result("../out/bench.json").revision.value().clean);
}

TEST_F(Sides, ANewBenchmarkRunsOnOldCodeButNeverOnNone) {
  const Ran ran = in_repository(R"(commit one; echo '#define ANSWER 2' >answer.h
      mkdir bench; cp k.cpp bench/new.cpp; sed 's/#include "answer.h"/#define ANSWER 3/' k.cpp >alone.cpp
      compare bench/new.cpp git:HEAD . -I .
      ! compare alone.cpp git:HEAD .)");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_EQ(answer_of("git-HEAD"), "1");
  EXPECT_THAT(ran.out, HasSubstr("git:HEAD lacks bench/new.cpp"));
  EXPECT_THAT(ran.err, HasSubstr("would measure nothing of the revision"));
}

// The makefile does not know of number.h.
TEST_F(Sides, EachSideBuildsAndLoadsItsOwnLibraryWhateverItsFolderHeldBefore) {
  write_library();
  write("my project/Makefile",
        "build/libpart.so: part.c\n\tmkdir build; gcc -shared -fPIC $< -o $@; echo "
        ">>\"$$HOME/builds\"\n");
  write("my project/c.json",
        R"({"plugin": "k.cpp", "build": {"command": ["make"], "flags": ["-Lbuild", "-lpart"]}})");
  const Ran ran = in_repository(
      R"(commit one; echo '#define NUMBER 2' >number.h; commit two; echo '#define NUMBER 3' >number.h
      export LD_LIBRARY_PATH=$PWD/build
      for side in HEAD~1 HEAD HEAD; do compare c.json git:$side . >&2; done; wc -l <../builds)");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_EQ(answer_of("git-HEAD~1") + answer_of("git-HEAD") + answer_of("my project"), "123");
  EXPECT_EQ(ran.out, "3\n");
}

TEST_F(Sides, ABuildThatReachesOutOfItsTreeIsRefusedEveryTime) {
  write_library();
  const Ran ran =
      in_repository(R"sh(export XDG_CACHE_HOME=$HOME/cache; mkdir inc ../shared; mv number.h inc
      config() { echo "{\"plugin\": \"k.cpp\", \"build\": {\"command\": [\"make\", \"$1\"], \"flags\": [\"-L$2\", \"-lpart\"]}}"; }
      printf 'cc = gcc -shared -fPIC part.c\nlibpart.so:;$(cc) -I"%s/inc" -o $@\n' "$PWD" >Makefile
      printf 'listing:;$(cc) -MD -I"%s/inc" -o libpart.so\ninstall:;$(cc) -Iinc -o %s/shared/libpart.so\n' "$PWD" "$HOME" >>Makefile
      commit one
      for target in 'libpart.so .' 'libpart.so .' 'listing .' "install $HOME/shared"; do
        config $target >c.json
        { compare c.json git:HEAD git:HEAD 2>&1 || true; } | grep -oE 'use inc/number.h|written outside'
      done)sh");
  EXPECT_EQ(ran.out, "use inc/number.h\nuse inc/number.h\nuse inc/number.h\nwritten outside\n")
      << ran.err;
}

TEST_F(Sides, CMakeRebuildsOnlyWhatAnEditAffectsButForgetsOldOptions) {
  write("my project/CMakeLists.txt", R"(cmake_minimum_required(VERSION 4.4)
project(p NONE)
set(TENS 1 CACHE STRING "")
foreach(name a b)
  add_custom_command(OUTPUT ${name} DEPENDS ${name}.txt
    COMMAND cp ${CMAKE_SOURCE_DIR}/${name}.txt ${name} COMMAND printf ${name} >> $ENV{HOME}/made)
endforeach()
add_custom_target(both ALL DEPENDS a b)
file(WRITE ${CMAKE_BINARY_DIR}/tens ${TENS})
)");
  write("my project/c.json", R"({"command": ["sh", "show.sh"],
      "build": {"command": ["sh", "-c", "cmake -B build . && cmake --build build"]}})");
  write("my project/show.sh", "cat build/tens build/a >\"$HOME/shown\"\n");
  const Ran ran = in_repository(R"sh(echo 1 | tee a.txt >b.txt
      built() { commit next; : >../made; compare c.json git:HEAD git:HEAD >&2; echo $(cat ../shown) $(fold -w1 ../made | sort); }
      built; echo 2 >a.txt; built; sed -i 's/TENS 1/TENS 3/' CMakeLists.txt; built)sh");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_EQ(ran.out, "11 a a b b\n12 a a\n32 a a b b\n");
}

TEST_F(Sides, ACommandRunsTheRevisionsProgramOnTheWorkingTreesData) {
  write("my project/app.c", R"(#include <stdio.h>
int main(int n, char** words) { return !fopen(words[1], "r") || fprintf(fopen(words[2], "a"), "1\n") < 0; })");
  const Ran ran = in_repository(
      R"sh(commit one; sed -i 's/"1/"2/' app.c; echo >data
      command="\"command\": [\"{side}/app\", \"data\", \"$HOME/ran\"]"
      echo "{$command, \"build\": {\"command\": [\"gcc\", \"app.c\", \"-o\", \"$PWD/app\"]}}" >built.json
      echo "{$command}" >unbuilt.json
      compare built.json git:HEAD . >&2; sort -u ../ran
      ! compare unbuilt.json git:HEAD .)sh");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_EQ(ran.out, "1\n2\n");
  EXPECT_THAT(ran.err, HasSubstr("git:HEAD would use app of the working tree"));
}

// A filter of that name stands in for Git LFS.
TEST_F(Sides, OnlyTheLargeFilesThatABuildAsksForAreFetched) {
  const Ran ran = in_repository(
      R"(export GIT_CONFIG_NOSYSTEM=1
      echo weights >model.bin; printf '*.bin filter=lfs\nanswer.h filter=lfs\n' >.gitattributes
      commit one; rm .gitattributes
      git config filter.lfs.smudge 'echo %f >>"$HOME/fetched"; cat'
      compare k.cpp git:HEAD .)");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_EQ(read("fetched"), "answer.h\n");
}

TEST_F(Sides, ARangeGivesItsCommitsInOrderWithoutThoseThatDoNotCompile) {
  const Ran ran = in_repository(
      R"(commit one; for answer in 2 unfinished 4; do echo "#define ANSWER $answer" >answer.h; commit $answer; done
      compare k.cpp git:HEAD~3..
      for back in 0 2 3; do mv ../out/git-$(git rev-parse HEAD~$back | cut -c-10).json ../out/$back.json; done
      ! compare k.cpp git:HEAD..HEAD~1 && ! compare k.cpp git:HEAD~2..HEAD~1)");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_EQ(answer_of("3") + answer_of("2") + answer_of("0"), "124");
  EXPECT_LT(result("../out/3.json").revision.value().committed,
            result("../out/2.json").revision.value().committed);
  EXPECT_THAT(ran.out, HasSubstr("was skipped"));
  EXPECT_THAT(ran.err, AllOf(HasSubstr("has no commits"), HasSubstr("does not compile")));
}

TEST_F(Sides, TheExampleProjectsGateCatchesAWrongAnswerInItsLibrary) {
  const Ran ran = in_repository(R"(cp -r "$source"/examples/project/. .; commit one
      sed -i 's/sums\[row\] = 0/sums[row] = 1/' src/rows.cu
      compare bench.json git:HEAD . --set rows=8)");
  ASSERT_EQ(ran.status, 1) << ran.out << ran.err;
  EXPECT_THAT(ran.out, testing::StartsWith("Fail: 1 broken"));
  EXPECT_TRUE(result("../out/git-HEAD.json").cases.at(0).verified);
}

}  // namespace
}  // namespace harness::test
