// Plans in which two threads of a core share a job: math and pack an epilogue, or the reader and
// the writer a fetch.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "backends/tensix/listings/wording.h"
#include "tests/planner/harness.h"

namespace tilewright::tensix {
namespace {

// tanh(a @ b + bias). The sizes are as in a shape.
std::string Layer(absl::string_view m, absl::string_view k, absl::string_view n) {
  return modules::Entry(absl::Substitute(R"(
  a = bf16[$0,$1] parameter(0)
  b = bf16[$1,$2] parameter(1)
  bias = bf16[$2] parameter(2)
  product = bf16[$0,$2] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  biases = bf16[$0,$2] broadcast(bias), dimensions={1}
  biased = bf16[$0,$2] add(product, biases)
  ROOT y = bf16[$0,$2] tanh(biased))",
                                         m, k, n));
}

const PlannedKernel& LastKernel(const DeviceProgram& program) {
  return *KernelsOf(program).back().step->kernel;
}

// On two cores, with these fields in the last kernel's pin.
DeviceProgram Pinned(absl::string_view text, absl::string_view fields) {
  Options options;
  options.tensix_grid = {2, 1};
  const DeviceProgram unpinned = Must(Compile(text, options));
  return Must(Compile(
      text, options,
      absl::StrCat("kernel { name: \"", KernelsOf(unpinned).back().name, "\" ", fields, " }")));
}

// Pins the loop of the sum to blocks of so many steps.
DeviceProgram WithEpilogue(absl::string_view text, bool in_dst, int64_t steps) {
  const DeviceProgram unpinned = Pinned(text, "");
  const Stage& product =
      *std::ranges::find_if(LastKernel(unpinned).nest().stages, &Stage::contraction);
  return Pinned(
      text, absl::Substitute(R"(split: "none" epilogue_in_dst: $0 block { loop: "$1" steps: $2 })",
                             in_dst, LoopName(product.order.back()), steps));
}

bool RunsARoutineOnPack(const DeviceProgram& program) {
  const std::vector<Statement>& code =
      LastKernel(program).emitted.kernel.jobs[0].compute.statements;
  bool is_committed = false;
  for (const Statement& statement : code) {
    if (statement.op == Op::kRunRoutine && is_committed) return true;
    is_committed =
        statement.op == Op::kCommitDst || (is_committed && statement.op != Op::kReleaseDst);
  }
  return false;
}

TEST(OverlapTest, AnEpilogueInDstIsRightHoweverTheSumIsCut) {
  const std::string text = Layer("150", "210", "90");
  for (const int64_t steps : {1, 3, 4, 7}) {
    SCOPED_TRACE(steps);
    const DeviceProgram program = WithEpilogue(text, true, steps);
    EXPECT_TRUE(RunsARoutineOnPack(program));
    ExpectRight(program, text);
  }
}

TEST(OverlapTest, AnEpilogueInDstHidesItsRoutine) {
  const std::string text = Layer("512", "384", "256");
  const int64_t apart = ExpectRight(WithEpilogue(text, false, 12), text);
  const int64_t together = ExpectRight(WithEpilogue(text, true, 12), text);
  EXPECT_LT(static_cast<double>(together), 0.8 * static_cast<double>(apart));
}

TEST(OverlapTest, AWholeSumInDstNeedsNoBuffer) {
  const std::string text = Layer("128", "128", "128");
  const auto holds_sums = [&](int64_t steps) {
    const DeviceProgram program = WithEpilogue(text, true, steps);
    return std::ranges::count(LastKernel(program).emitted.kernel.buffers, DataFormat::kF32,
                              &CircularBuffer::format) > 0;
  };
  EXPECT_TRUE(holds_sums(2));
  EXPECT_FALSE(holds_sums(4));
}

TEST(OverlapTest, TheWriterHelpsWithWindowsAtAnyDepth) {
  const std::string text = modules::Convolution("bf16", {5, 30, 1, 1, 3, 2, 1, 1, 64});
  const int64_t alone = ExpectRight(Pinned(text, "writer_helps: false"), text);
  for (const int depth : {2, 3}) {
    SCOPED_TRACE(depth);
    const DeviceProgram program =
        Pinned(text, absl::StrCat("writer_helps: true buffer_depth: ", depth));
    const PlannedKernel& kernel = LastKernel(program);
    const PlacedNest placed(kernel.nest(), kernel.resources);
    EXPECT_TRUE(Schedule(placed, kernel.plan()).writer_helps());
    EXPECT_LT(ExpectRight(program, text), alone);
  }
}

}  // namespace
}  // namespace tilewright::tensix
