// Sources as targets, through the real program and the real nvcc.
#include <set>

#include "compile/project.hpp"

namespace harness::test {
namespace {

using testing::AllOf;

TEST_F(Project, ABuildIsReusedOnlyWhileItsInputsAreTheSame) {
  write("my project/flags.json",
        R"({"plugin": "k.cu", "build": {"flags": ["-I", "inc", "-DMORE=5"]}})");
  write("my project/inc/answer.h", "#define ANSWER MORE\n");
  const Ran ran = in_project(R"(quick k.cu -o 1.json & quick k.cu -o 1b.json; wait $!
      touch k.cu answer.h; quick k.cu -o 2.json
      cp -p answer.h kept; echo '#define ANSWER 2' >answer.h; touch -r kept answer.h; quick k.cu -o 3.json
      cp kept answer.h; quick k.cu -o 4.json
      rm answer.h; quick flags.json -o 5.json
      cp kept answer.h; quick flags.json -o 6.json
      "$build/bin/harness" diff 4.json 6.json --allow slower,inconclusive)");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_GT(result("1.json").cases.at(0).compilation.value().total_ns, 1e7);
  EXPECT_EQ(result("1.json").environment.plugins.at(0).hash,
            result("1b.json").environment.plugins.at(0).hash);
  EXPECT_EQ(answer_in("2.json"), "1 cached");
  EXPECT_EQ(answer_in("3.json"),
            "2");  // a header that only the host's pass reads, with its old time
  EXPECT_EQ(answer_in("4.json"), "1 cached");
  EXPECT_EQ(answer_in("5.json"), "5");
  EXPECT_EQ(answer_in("6.json"), "1");  // a new header hides the one that was read
  EXPECT_THAT(ran.out, HasSubstr("build flags: none -> -I inc -DMORE=5"));
}

TEST_F(Project, WhateverSteersTheCompilerOrTheLinkerRenewsABuild) {
  write("my project/c.json",
        R"({"plugin": "k.cpp", "build": {"flags": ["-Ifirst", "-Isecond", "-Lfirst",
      "-Lsecond", "-lpart", "--options-file", "nvcc.txt", "-Xcompiler=@gcc.txt", "more.c"]}})");
  write("my project/answer.h", R"(#include <deep/hundreds.h>
extern "C" int part();
extern "C" int more();
#define ANSWER (10000 * BY_NVCC + 1000 * BY_GCC + 100 * HUNDREDS + 10 * more() + part())
)");
  write("my project/second/deep/hundreds.h", "#define HUNDREDS 1\n");
  const Ran ran =
      in_project(R"sh(mkdir -p first/deep; echo -DBY_NVCC=1 >nvcc.txt; echo -DBY_GCC=1 >gcc.txt
      echo 'int more(void) { return 1; }' >more.c
      archive() { echo "int part(void) { return $2; }" | gcc -fPIC -c -x c - -o p.o; ar rcs $1/libpart.a p.o; }
      archive second 1
      for change in : : 'archive first 2' 'sed -i s/1/2/ more.c' \
          'echo "#define HUNDREDS 2" >first/deep/hundreds.h' 'sed -i s/1/2/ gcc.txt' 'sed -i s/1/2/ nvcc.txt'; do
        eval "$change"; quick c.json -o $((++n)).json
      done)sh");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  std::vector<std::string> answers;
  for (int n = 1; n <= 7; ++n) answers.push_back(answer_in(fmt::format("{}.json", n)));
  EXPECT_THAT(answers, testing::ElementsAre("11111", "11111 cached", "11112", "11122", "11222",
                                            "12222", "22222"));
}

