// That the passes really apply. That they keep results is for the kernel tests and random kernels.
#include <gtest/gtest.h>

#include "compiler/compiling.h"
#include "ir/analysis/divergence.h"
#include "ir/builder.h"
#include "ir/verifier.h"
#include "support/error.h"

namespace ilium::ir {
namespace {

const std::string kPixelHead = R"(il_ps_2_0
  dcl_output_generic o0
  dcl_cb cb0[1]
  dcl_resource_id(0)_type(2d,unnorm)
  dcl_literal l0, 0.0, 1.0, 2.0, -1.0
)";

const std::string kComputeHead = R"(il_cs_2_0
  dcl_num_thread_per_group 128
  dcl_lds_id(0) 2048
  dcl_raw_uav_id(0)
  dcl_literal l0, 0, 1, 2, 4
  ishl r0.x, vTidInGrpFlat.x, l0.z
)";

TEST(Coordinates, ExactFloatArithmeticBecomesAffine) {
  const Kernel kernel = compile(kPixelHead + R"(
    flr r0, vWinCoord0
    mad r0.xy, r0, l0.zyzz, l0.wyww
    sample_resource(0)_sampler(0) o0, r0)");
  EXPECT_EQ(count(kernel, Op::FToS), 0);
  const Address address = find(*kernel.body, Op::Load).at(0)->address();
  const auto shapes = Divergence::inVector(kernel, 16);
  EXPECT_EQ(shapes.shapeOf(address.x).stride, 2);
  EXPECT_TRUE(shapes.shapeOf(address.y).isUniform());
}

TEST(Coordinates, APositionTimesZeroIsAConstant) {
  const Kernel kernel = compile(kPixelHead + "mad_ieee o0, vWinCoord0.x, l0.x, l0.xyzw");
  const auto words = find(*kernel.body, Op::Store).at(0)->data();
  EXPECT_TRUE(words[0]->isConstant(0));
  EXPECT_TRUE(words[3]->isConstant(0xBF800000));
}

TEST(Coordinates, InexactArithmeticStaysFloat) {
  const Kernel kernel = compile(kPixelHead + R"(
    dcl_literal l1, 0.3, 16777216.0, 0, 0
    add r0.xy, vWinCoord0, l1
    sample_resource(0)_sampler(0) o0, r0)");
  EXPECT_EQ(count(kernel, Op::FToS), 2);
}

TEST(Loops, TheHotCopyHasNoFixUpAndNoCheckAlongItsWalk) {
  const Kernel kernel = compile(kPixelHead + R"(
    sample_resource(0)_sampler(0) r3, vWinCoord0
    whileloop
      breakc_relop(ge) r0.x, cb0[0].x
      sample_resource(0)_sampler(0) r1, r0
      mad r2, r1, r3, r2
      add r0.x, r0, l0.y
    endloop
    mov o0, r2)");
  const Node& hot = *find(*kernel.body, Op::Loop).at(0);
  EXPECT_NE(hot.role(), Role::Cold);
  EXPECT_TRUE(find(hot, Op::PlainMul).empty());
  EXPECT_TRUE(find(hot, Op::FToS).empty());
  EXPECT_GT(find(hot, Op::Load).size(), 1);
  for (Value load : find(hot, Op::Load)) EXPECT_EQ(load->access.boundsOn(kAxisX), Bounds::Proven);
}

TEST(Loops, AnIntegerCounterMayWalkAsAFloat) {
  const Kernel kernel = compile(kPixelHead + R"(
    dcl_literal l1, 1, 0, 0, 0
    whileloop
      ige r3.x, r0.x, cb0[0].x
      break_logicalnz r3.x
      itof r1, r0
      sample_resource(0)_sampler(0) r1, r1
      add r2, r2, r1
      iadd r0.x, r0, l1
    endloop
    mov o0, r2)");
  const Node& hot = *find(*kernel.body, Op::Loop).at(0);
  EXPECT_EQ(find(hot, Op::Load).at(0)->access.boundsOn(kAxisX), Bounds::Proven);
}

