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
  kernel.workers.resize(2);
  kernel.buffers = {{"in", DataFormat::kBf16, 2, 1024}};
  using V = VectorOpcode;
  kernel.routines = {{.setup = {{.opcode = V::kLoadBf16, .d = 7, .immediate = 0x4000}},
                      .body = {{.opcode = V::kLoad, .immediate = kPassesPerTile},
                               {V::kMultiplyAdd, 0, 0, 7, kOneRegister},
                               {V::kNop},
                               {V::kStore}}}};
  kernel.jobs[0].reader = std::move(code).Finish();
  EXPECT_EQ(ToString(kernel), R"(cores 2, semaphores 0, hifi4, 32-bit dst, half sync
2 of them do job 0, reading on noc 0 and writing on noc 1
buffer in: 2 x bf16 at 1024
routine 0, 32 times {
  once L7 = load_bf16(2)
  L0 = load(slot 1)
  L0 = multiply_add(L0, L7, 1.0)
  nop()
  store(L0, slot 0)
}
reader of job 0 {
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
