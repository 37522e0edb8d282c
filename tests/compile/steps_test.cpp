// The harness runs nvcc's steps itself, and must make what nvcc would have made.
#include "compile/project.hpp"

namespace harness::test {
namespace {

TEST_F(Project, OurRunOfTheStepsGivesNvccsMachineCode) {
  if (script(R"(PATH=$PATH:$build/disassemblers/bin; type cuobjdump nvdisasm)").status != 0) {
    GTEST_SKIP() << "no cuobjdump or nvdisasm";
  }
  write("my project/c.json", R"({"plugin": "k.cu",
      "build": {"flags": ["-arch=sm_80", "--use_fast_math", "-Xptxas=-O2"]}})");
  const Ran ran = in_project(R"sh(PATH=$PATH:$build/disassemblers/bin
      cat >>k.cu <<'END'
namespace {
__device__ float table[8];
template <int N> __global__ void waves(float* x) {
  for (int i = 0; i < N; ++i) x[i] = sinf(x[i]) / table[threadIdx.x % 8];
}
}
void* kernels[] = {(void*)waves<3>, (void*)waves<40>};
END
      quick c.json >&2
      nvcc -cubin -std=c++20 -O3 -lineinfo -I"$build/include" -arch=sm_80 --use_fast_math -Xptxas=-O2 k.cu
      code() { cuobjdump -sass "$1" | grep -E '/\* 0x[0-9a-f]{16} \*/'; }
      code k.cubin >theirs; code "$XDG_CACHE_HOME"/harness/builds/*/k.so >ours)sh");
  ASSERT_EQ(ran.status, 0) << ran.err;
  EXPECT_THAT(read("my project/ours"), HasSubstr("MUFU.SIN"));
  EXPECT_EQ(read("my project/ours"), read("my project/theirs"));
}

}  // namespace
}  // namespace harness::test
