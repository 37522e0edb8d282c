#include <fmt/format.h>

#include <sstream>

#include "base/text.hpp"
#include "compare/sass_diff.hpp"
#include "cuda/cubin/cubin.hpp"
#include "cuda/cubin/store.hpp"
#include "result/kernel_name.hpp"
#include "support/program.hpp"

namespace harness::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Key;

class Compiled : public Program {
 protected:
  Compiled() {
    setenv("XDG_CACHE_HOME", (dir_ / "cache").c_str(), 1);
    write("sample.cu", read_source("tests/code/sample.cu"));
  }

  void nvcc(const std::string& arguments) const {
    const Ran ran = shell(fmt::format(NVCC " " NVCC_FLAGS " -I'{}/harness/include' {}",
                                      source_dir().string(), arguments));
    ASSERT_EQ(ran.status, 0) << ran.err;
  }

  // By short name.
  std::map<std::string, Kernel> kernels_of(const std::string& arguments) const {
    nvcc("-cubin -o out.cubin " + arguments);
    std::map<std::string, Kernel> kernels;
    for (const KernelCode& code : kernels_in(read("out.cubin"))) {
      Kernel& kernel = kernels[short_name(demangled(code.symbol))];
      kernel.registers = code.registers;
      kernel.local_bytes = code.local_bytes;
      describe_code(code, kernel);
    }
    return kernels;
  }
};

TEST_F(Compiled, TheHashFollowsTheInstructionsAlone) {
  write("elsewhere/other.cu", read("sample.cu"));
  const auto plain = kernels_of("-arch=sm_90 sample.cu");
  const auto moved = kernels_of("-arch=sm_90 -lineinfo -DNEIGHBOURS -DREVERSED elsewhere/other.cu");
  ASSERT_EQ(plain.size(), 4);
  for (const auto& [name, kernel] : plain) {
    EXPECT_EQ(kernel.code_hash == moved.at(name).code_hash, name != "light") << name;
  }
  EXPECT_THAT(moved.at("light").opcodes, Contains(std::pair("BREV", 1)));
}

TEST_F(Compiled, TheHashCoversAFunctionThatWasCompiledApart) {
  EXPECT_NE(kernels_of("-arch=sm_90 -rdc=true sample.cu").at("hidden").code_hash,
            kernels_of("-arch=sm_90 -rdc=true -DOTHER_CALLEE sample.cu").at("hidden").code_hash);
}

TEST_F(Compiled, TheHashCoversTheConstantsThatAKernelReads) {
  write("k.cu", R"(__constant__ float weights[4] = {1, 2, 3, 4}, left, right, scales[2] = {1, N};
      static __device__ float steps[3] = {1, 2, N};
      __global__ void element(float* x) { *x *= weights[N]; }
      __global__ void variable(float* x) { *x *= N == 1 ? left : right; }
      __global__ void value(float* x) { *x *= scales[threadIdx.x]; }
      __global__ void global(float* x) { *x *= steps[threadIdx.x]; }
      __global__ void literal(double* x) { *x = (*x * 0.123456789 + 0.7654321 * N) * *x + 0.11; }
      __global__ void untouched(float* x) { *x *= weights[3]; })");
  for (const char* architecture : {"-arch=sm_80", "-arch=sm_90"}) {
    const auto before = kernels_of(fmt::format("{} -DN=1 k.cu", architecture));
    for (const auto& [name, kernel] : kernels_of(fmt::format("{} -DN=2 k.cu", architecture))) {
      EXPECT_EQ(kernel.code_hash == before.at(name).code_hash, name == "untouched")
          << name << architecture;
    }
    EXPECT_THAT(stored_code(before.at("element").code_hash).value().constants,
                testing::StartsWith("byte 4 of weights = "));
  }
}

TEST_F(Compiled, ADamagedCubinIsReadWithoutHarm) {
  nvcc("-cubin -o out.cubin -arch=sm_90 sample.cu");
  const std::string whole = read("out.cubin");
  EXPECT_TRUE(kernels_in("").empty());
  EXPECT_TRUE(kernels_in(read("sample.cu")).empty());
  for (std::size_t at = 0; at < whole.size(); at += 13) {
    std::string damaged = whole;
    damaged[at] = '\xff';
    EXPECT_LE(kernels_in(damaged).size(), 10);
    EXPECT_LE(kernels_in(whole.substr(0, at)).size(), 4);
  }
}

class Disassembled : public Compiled {
 protected:
  void SetUp() override {
    if (shell("PATH=$PATH:" + (build_dir() / "disassemblers/bin").string() +
              ":$(dirname " NVCC
              "); for tool in cuobjdump nvdisasm; do ln -s $(command -v $tool) $tool && test -x "
              "$tool || exit; done")
            .status != 0) {
      GTEST_SKIP() << "no cuobjdump or nvdisasm";
    }
  }

  // The C plugin gives the entry.
  void build(const std::string& folder, const std::string& flags) const {
    std::filesystem::create_directory(dir_ / folder);
    nvcc(
        fmt::format("-shared -Xcompiler -fPIC -DANSWER=1 {} sample.cu '{}/tests/plugins/plain_c.c' "
                    "-o {}/plain_c.so",
                    flags, source_dir().string(), folder));
    write("c.json", R"({"plugin": "plain_c", "cache": ["cold", "warm"], "modes": ["code"]})");
  }
};

