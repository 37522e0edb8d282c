#include <gmock/gmock.h>

#include "compare/compared.hpp"
#include "compare/kernel_pairs.hpp"
#include "result/kernel_name.hpp"

namespace harness::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Kernel kernel(const std::string& name, double ns, const std::string& hash) {
  return {.name = name, .calls = 1, .total_ns = 1, .code_hash = hash, .run_ns = {ns, ns, 9 * ns}};
}

Case with(double ns, std::vector<Kernel> kernels) {
  Case result = timed(1, ns);
  result.kernels = std::move(kernels);
  return result;
}

TEST(Kernels, ASlowdownNamesTheKernelAndTheInstructionsThatCame) {
  Case was = with(3e6, {kernel("light(int)", 1e6, "a"), kernel("steady()", 2e6, "s")});
  Case is = with(4e6, {kernel("steady()", 2e6, "s"), kernel("light(int)", 2e6, "b")});
  was.kernels[0].instructions = {{"integer", 5}, {"branch", 2}};
  was.kernels[0].opcodes = {{"IMAD", 5}, {"BRA", 2}};
  was.kernels[0].occupancy = 1;
  is.kernels[1].instructions = {{"integer", 6}, {"branch", 2}};
  is.kernels[1].opcodes = {{"IMAD", 4}, {"BREV", 2}, {"BRA", 2}};
  is.kernels[1].occupancy = 0.5;
  EXPECT_THAT(
      Compared(was, is).said,
      AllOf(HasSubstr("1.00 ms went to kernel light: 1.00 ms -> 2.00 ms; its code changed"),
            HasSubstr("7 -> 8 instructions (integer 5 -> 6); came: 2 BREV; went: 1 IMAD"),
            HasSubstr("occupancy 100% -> 50%"), Not(HasSubstr("steady")), Not(HasSubstr("host"))));
  EXPECT_THAT(Compared(is, was).said, HasSubstr("1.00 ms was saved in kernel light"));
}

TEST(Kernels, ManyThatWereOnlyReorderedShareALine) {
  const auto built = [](const std::string& by, int local_bytes) {
    Case result = timed(1, 1e6);
    for (const std::string name : {"a", "b", "c", "d", "spilling"}) {
      result.kernels.push_back(kernel(name + "()", 1e5, by + name));
      result.kernels.back().instructions = {{"integer", 5}};
    }
    result.kernels.back().local_bytes = local_bytes;
    return result;
  };
  EXPECT_THAT(Compared(built("old", 0), built("new", 8)).said,
              AllOf(HasSubstr("of 4 kernels: a, b, c, d"), HasSubstr("kernel spilling: local"),
                    Not(HasSubstr("kernel b"))));
}

TEST(Kernels, IdenticalCodePointsElsewhere) {
  const Case was = with(1e6, {kernel("k()", 1e6, "a")});
  EXPECT_THAT(Compared(was, with(2e6, {kernel("k()", 2e6, "a")})).said,
              HasSubstr("identical, so look at the driver, the clock or the launch"));
  EXPECT_THAT(Compared(was, with(2e6, {kernel("k()", 1e6, "a")})).said,
              HasSubstr("1.00 ms went to copies, the gaps between kernels or the host"));
  EXPECT_THAT(Compared(was, with(2e6, {kernel("k()", 2e6, "")})).said, Not(HasSubstr("code")));
  EXPECT_THAT(Compared(was, was).said, Not(HasSubstr("kernel")));
}

TEST(Kernels, InstancesOfOneTemplatePairWithTheirLikes) {
  const Case was =
      with(1, {kernel("void cub::CUB_200302_900_NS::Sort<Policy<int>, int>()", 1, "a"),
               kernel("void cub::CUB_200302_900_NS::Sort<Policy<long>, long>()", 2, "b"),
               kernel("old_name()", 3, "c")});
  const Case is = with(1, {kernel("void cub::_V_300200_SM_900::d::Sort<hub<long>, long>()", 2, "d"),
                           kernel("void cub::_V_300200_SM_900::d::Sort<hub<int>, int>()", 1, "e"),
                           kernel("new_name()", 3, "c")});
  std::vector<std::string> labels;
  for (const KernelPair& pair : pair_kernels(was, is)) {
    EXPECT_EQ(time_of(pair.before), time_of(pair.after)) << pair.label;
    labels.push_back(pair.label);
  }
  EXPECT_THAT(labels, ElementsAre("Sort<int>", "Sort<long>", "new_name"));
}

TEST(Kernels, AWrapperKeepsItsTellingArgument) {
  const std::string tf32 =
      "void cutlass::Kernel2<cutlass_80_tensorop>(cutlass_80_tensorop::Params)";
  const std::string fp32 = "void cutlass::Kernel2<cutlass_80_simt>(cutlass_80_simt::Params)";
  EXPECT_THAT(Compared(with(1, {kernel(tf32, 1, "a")}), with(1, {kernel(fp32, 1, "b")})).said,
              AllOf(HasSubstr("kernel gone: Kernel2<cutlass_80_tensorop>"),
                    HasSubstr("kernel added: Kernel2<cutlass_80_simt>")));
  EXPECT_THAT(distinct_names({"k<1, 2>()", "k<2, 1>()", "k<1, 2>()"}),
              ElementsAre("k", "k #2", "k"));
}

TEST(Kernels, PyTorchsTemplatesKeepTheirOperation) {
  const std::string start = "void at::native::vectorized_elementwise_kernel<4, at::native::";
  EXPECT_THAT(
      distinct_names(
          {start + "(anonymous "
                   "namespace)::lerp_scalar_kernel(at::TensorIteratorBase&)::{lambda()#1}>(int)",
           start + "BinaryFunctor<float, float, float, "
                   "at::native::binary_internal::MulFunctor<float> > >(int)",
           start + "FillFunctor<float> >(int)", start + "FillFunctor<long> >(int)"}),
      ElementsAre("vectorized_elementwise_kernel<lerp_scalar_kernel>",
                  "vectorized_elementwise_kernel<MulFunctor>",
                  "vectorized_elementwise_kernel<FillFunctor float>",
                  "vectorized_elementwise_kernel<FillFunctor long>"));
  EXPECT_THAT(distinct_names({"run<4, x, y, (anonymous namespace)::lerp>()", "run<4, x, y, add>()",
                              "run<2, mul>()"})
                  .at(0),
              HasSubstr("lerp"));
}

TEST(Kernels, CountersThatMovedAreShown) {
  Case was = with(1, {kernel("k()", 1, "a")});
  Case is = was;
  was.kernels[0].counters = {{"dram_pct", 84}, {"l2_pct", 50}, {"load_sectors", 4}};
  was.kernels[0].bottleneck = {"dram", 0.84, {"streaming", "", ""}};
  is.kernels[0].counters = {{"dram_pct", 20}, {"l2_pct", 52}, {"load_sectors", 32}};
  is.kernels[0].bottleneck = {"l1", 0.9, {"uncoalesced", "", ""}};
  EXPECT_THAT(Compared(was, is).said,
              HasSubstr("kernel k: bound by dram (streaming) -> l1 (uncoalesced), "
                        "dram_pct 84 -> 20, load_sectors 4 -> 32"));
}

}  // namespace
}  // namespace harness::test