TEST_F(Project, AHostCompilerInTheFlagsIsUsedInAnyTemporaryFolder) {
  write("my project/c.json", R"({"plugin": "k.cu", "build": {"flags": ["-ccbin", "./own++"]}})");
  write("my project/answer.h", "#define ANSWER OWN\n");
  const Ran ran = in_project(
      R"sh(printf '#!/bin/sh\nexec "%s" -DOWN=7 "$@"\n' "$(host_gxx)" >own++; chmod +x own++
      mkdir "../my tmp"; TMPDIR="$HOME/my tmp" quick c.json -o out.json)sh");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_EQ(answer_in("out.json"), "7");
}

TEST_F(Project, LinkTimeOptimisationNeedsNoArchitecture) {
  if (script("touch e.cu; nvcc -dlto -arch=sm_90 -shared -Xcompiler=-fPIC e.cu").status != 0)
    GTEST_SKIP() << "this toolkit has no libnvvm";
  write("my project/c.json", R"({"plugin": "k.cu", "build": {"flags": ["-dlto"]}})");
  const Ran ran = in_project("CUDAARCHS=90-real quick c.json -o out.json");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_THAT(result("out.json").environment.plugins.at(0).architectures,
              testing::Contains("sm_90"));
}

TEST_F(Project, ASourceWithNoConfigFindsItsHeadersAndLoadsTheLibraryThatItLinked) {
  write("my project/inc/answer.h", "extern \"C\" int part();\n#define ANSWER part()\n");
  const Ran ran = in_project(R"sh(mkdir src 'my lib' other; mv k.cpp src
      library() { echo "int part(void) { return $2; }" | gcc -shared -fPIC -x c - -o "$1/libpart.so"; }
      library 'my lib' 4; library other 5
      LD_LIBRARY_PATH=$PWD/other quick src/k.cpp -I inc -L 'my lib' -lpart -o out.json
      ! quick faults.so -lpart)sh");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_EQ(answer_in("out.json"), "4");
  EXPECT_THAT(ran.err, HasSubstr("-l needs a plugin that is a .cu or .cpp"));
}

TEST_F(Project, AHeaderThatChangesDuringACompileIsCompiledAgain) {
  const Ran ran = in_project(
      R"sh(printf '#!/bin/bash\n"%s" "$@" || exit\n[[ $* != *cudafe1.cpp* ]] || echo "#define ANSWER 2" >answer.h\n' "$(host_gxx)" >../g++
      chmod +x ../g++; export CUDAHOSTCXX=$PWD/../g++
      quick k.cu -o 1.json; quick k.cu -o 2.json)sh");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_EQ(answer_in("1.json"), "1");
  EXPECT_EQ(answer_in("2.json"), "2");
}

