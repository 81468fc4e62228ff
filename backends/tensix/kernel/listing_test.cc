#include <utility>

#include "backends/tensix/kernel/kernel.h"
#include "backends/tensix/kernel/program_builder.h"
#include "gtest/gtest.h"

namespace tilewright::tensix {
namespace {

TEST(ListingTest, InlinesWhatIsUsedOnceAndLeavesWhatWasHoisted) {
  ProgramBuilder code;
  code.For(4, [&](Int i) {
    const Int page = code.RuntimeArgument(0) * 4 + i;
    code.If((i & 1) < page - (i + 2), [&] { code.Emit(Op::kPushBack, {0, 1}); },
            [&] { code.Emit(Op::kReadDram, {page % 12, (page + 1) * 2048, 64, 32}); });
  });
  Kernel kernel;
  kernel.cores.resize(2);
  kernel.buffers = {{"in", DataFormat::kBf16, 2, 1024}};
  kernel.routines = {{{{VectorOp::kConstant, 8, {}, 0x40000000}},
                      {{VectorOp::kLoad, 0, {}, 1},
                       {VectorOp::kMultiplyAdd, 0, {0, 8, kOneRegister}},
                       {VectorOp::kStore}}}};
  kernel.reader = std::move(code).Finish();
  EXPECT_EQ(ToString(kernel), R"(cores 2, semaphores 0, hifi4, 32-bit dst, half sync
buffer in: 2 x bf16 at 1024
routine 0 {
  once v8 = 0x40000000 (2)
  v0 = dst[1]
  v0 = multiply_add(v0, v8, 1.0)
  dst[0] = v0
}
reader on noc 0 {
  r2 = argument(0) * 4
  for r0 in [0, 4) {
    r3 = r2 + r0
    if (r0 & 1) < r3 - (r0 + 2) {
      push_back(in, 1)
    } else {
      read_dram(r3 % 12, (r3 + 1) * 2048, 64, 32)
    }
  }
}
)");
}

}  // namespace
}  // namespace tilewright::tensix