TEST_F(Disassembled, OperationsAreThoseThatNvdisasmPrints) {
  std::istringstream architectures(shell(NVCC " --list-gpu-code").out);
  const std::set<std::string> tried{"sm_75", "sm_86", "sm_90", "sm_100", "sm_120"};
  for (std::string name; architectures >> name;) {
    if (!tried.contains(name)) continue;
    const auto kernels = kernels_of(fmt::format("-arch={} sample.cu", name));
    std::map<std::string, std::int64_t> counted;
    for (const auto& entry : kernels) {
      for (const auto& [opcode, count] : entry.second.opcodes) {
        counted[opcode.substr(0, opcode.find('.'))] += count;
      }
    }
    std::map<std::string, std::int64_t> printed;
    std::istringstream words(
        shell(R"(./nvdisasm -c out.cubin | sed -nE 's|.*\*/ +(@\S+ )?([A-Z0-9]+).*;|\2|p')").out);
    for (std::string word; words >> word;) ++printed[word];
    printed.erase("NOP");
    EXPECT_EQ(counted, printed) << name;
    EXPECT_THAT(kernels.at("medley").opcodes,
                AllOf(Contains(Key("LDG.128")), Contains(Key("STG.64"))));
    EXPECT_THAT(kernels.at("medley").instructions, Contains(std::pair("tensor", 1))) << name;
  }
}

TEST_F(Disassembled, AbReportsChangedCodeAndFailsOnNewSpills) {
  const std::string both =
      "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a";
  build("old", both);
  build("new", both + " -DREVERSED");
  build("tight", both + " -maxrregcount=32");
  const std::string ab = "PATH=$PWD:$PATH harness ab c.json -o out old ";
  const Ran changed = shell(ab + "new");
  EXPECT_EQ(changed.status, 0) << changed.err;
  EXPECT_THAT(changed.out, AllOf(HasSubstr("1 changed"), HasSubstr("new.sass.diff")));
  EXPECT_THAT(changed.out, HasSubstr("kernel light for sm_80: code changed"));
  EXPECT_THAT(read("out/new.sass.diff"),
              AllOf(HasSubstr("+++ light for sm_90a"), HasSubstr("+  BREV R, R\n"),
                    Not(HasSubstr("heavy"))));
  EXPECT_THAT(shell("harness diff out/old.json out/new.json").out, HasSubstr("came: 1 BREV"));
  const std::string html = "PATH=$PWD:$PATH harness diff out/old.json out/new.json --format html";
  EXPECT_THAT(shell(html).out, HasSubstr("+  BREV R, R"));
  EXPECT_THAT(shell("XDG_CACHE_HOME=$PWD/empty " + html).out, HasSubstr("not in this user"));
  EXPECT_THAT(shell("harness report out/old.json").out,
              AllOf(HasSubstr("for sm_80"), HasSubstr("medley"), Not(HasSubstr("verified"))));

  const Ran spilled = shell(ab + "tight");
  EXPECT_EQ(spilled.status, 1);
  EXPECT_THAT(spilled.out, AllOf(HasSubstr("spills: plain_c"), HasSubstr("bytes 0 ->")));
  EXPECT_THAT(
      shell("harness diff out/old.json out/tight.json --format json").out,
      testing::ContainsRegex("heavy for sm_90a: registers [^\"]*occupancy [0-9]+% -> 100%"));
  EXPECT_EQ(shell("harness diff out/old.json out/tight.json --allow spills").status, 0);
  EXPECT_EQ(shell("harness diff out/tight.json out/old.json").status, 0);
  EXPECT_THAT(shell("harness diff out/old.json out/old.json").out, HasSubstr("1 same"));
}

TEST_F(Disassembled, CodeThatCannotBeReadFailsWithItsCause) {
  const std::string config = R"({"plugin": "here/plain_c.so", "modes": ["code"]})";
  build("here", "-arch=compute_80 -code=compute_80");
  EXPECT_THAT(diagnoses(run(config).only()), HasSubstr("no_machine_code: the plugin has only PTX"));
  build("here", "-arch=sm_80");
  write("old/cuobjdump", "#!/bin/sh\necho 'Unknown compression'; exit 1\n");
  const Ran ran = run(config, "", "chmod +x old/cuobjdump; PATH=$PWD/old:$PATH");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(diagnoses(ran.only()), HasSubstr("cuobjdump failed: Unknown compression"));
  EXPECT_EQ(run(R"({"plugin": "plain_c", "modes": ["code"]})").only().status, Status::skipped);
}

TEST(Listing, LeavesOutAddressesAndTheNumbersOfRegisters) {
  EXPECT_EQ(plain_listing("\t.headerflags @\"EF_CUDA_SM90\"\n"
                          "  /*0000*/  LDG.E.U8 R12, desc[UR4][R2.64+0x10] ;\n"
                          "  /*0010*/  @!P1 FFMA R3, R4.reuse, c[0x0][0x210], RZ;\n"
                          "  /*0020*/  @P0 BRA 0x10 ;\n"
                          "  /*0030*/  NOP;\n"),
            "  LDG.E.U8 R, desc[UR][R.64+0x10]\nlabel:\n  @!P FFMA R, R, c[0x0][0x210], RZ\n"
            "  @P BRA label\n");
}

}  // namespace
}  // namespace harness::test
