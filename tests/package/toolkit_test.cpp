// What the build chooses on machines that are not at hand: architectures, toolkit and host
// compiler.
#include "script.hpp"

namespace harness::test {
namespace {

using testing::AllOf;

class Toolkits : public Script {
 protected:
  void fake_gpus(const std::string& capabilities, const std::string& driver = "13.0") const {
    fake("nvidia-smi",
         fmt::format(
             R"((($#)) && printf '%s\n' {} || echo '| Driver Version: 1.2  CUDA Version: {} |')",
             capabilities, driver));
  }

  // Prints the architectures for an nvcc that knows `codes`.
  Ran architectures(const std::string& codes, const std::string& options = "") const {
    fake("listing-nvcc", "printf 'sm_%s\\n' " + codes);
    write("choose.cmake", R"(cmake_minimum_required(VERSION 4.4)
include(${SOURCE}/cmake/HarnessArchitectures.cmake)
harness_choose_architectures()
execute_process(COMMAND printf %s "${CMAKE_CUDA_ARCHITECTURES}"))");
    return script("cmake \"-DSOURCE=$source\" -DCMAKE_CUDA_COMPILER=listing-nvcc " + options +
                  " -P choose.cmake");
  }

  // Runs a function of the scripts, with a conda that only keeps its arguments.
  Ran call(const std::string& function) const {
    fake("micromamba", R"(echo "$*" >>installed; mkdir -p "$5"/{conda-meta,bin}
        ln -s /bin/true "$5/bin/$(uname -m)-conda-linux-gnu-g++")");
    return script(R"(unset CUDAHOSTCXX; HARNESS_BUILD_DIR=$PWD/made XDG_CACHE_HOME=$PWD/cache
        source "$source/scripts/common.sh"; )" +
                  function);
  }
};

constexpr const char* kCuda124 = "50 52 53 60 61 62 70 72 75 80 86 87 89 90";
constexpr const char* kCuda130 = "75 80 86 87 88 89 90 100 110 103 120 121";

TEST_F(Toolkits, AnOldDisplayCardIsLeftOut) {
  fake_gpus("6.1 9.0 9.0");
  const Ran ran = architectures(kCuda130);
  EXPECT_EQ(ran.out, "90a-real");
  EXPECT_THAT(ran.err, HasSubstr("sm_61"));
  EXPECT_EQ(architectures(kCuda124).out, "61-real;90a-real");
}

TEST_F(Toolkits, ANewerGpuGetsTheNearestCodeThatItRuns) {
  fake_gpus("12.0");
  EXPECT_EQ(architectures(kCuda124).out, "90-virtual");
  fake_gpus("10.3");
  EXPECT_EQ(architectures("90 100 101 120").out, "100-real");
}

TEST_F(Toolkits, WithNoGpuOnlyAQuickBuildHasOneArchitecture) {
  fake("nvidia-smi", "exit 9");
  const std::string version = "-DCMAKE_CUDA_COMPILER_VERSION=13.0";
  EXPECT_EQ(architectures(kCuda130, version).out, "75-real;80-real;90-real;100-real;120");
  EXPECT_EQ(architectures(kCuda130, version + " -DCMAKE_BUILD_TYPE=Quick").out, "75-virtual");
}

TEST_F(Toolkits, TheOneInstalledRunsOnTheDriverAndOnEveryGpu) {
  for (const auto& [gpus, driver, version] : {std::tuple{"9.0", "13.2", "13.2"},
                                              {"9.0 6.1", "13.0", "12.9"},
                                              {"7.0", "12.8", "12.8"},
                                              {"7.5", "13.0", "13.0"},
                                              {"8.6", "12.6", "12.6"},
                                              {"8.6", "12.2", "12.4"}}) {
    fake_gpus(gpus, driver);
    EXPECT_EQ(call("fitting_version").out, version + std::string("\n")) << gpus << " " << driver;
  }
  fake_gpus("8.6", "11.8");
  const Ran old = call("fitting_version");
  EXPECT_EQ(old.status, 2);
  EXPECT_THAT(old.err, HasSubstr("Update it"));
}

TEST_F(Toolkits, AllSidesGetAnotherHostCompilerIfOneNeedsIt) {
  fake("new-nvcc", "");
  fake("old-nvcc",
       "[[ $* =~ conda|--version ]] || { echo 'error: unsupported GNU version'; exit 1; }");
  fake("mine", "");
  EXPECT_EQ(call("host_compiler_for yes fakes/new-nvcc").out, "");
  EXPECT_THAT(call("CUDAHOSTCXX=mine host_compiler_for yes fakes/old-nvcc").out,
              testing::EndsWith("/mine\n"));
  const Ran told = call("host_compiler_for no fakes/old-nvcc");
  EXPECT_EQ(told.status, 2);
  EXPECT_THAT(told.err, HasSubstr("CUDAHOSTCXX"));
  EXPECT_FALSE(exists(dir_ / "installed"));

  const Ran both = call("host_compiler_for yes fakes/old-nvcc fakes/new-nvcc");
  EXPECT_THAT(both.out, HasSubstr("cache/harness/gcc-13/bin/"));
  EXPECT_THAT(both.err, HasSubstr("unsupported GNU version"));
  EXPECT_THAT(read("installed"), AllOf(HasSubstr("gxx_impl_"), HasSubstr("sysroot_")));
  EXPECT_EQ(call("host_compiler_for no fakes/old-nvcc").out, both.out);
}

TEST_F(Toolkits, TheNewestHostCompilerThatWorksComesBeforeAnInstallation) {
  fake("picky-nvcc", "[[ $* =~ g\\+\\+-1[78]|--version ]]");
  for (const char* gxx : {"g++-17", "g++-18", "g++-19"}) fake(gxx, "");
  EXPECT_THAT(call("host_compiler_for yes fakes/picky-nvcc").out, testing::EndsWith("g++-18\n"));
  EXPECT_FALSE(exists(dir_ / "installed"));
}

TEST_F(Toolkits, TheProgramGivesNvccAHostCompilerAndTheDoctorTriesIt) {
  fake("g++-19", R"(exec "$REAL_GXX" "$@")");
  fake("picky-nvcc", R"([[ $* =~ g\+\+-19|--version ]] || exit; exec "$REAL_NVCC" "$@")");
  fake("broken-nvcc", R"([[ $* != *twice.cu* ]] || { echo 'error: no headers'; exit 1; })");
  const Ran ran = script(R"(export XDG_CACHE_HOME=$PWD/cache REAL_GXX=$(host_gxx) REAL_NVCC=$CUDACXX
      unset CUDAHOSTCXX
      CUDACXX=picky-nvcc "$build/bin/harness" doctor >works || true
      ! CUDACXX=broken-nvcc "$build/bin/harness" doctor)");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_THAT(read("works"), HasSubstr("ok: nvcc compiles"));
  EXPECT_THAT(ran.out, AllOf(HasSubstr("PROBLEM"), HasSubstr("no headers")));
}

TEST_F(Toolkits, RunBuildsOnlyThePluginsThatItsConfigsName) {
  fake("ninja", R"(echo "${*:3}" >targets)");
  fake("dpkg-query", "echo installed");
  write("made/build.ninja", "");
  write("made/CMakeCache.txt", "HARNESS_PRESET:STRING=quick\n");
  write("mine.json", R"({"workloads": [{"plugin": "twice"}, {"plugin": "my_mtgp"}]})");
  for (const auto& [arguments, targets] :
       {std::pair{"configs/mtgp.json", "harness mtgp\n"},
        {"failures/wrong_gpu", "harness sort_wrong_gpu thrust_sort\n"},
        {"run mine.json --budget 0", "harness twice\n"},
        {"history results/toolkits/12.4.json", "harness\n"},
        {"diff results/toolkits/12.4.json b.json", "harness\n"}}) {
    const Ran ran = script(fmt::format(R"(mkdir -p made/bin; cp "$build/plugins.txt" made
        ln -sf /bin/true made/bin/harness; HARNESS_BUILD_DIR=$PWD/made "$source/scripts/run" {})",
                                       arguments));
    EXPECT_EQ(ran.status, 0) << ran.err;
    EXPECT_EQ(read("targets"), targets);
  }
}

TEST_F(Toolkits, ListedArchitecturesKeepTheirSuffixes) {
  const Ran ran = script(R"(codes=90a; ! nvcc --help | grep -q sm_100f || codes+=' 100f'
      for each in $codes; do flags+=" -gencode=arch=compute_$each,code=[sm_$each,compute_$each]"; done
      echo '__global__ void kernel() {}' >kernel.cu
      nvcc $flags -Xcompiler -fPIC -c kernel.cu
      cc -fPIC -DANSWER=1 -I "$build/include" -c "$source/tests/plugins/plain_c.c"
      mkdir made; nvcc $flags --no-device-link -shared kernel.o plain_c.o -o made/suffixed.so
      "$build/bin/harness" list --plugin-dir made | grep -A1 ^suffixed; echo "$codes" >codes)");
  ASSERT_EQ(ran.status, 0) << ran.err;
  EXPECT_THAT(ran.out, HasSubstr(read("codes") == "90a\n"
                                     ? "for sm_90a, compute_90a"
                                     : "for sm_90a, sm_100f, compute_90a, compute_100f"));
}

}  // namespace
}  // namespace harness::test
