#include "backends/tensix/nest/verifier.h"

#include <algorithm>

#include "backends/tensix/nest/nests.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/module_reader.h"

namespace tilewright::tensix {
namespace {

using testing::HasSubstr;

// A reduction, and a map that reads its result.
constexpr absl::string_view kCentred = R"(
  sum {
    a = f32[] parameter(0)
    b = f32[] parameter(1)
    ROOT c = f32[] add(a, b)
  }
  ENTRY main {
    x = f32[64,96]{1,0:T(32,32)} parameter(0)
    zero = f32[] constant(0)
    total = f32[64] reduce(x, zero), dimensions={1}, to_apply=sum
    totals = f32[64,96] broadcast(total), dimensions={0}
    ROOT y = f32[64,96]{1,0:T(32,32)} subtract(x, totals)
  })";

class NestVerifierTest : public testing::Test {
 protected:
  std::string Finding() const { return Verify(nest_).ToString(); }

  Device device_ = LoadDevice("wormhole").value();
  LoadedModule loaded_ = ReadModule(kCentred, "m.hlo").value();
  Nest nest_ = Nests::Of(loaded_.module->entry(), {.graph = {.device = &device_}})
                   .value()
                   .For(Holding::kWorthwhile);
};

TEST_F(NestVerifierTest, AcceptsWhatIsBuilt) { EXPECT_EQ(Finding(), "OK"); }

TEST_F(NestVerifierTest, FindsStagesOutOfOrder) {
  std::ranges::reverse(nest_.stages);
  EXPECT_THAT(Finding(), HasSubstr("stage 0 comes before the stage that makes held0"));
}

TEST_F(NestVerifierTest, FindsAReductionOverASharedLoop) {
  nest_.shared |= nest_.stages[0].reduced;
  EXPECT_THAT(Finding(), HasSubstr("stage 0 reduces a parallel loop"));
}

TEST_F(NestVerifierTest, FindsALoopThatIsMissingFromAnOrder) {
  nest_.stages[0].order.pop_back();
  EXPECT_THAT(Finding(), HasSubstr("stage 0 has an order that is not that of its loops"));
}

TEST_F(NestVerifierTest, FindsAReadThatIsNotListed) {
  nest_.stages[0].reads.clear();
  EXPECT_THAT(Finding(), HasSubstr("stage 0 does not list its read of in0"));
}

TEST_F(NestVerifierTest, FindsAStoreThatNothingWrites) {
  nest_.stages.pop_back();
  EXPECT_THAT(Finding(), HasSubstr("a store does not have exactly one stage"));
}

}  // namespace
}  // namespace tilewright::tensix
