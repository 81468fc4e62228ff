#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "backends/tensix/listings/listings.h"
#include "backends/tensix/program/phases.h"
#include "tests/planner/harness.h"

namespace tilewright::tensix {
namespace {

using testing::HasSubstr;

// $T is a matrix, and $S the state of a loop.
std::string Module(absl::string_view text, absl::string_view header = "") {
  return absl::StrCat(
      "HloModule m", header, "\n",
      absl::StrReplaceAll(text, {{"$T", "f32[64,64]"},
                                 {"$S", "(s32[], f32[64,64], f32[64,64])"},
                                 {"$DOT", "lhs_contracting_dims={1}, rhs_contracting_dims={0}"}}));
}

// Three rounds of a body that makes %next_a and %next_b out of %i, %a and %b.
std::string Loop(absl::string_view body, absl::string_view header = "") {
  return Module(absl::StrCat(R"(
    test {
      state = $S parameter(0)
      i = s32[] get-tuple-element(state), index=0
      three = s32[] constant(3)
      ROOT more = pred[] compare(i, three), direction=LT
    }
    body {
      state = $S parameter(0)
      i = s32[] get-tuple-element(state), index=0
      a = $T get-tuple-element(state), index=1
      b = $T get-tuple-element(state), index=2
      one = s32[] constant(1)
      next_i = s32[] add(i, one)
      )",
                             body, R"(
      ROOT next = $S tuple(next_i, next_a, next_b)
    }
    ENTRY main {
      x = $T parameter(0)
      y = $T parameter(1)
      zero = s32[] constant(0)
      start = $S tuple(zero, x, y)
      end = $S while(start), condition=test, body=body
      ROOT result = $T get-tuple-element(end), index=1
    })"),
                header);
}

constexpr absl::string_view kDonated = ", input_output_alias={ {}: (0, {}, may-alias) }";

// Checks the values too, so that a missing copy shows. Copies of scalars do not count.
void ExpectCopies(const std::string& text, int64_t count) {
  const DeviceProgram program = Must(Compile(text));
  ExpectRight(program, text);
  EXPECT_EQ(std::ranges::count_if(program.steps,
                                  [&](const Step& step) {
                                    return step.is_copy &&
                                           program.tensors[step.outputs[0]].shape.rank() > 0;
                                  }),
            count)
      << Must(ListBufferAssignment(program));
}

constexpr absl::string_view kUpdate = R"(
  ENTRY main {
    cache = $T parameter(0)
    row = f32[1,64] parameter(1)
    at = s32[] parameter(2)
    zero = s32[] constant(0)
    updated = $T dynamic-update-slice(cache, row, at, zero)
  )";

TEST(CopyTest, AnUpdateCopiesAnArgumentUnlessItIsDonated) {
  ExpectCopies(Module(absl::StrCat(kUpdate, "}")), 1);
  ExpectCopies(Module(absl::StrCat(kUpdate, "}"), kDonated), 0);
}

TEST(CopyTest, AChainOfUpdatesSharesOneTensor) {
  ExpectCopies(
      Module(absl::StrCat(kUpdate, "again = $T dynamic-update-slice(updated, row, zero, zero) }"),
             kDonated),
      0);
}

TEST(CopyTest, AnUpdateLeavesAValueThatIsStillNeeded) {
  const std::string text = Module(absl::StrCat(kUpdate, "both = $T dot(updated, cache), $DOT }"));
  ExpectCopies(text, 1);
}

TEST(CopyTest, ADonatedArgumentIsNotOverwrittenWhileItIsRead) {
  const std::string text =
      Module("ENTRY main { x = $T parameter(0)\n y = $T dot(x, x), $DOT }", kDonated);
  ExpectCopies(text, 1);
  const DeviceProgram program = Must(Compile(text));
  EXPECT_EQ(program.results, program.arguments);
}

TEST(CopyTest, ADonatedArgumentTakesAResultThatComesAfterItsLastUse) {
  ExpectCopies(Module(R"(ENTRY main {
    x = $T parameter(0)
    w = $T parameter(1)
    y = $T dot(x, w), $DOT
    z = $T dot(y, y), $DOT })",
                      kDonated),
               0);
}

TEST(CopyTest, DonatedArgumentsCanChangePlaces) {
  ExpectCopies(Module(R"(ENTRY main {
    x = $T parameter(0)
    y = $T parameter(1)
    both = ($T, $T) tuple(y, x) })",
                      ", input_output_alias={ {0}: (0, {}, may-alias), {1}: (1, {}, may-alias) }"),
               3);
}

TEST(CopyTest, AValueThatIsReturnedTwiceIsCopiedOnce) {
  ExpectCopies(
      Module("ENTRY main { x = $T parameter(0)\n y = $T negate(x)\n both = ($T, $T) tuple(y, y) }"),
      1);
}

