// The harness as other people get it: packaged, moved and built against.
#include <set>

#include "result/files/result_file.hpp"
#include "script.hpp"

namespace harness::test {
namespace {

using testing::AllOf;

using Package = Script;

TEST_F(Package, RunsFromAnywhereAndBuildsANewProject) {
  const Ran ran = script(R"(cpack --config "$build/CPackConfig.cmake" -B packed >/dev/null
      tar xzf packed/harness-*.tar.gz; mv harness-* 'moved tree'; PATH="$PWD/moved tree/bin:$PATH"
      ldd 'moved tree/bin/harness' > libraries
      harness configs/nested_loops.json --mode timing --set outer=9 --budget 0
      harness diff results/*.json results/*.json
      harness new my-add; cd my-add
      cmake -B build >/dev/null; cmake --build build >/dev/null
      harness build/my-add.so --budget 0
      export XDG_CACHE_HOME=$PWD/cache
      harness my-add.json --budget 0 -o ../new.json
      '../moved tree/share/harness/scripts/get-toolkits' -h 2>../usage || true)");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_THAT(read("libraries"),
              AllOf(Not(HasSubstr("libcu")), HasSubstr("moved tree/bin/../lib/harness/libfmt")));
  EXPECT_THAT(read("usage"), HasSubstr("usage: scripts/get-toolkits"));
  EXPECT_TRUE(read_result(dir_ / "new.json").cases.at(2).verified);
}

TEST_F(Package, NoBinaryLooksForLibrariesInTheCurrentFolderOrNeedsThisMachinesCxxLibrary) {
  const Ran ran = script(R"(cd "$build"
      find bin libexec lib/harness/plugins -type f -exec readelf -d {} + |
        sed -n 's/.*R\(UN\)\?PATH.*\[\(.*\)\]/\2/p' | tr : '\n' >"$OLDPWD/entries"
      for program in bin/harness libexec/harness/harness-*; do ldd $program | grep 'libstdc++'; done)");
  ASSERT_EQ(ran.status, 0) << ran.err;
  EXPECT_THAT(read("entries"), testing::MatchesRegex("((/|\\$ORIGIN/)[^\n]*\n)+"));
  EXPECT_THAT(ran.out, testing::MatchesRegex("([^\n]*/lib/harness/libstdc[^\n]*\n)+"));
}

TEST_F(Package, TwiceBuildsWithNvccAloneAndRunsWhenDroppedIn) {
  const Ran ran = script(R"(mkdir dropped
      nvcc -std=c++20 -shared -Xcompiler -fPIC -I "$build/include" "$source/examples/twice/twice.cu" -o dropped/mine.so
      echo '{"plugin": "mine"}' > config.json
      "$build/bin/harness" config.json --plugin-dir dropped --budget 0)");
  EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
}

TEST_F(Package, FetchContentGivesHarnessAddPlugin) {
  write("user/CMakeLists.txt", R"(cmake_minimum_required(VERSION 4.4)
project(user LANGUAGES CXX CUDA)
include(FetchContent)
FetchContent_Declare(harness SOURCE_DIR ${SOURCE})
FetchContent_MakeAvailable(harness)
harness_add_plugin(twice ${SOURCE}/examples/twice/twice.cu)
)");
  const Ran ran = script(
      R"(cmake -S user -B made "-DSOURCE=$source" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON >/dev/null
      cmake --build made --target twice >/dev/null
      echo '{"plugin": "made/twice.so"}' > config.json
      "$build/bin/harness" config.json --budget 0)");
  EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_THAT(read("made/compile_commands.json"),
              AllOf(HasSubstr("-Wall"), Not(HasSubstr("-Werror"))));
}

TEST_F(Package, TheDebRunsFromAnywhereAndHasALicenceForEachLibrary) {
  if (shell("command -v dpkg-shlibdeps && command -v file").status != 0) GTEST_SKIP() << "no dpkg";
  const Ran ran = script(R"(cpack --config "$build/CPackConfig.cmake" -G DEB -B packed >/dev/null
      dpkg-deb --field packed/harness_*.deb Depends; dpkg-deb --extract packed/harness_*.deb root
      ldd root/usr/libexec/harness/harness-symbols >libraries
      root/usr/bin/harness examples/twice/twice.json --budget 0 >/dev/null)");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_THAT(ran.out, AllOf(HasSubstr("libc6"), Not(HasSubstr("libfmt"))));
  EXPECT_THAT(read("libraries"), AllOf(HasSubstr("harness/libdw"), HasSubstr("harness/libelf")));

  const std::string notices = read("root/usr/share/harness/NOTICES.md");
  const std::filesystem::path licences = "root/usr/share/harness/licences";
  std::set<std::string> folders{"boost", "cli11", "json"};  // those that are only headers
  for (const auto& file : std::filesystem::directory_iterator(dir_ / "root/usr/lib/harness")) {
    if (file.is_directory()) continue;
    const std::string name = file.path().filename();
    const std::string library = name.substr(3, name.find_first_of(".-") - 3);
    folders.insert(library == "dw" || library == "elf"         ? "elfutils"
                   : library == "stdc++" || library == "gcc_s" ? "gcc"
                                                               : library);
  }
  EXPECT_THAT(folders, testing::Contains("benchmark"));
  for (const std::string& folder : folders) {
    EXPECT_THAT(notices, HasSubstr("| `" + folder + "` |"));
    EXPECT_THAT(read(licences / folder / "copyright"), HasSubstr("Copyright"));
  }
  EXPECT_THAT(read(licences / "benchmark/Apache-2.0"), HasSubstr("TERMS AND CONDITIONS"));
}

}  // namespace
}  // namespace harness::test