// The plugin holds each name as the host's pass made it, and as the device's did.
TEST_F(Project, BothPassesGiveEachFilesPrivateKernelOneName) {
  write("my project/more.cu",
        "namespace { __global__ void hidden() {} }\nvoid more() { hidden<<<1, 1>>>(); }\n");
  write("my project/c.json", R"({"plugin": "k.cu", "build": {"sources": ["more.cu"],
      "flags": ["-rdc=true", "-arch=sm_90"]}})");
  const Ran ran = in_project(R"(sed 's/more/other/' more.cu >>k.cu; quick c.json >&2
      grep -aoh '_GLOBAL__N__[[:alnum:]_]*6hidden' "$XDG_CACHE_HOME"/harness/builds/*/k.so | sort -u | wc -l)");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(ran.out, "2\n");
}

TEST_F(Project, AnErrorInEitherPassIsShownOnce) {
  const Ran ran = in_project(R"(cp k.cu good
      for pass in 'if 1' 'ifdef __CUDA_ARCH__' 'ifndef __CUDA_ARCH__'; do
        { cat good; printf '#%s\nint x = nowhere;\n#endif\n' "$pass"; } >k.cu
        { quick k.cu 2>&1 || true; } | grep -c '"nowhere" is undefined'
      done
      cp good k.cu; echo '{"plugin": "k.cu", "build": {"flags": ["-MD"]}}' >c.json; quick c.json >&2)");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(ran.out, "1\n1\n1\n");
}

TEST_F(Project, ACombinationThatDoesNotCompileFailsAlone) {
  write("my project/answer.h",
        "static_assert(A != 1, \"one will not do\");\n#define ANSWER (A * (B))\n");
  write(
      "my project/sweep.json",
      R"j({"plugin": "k.cu", "name": "sweep", "defines": {"A": [1, 2, 3], "B": "sizeof(\"$(x),\")"}})j");
  const Ran ran = in_project("quick sweep.json -o out.json");
  ASSERT_EQ(ran.status, 1) << ran.out << ran.err;
  const std::vector<Case> cases = result("out.json").cases;
  ASSERT_EQ(cases.size(), 3);
  EXPECT_THAT(diagnoses(cases[0]), AllOf(HasSubstr("compile_error"), HasSubstr("one will not do")));
  EXPECT_EQ(to_text(cases[1].metrics), "answer=12");
  EXPECT_EQ(to_text(cases[2].metrics), "answer=18");
  EXPECT_EQ(cases[2].params.at("A"), Value(std::int64_t{3}));

  const Ran repeated = in_project("\"$build/bin/\"" + cases[0].repeat);
  EXPECT_EQ(repeated.status, 2);
  EXPECT_THAT(repeated.err,
              AllOf(HasSubstr("k.cu does not compile with A=1"), HasSubstr("one will not do")));
}

TEST_F(Project, AGitSideIsTheCommitAndLeavesTheRepositoryAlone) {
  write("my project/c.json", R"({"plugin": "k.cu", "build": {"flags": ["-Ilib"]}})");
  const Ran ran = in_project(R"(mkdir lib; mv answer.h lib; (cd lib; git init -q; commit one)
      git init -q; commit one 2>/dev/null
      (cd lib; echo '#define ANSWER 2' >answer.h; commit two); git add lib
      echo '#define ANSWER 3' >lib/answer.h
      state() { find . -type f -printf '%p %s %T@\n' | sort; }
      state >../before
      quick ab c.json git:HEAD . -o ../out --allow slower
      state | diff ../before -
      ! quick ab c.json git:nowhere . && ! quick ab faults.so git:HEAD .)");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_EQ(answer_in("../out/git-HEAD.json"), "1");
  EXPECT_EQ(answer_in("../out/my project.json"), "3");
  EXPECT_THAT(ran.err,
              AllOf(HasSubstr("git:nowhere is not a revision"), HasSubstr("is not a .cu file")));
}

TEST_F(Project, CodeModeJudgesAnEditWithNoGpu) {
  if (script(R"(PATH=$PATH:$build/disassemblers/bin; type cuobjdump nvdisasm)").status != 0) {
    GTEST_SKIP() << "no cuobjdump or nvdisasm";
  }
  const Ran ran = in_project(R"(CUDAARCHS=90-real
      echo '__global__ void scale(float* x) { *x = *x * FACTOR; }' >>k.cu; git init -q; commit one
      sed -i 's/\* FACTOR/\/ FACTOR/' k.cu
      quick ab k.cu git:HEAD . --mode code -D FACTOR=3,5 -o ../out)");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  std::set<std::string> hashes;
  for (const char* side : {"../out/git-HEAD.json", "../out/my project.json"}) {
    for (const Case& each : result(side).cases) hashes.insert(each.kernels.at(0).code_hash);
  }
  EXPECT_EQ(hashes.size(), 4);
}

TEST_F(Project, ACudaSideInstallsOnlyWhatTheMachineLacks) {
  fake("micromamba", R"(echo "$*" >>../installed; mkdir -p "$5"/{conda-meta,bin}
      printf '#!/bin/bash\nexec "%s" -DOTHER "$@"\n' "$CUDACXX" >"$5/bin/nvcc"; chmod +x "$5/bin/nvcc")");
  write("my project/answer.h", "#ifdef OTHER\n#define ANSWER 2\n#else\n#define ANSWER 1\n#endif\n");
  const Ran ran = in_project(R"sh(own=$(nvcc --version | sed -n 's/.*release \([0-9.]*\),.*/\1/p')
      quick ab k.cu "cuda:$own" cuda:99.1 -o out --allow slower; mv "out/cuda-$own.json" own.json
      ! quick ab k.cu . cuda:latest)sh");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_EQ(answer_in("own.json"), "1");
  EXPECT_EQ(answer_in("out/cuda-99.1.json"), "2");
  const std::string installed = read("installed");
  EXPECT_THAT(installed, HasSubstr("cuda-version=99.1"));
  EXPECT_EQ(std::count(installed.begin(), installed.end(), '\n'), 1);
  EXPECT_THAT(ran.err, HasSubstr("latest is neither a version"));
}