TEST(CopyTest, ALoopUpdatesItsStateInPlaceAndLeavesInvariantsAlone) {
  constexpr absl::string_view kBody = R"(
      row = f32[1,64] dynamic-slice(b, i, i), dynamic_slice_sizes={1,64}
      next_a = $T dynamic-update-slice(a, row, i, i)
      next_b = $T copy(b))";
  ExpectCopies(Loop(kBody), 1);
  ExpectCopies(Loop(kBody, kDonated), 0);
}

TEST(CopyTest, ALoopWhoseLastKernelDoesNotReadItsStateWritesItDirectly) {
  ExpectCopies(Loop(R"(
      h = $T dot(a, b), $DOT
      next_a = $T dot(h, h), $DOT
      next_b = $T copy(b))",
                    kDonated),
               0);
}

TEST(CopyTest, ALoopCanExchangeThePartsOfItsState) {
  const std::string text = Loop("next_a = $T copy(b)\n next_b = $T dot(a, b), $DOT");
  ExpectRight(Must(Compile(text)), text);
}

TEST(CopyTest, TheBranchesOfAConditionalWriteItsResult) {
  const std::string text = Module(R"(
    square { v = $T parameter(0)
             ROOT r = $T dot(v, v), $DOT }
    wave { v = $T parameter(0)
           t = $T dot(v, v), $DOT
           ROOT r = $T dot(t, t), $DOT }
    ENTRY main {
      p = pred[] parameter(0)
      x = $T parameter(1)
      ROOT y = $T conditional(p, x, x), true_computation=square, false_computation=wave
    })");
  ExpectCopies(text, 0);
  std::vector<Literal> arguments = InputsFor(text);
  arguments[0] = Literal::FromInteger(ElementType::kPred, 1 - arguments[0].GetInteger(0));
  ExpectRight(Must(Compile(text)), text, arguments);
}

void MoveToDram(Tensor& tensor) {
  tensor.placement.distribution = Distribution::InDram(tensor.placement.distribution.pages, 1);
}

// A chain of four kernels, which hand their results on in L1.
class AddressCheckTest : public testing::Test {
 protected:
  Tensor& Written(size_t step) { return program_.tensors[program_.steps[step].outputs[0]]; }
  std::string Finding() const { return CheckAddresses(program_).ToString(); }

  DeviceProgram program_ = Must(Compile(Module(R"(ENTRY main {
    x = $T parameter(0)
    first = $T dot(x, x), $DOT
    second = $T dot(first, first), $DOT
    third = $T dot(second, second), $DOT
    fourth = $T dot(third, third), $DOT })")));
};

TEST_F(AddressCheckTest, AllowsTensorsToShareAnAddressOneAfterTheOther) {
  Written(2).address = Written(0).address;
  EXPECT_EQ(Finding(), "OK");
}

TEST_F(AddressCheckTest, FindsAnOverlapOfOneByte) {
  ASSERT_TRUE(Written(0).placement.in_l1() && Written(1).placement.in_l1());
  Written(1).address = Written(0).address - Written(1).placement.bytes_in_each_place() + 1;
  EXPECT_THAT(Finding(), HasSubstr("overlap in memory while both are needed"));
}

TEST_F(AddressCheckTest, FindsAResultOnAnArgumentThatIsStillToBeRead) {
  MoveToDram(Written(0));
  Written(0).address = program_.tensors[program_.arguments[0]].address;
  EXPECT_THAT(Finding(), HasSubstr("overlap in memory"));
}

TEST_F(AddressCheckTest, FindsATensorInACircularBuffer) {
  Written(0).address = program_.steps[1].kernel->emitted.kernel.buffers.back().address;
  EXPECT_THAT(Finding(), HasSubstr("the buffers of"));
}

TEST_F(AddressCheckTest, FindsATensorPastTheEndOfL1) {
  Written(0).address = program_.target->device().l1_bytes - 1;
  EXPECT_THAT(Finding(), HasSubstr("the end of its memory"));
}

TEST(AddressCheckInLoopTest, FindsATensorOnOneThatTheNextRoundNeeds) {
  DeviceProgram program = Must(Compile(Loop(R"(
      h = $T dot(a, b), $DOT
      g = $T dot(h, h), $DOT
      next_a = $T dot(g, g), $DOT
      next_b = $T copy(b))")));
  // In the order of the steps, %y has had its last use when %g is written.
  const auto writes_g = std::ranges::find_if(program.steps, [&](const Step& step) {
    return step.inputs.size() == 1 && program.tensors[step.inputs[0]].placement.in_l1() &&
           program.tensors[step.inputs[0]].shape.rank() == 2;
  });
  ASSERT_NE(writes_g, program.steps.end());
  Tensor& g = program.tensors[writes_g->outputs[0]];
  MoveToDram(g);
  g.address = program.tensors[program.arguments[1]].address;
  EXPECT_THAT(CheckAddresses(program).ToString(), HasSubstr("overlap in memory"));
}

}  // namespace
}  // namespace tilewright::tensix