Kernel loopEndedBy(const std::string& relation) {
  return compile(kPixelHead + R"(
    sample_resource(0)_sampler(0) r1, vWinCoord0
    whileloop
      mul r1.x, r1.x, r1.y
      breakc_relop()" +
                 relation + R"() r1.x, l0.y
    endloop
    mov o0, r1)");
}

TEST(Loops, AProductThatSteersALoopByItsOrderIsGuessed) {
  const Kernel kernel = loopEndedBy("lt");
  EXPECT_TRUE(find(*find(*kernel.body, Op::Loop).at(0), Op::PlainMul).empty());
}

TEST(Loops, AProductThatSteersALoopByEqualityStaysExact) {
  const Kernel kernel = loopEndedBy("eq");
  EXPECT_EQ(count(kernel, Op::Loop), 1);
  EXPECT_EQ(count(kernel, Op::PlainMul), 1);
}

TEST(Stretches, GuardsAndProductsAreLeftToTheSecondTry) {
  const Kernel kernel = compile(kPixelHead + R"(
    sample_resource(0)_sampler(0) r1, vWinCoord0
    mul r2, r1, r1.yzwx
    div r2, r1, r2
    max r2, r2, l0.y
    mul o0, r2, r1)");
  for (Value node : kernel.body->regions[0]) {
    EXPECT_NE(node->op, Op::PlainMul);
    EXPECT_NE(node->op, Op::Select);
  }
  EXPECT_EQ(count(kernel, Op::PlainMul), 8);
}

TEST(Loops, DoublesGoRoundWhole) {
  const Kernel kernel = compile(kPixelHead + R"(
    sample_resource(0)_sampler(0) r1, vWinCoord0
    whileloop
      dmad r2.xy, r1.xyxy, r1.zwzw, r2.xyxy_neg(y)
      dlt r3.x, r2.xyxy, r1.xyxy
      break_logicalz r3.x
    endloop
    mov o0, r2.xyxy)");
  for (const Op op : {Op::Pack, Op::Low, Op::High}) EXPECT_EQ(count(kernel, op), 0);
}

TEST(LocalMemory, IsClearedOnlyIfUnwrittenWordsMayBeRead) {
  const auto storesWith = [](const std::string& address) {
    return count(
        compile(kComputeHead + "lds_store_id(0) r0.x, r0.x\nfence_threads\nlds_load_id(0) r2.x, " +
                address + "\nuav_raw_store_id(0) mem.x, r0.x, r2"),
        Op::Store);
  };
  EXPECT_EQ(storesWith("l0.w"), 2);
  EXPECT_EQ(storesWith("vThreadGrpIdFlat.x"), 3);
}

TEST(Accesses, FourWordsOfAnElementMerge) {
  const Kernel kernel = compile(kComputeHead + R"(
    dcl_literal l1, 0, 4, 8, 12
    imad r1, r0.x, l0.w, l1
    uav_raw_store_id(0) mem.x, r1.y, r0.x
    uav_raw_store_id(0) mem.x, r1.x, r1.x
    uav_raw_store_id(0) mem.x, r1.w, r1.y
    uav_raw_store_id(0) mem.x, r1.z, r1.z)");
  ASSERT_EQ(count(kernel, Op::Store), 1);
  EXPECT_EQ(find(*kernel.body, Op::Store)[0]->access.elementBytes, 16);
}

TEST(Verifier, RefusesAValueUsedOutsideItsRegion) {
  Builder build({});
  Value inner = nullptr;
  build.when(build.with(Op::IEq, build.position(0), 0), [&] { inner = build.clock(); });
  build.vote(Scope::Group, build.with(Op::IEq, inner, 0));
  EXPECT_THROW(verify(build.finish(), "a test"), Error);
}

}  // namespace
}  // namespace ilium::ir