TEST_F(Project, ADryRunStartsNoProgramThatTheConfigNames) {
  fake("planted", "touch started");
  write("my project/c.json", R"j({"plugin": "k.cu", "defines": {"A": {"from": 1, "to": 40}},
      "build": {"flags": ["-ccbin", "planted", "-DB=$(planted)", "-Xcompiler=-wrapper,planted"],
          "command": ["planted"]}})j");
  write("my project/p.json", R"({"command": ["./unbuilt"], "build": {"command": ["planted"]}})");
  const Ran ran = in_project("quick c.json --dry-run; quick p.json --dry-run; test ! -e started");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_THAT(ran.out, HasSubstr("40 cases"));
}

TEST_F(Project, TheTiledExampleNamesAWinnerForEachType) {
  const Ran ran = in_project(
      R"(quick "$source/examples/tiled/tiled.json" --set n=24,TILE=32,PATCH=2,DEPTH=8 -o out.json)");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_THAT(ran.out, AllOf(HasSubstr("Best TILE, PATCH, DEPTH of tiled"), HasSubstr("3 ok")));
  std::map<std::string, double> errors;
  for (const Case& each : result("out.json").cases) {
    EXPECT_TRUE(each.verified) << diagnoses(each);
    errors[to_text(each.params.at("type"))] = each.worst_error.at("c");
  }
  EXPECT_LT(100 * errors.at("float"), errors.at("half"));
  EXPECT_LT(2 * errors.at("half"), errors.at("bfloat16"));
}

TEST_F(Project, BadInputIsNamed) {
  for (const auto& [config, words] : std::map<std::string, std::string>{
           {R"({"plugin": "gone.cu"})", "gone.cu does not exist"},
           {R"({"plugin": "k.cu", "build": {"sources": "gone.cu"}})", "gone.cu does not exist"},
           {R"({"plugin": "k.cu", "build": {"flag": []}})", "did you mean 'flags'"},
           {R"({"plugin": "k.cu", "build": {"flags": "--no-such-flag"}})", "no-such-flag"},
           {R"({"plugin": "k.cu", "defines": {"A B": 1}})", "cannot name a macro"},
           {R"({"plugin": "k.cu", "defines": {"A": "1\n#include <x>"}})", "one line"},
           {R"({"plugin": "k.cu", "defines": {"A": {"from": 1, "to": 20000}}})",
            "more than 10000 builds"},
           {R"({"plugin": "twice", "defines": {"A": 1}})", "needs a plugin that is a .cu"},
           {R"({"plugin": "twice", "build": {"flags": "-G"}})", "build.flags needs a plugin"},
           {R"({"plugin": "k.cu", "build": {"command": "make all"}})", "a list of a program"},
           {R"({"plugin": "k.cu", "build": {"command": ["no-such-make"]}})", "no-such-make"},
           {R"({"plugin": "twice", "best": "m"})", "did you mean 'n'"}}) {
    write("my project/c.json", config);
    const Ran ran = in_project("quick c.json");
    EXPECT_EQ(ran.status, 2) << config;
    EXPECT_THAT(ran.err, HasSubstr(words));
  }
}

}  // namespace
}  // namespace harness::test
