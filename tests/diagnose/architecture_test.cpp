// GPUs that are not at hand: their peaks, and the code that is built for them or read from them.
#include "result/architecture.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>

#include "cuda/cubin/instructions.hpp"
#include "target/compile/toolkit.hpp"

namespace harness {
namespace {

using testing::ElementsAre;

TEST(Architectures, EachHasItsWarpsAndPeaks) {
  for (const auto& [architecture, warps] : {std::pair{88, 48}, {101, 48}, {107, 32}, {110, 48}}) {
    EXPECT_EQ(most_warps(architecture), warps);
    EXPECT_GT(occupancy_allowed_by(64, architecture), 0);
    Device device;
    device.architecture = architecture;
    device.clock_mhz = 1000;
    device.processors = 2;
    EXPECT_EQ(flop_peaks_of(device).at(0).flops_per_s, 512e9);
  }
}

TEST(Architectures, AKnownGpuGetsItsOwnInstructionsAndAnotherNoTegras) {
  const std::vector known{75, 80, 86, 87, 90, 100, 101, 120};
  EXPECT_THAT(architecture_flags(known, {90}),
              ElementsAre("-gencode=arch=compute_90a,code=sm_90a"));
  EXPECT_THAT(architecture_flags(known, {86}), ElementsAre("-gencode=arch=compute_86,code=sm_86"));
  EXPECT_THAT(architecture_flags(known, {103}),
              ElementsAre("-gencode=arch=compute_100,code=sm_100"));
}

// The words are of tcgen05.mma, as ptxas 13.0 encodes it, and the names are nvdisasm's.
TEST(Architectures, BlackwellsTensorTypesAreToldApart) {
  using Words = std::array<std::uint64_t, 2>;
  std::string text;
  for (const Words words : {Words{0x00ff0408080075ea, 0x0061d80008000006},
                            Words{0x00ff0408080075ea, 0x0061d80008000106},
                            Words{0x00ff0408080075ea, 0x0061d80008000306},
                            Words{0x0006040a0a007dea, 0x0041f40008000308},
                            Words{0xc006040a0a0075ea, 0x0041f40008000008}}) {
    text.append(std::bit_cast<std::array<char, 16>>(words).data(), 16);
  }
  Kernel kernel;
  count_instructions(text, 100, kernel);
  EXPECT_THAT(kernel.opcodes, ElementsAre(std::pair("UTCHMMA", 1), std::pair("UTCIMMA", 1),
                                          std::pair("UTCOMMA", 1), std::pair("UTCQMMA", 2)));
}

}  // namespace
}  // namespace harness
