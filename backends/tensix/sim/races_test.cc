// Two cores that meet at one place in DRAM, with and without a semaphore between them.

#include "backends/tensix/sim/test_rig.h"

namespace tilewright::tensix {
namespace {

using ::testing::HasSubstr;
using enum Op;

struct Transfer {
  Op op;
  int64_t address;
};

void Emit(ProgramBuilder& code, Transfer transfer) {
  code.Emit(transfer.op, {0, transfer.address, kScratch, 64});
  code.Emit(transfer.op == kReadDram ? kReadBarrier : kWriteBarrier);
}

std::string FaultOf(Transfer first, Transfer second, bool is_ordered) {
  Rig rig;
  rig.AddCore({1, 0});
  ProgramBuilder& code = rig.writer;
  code.If(
      code.EmitWithResult(kArgument, {0}),
      [&] {
        if (is_ordered) code.Emit(kSemaphoreWait, {0, 1});
        Emit(code, second);
      },
      [&] {
        Emit(code, first);
        if (is_ordered) code.Emit(kSemaphoreIncrement, {0, 1, 0, 1});
      });
  return rig.Fault();
}

TEST(RaceTest, AWriteNeedsASemaphoreBetweenItAndAnotherCore) {
  for (const auto& [first, second] :
       {std::pair(kWriteDram, kWriteDram), {kWriteDram, kReadDram}, {kReadDram, kWriteDram}}) {
    EXPECT_THAT(FaultOf({first, 0}, {second, 32}, false), HasSubstr("a race: at 32 in DRAM"));
    EXPECT_EQ(FaultOf({first, 0}, {second, 32}, true), "");
    EXPECT_EQ(FaultOf({first, 0}, {second, 64}, false), "");
  }
  EXPECT_EQ(FaultOf({kReadDram, 0}, {kReadDram, 0}, false), "");
}

TEST(JobTest, EachCoreRunsTheProgramsOfItsOwnJob) {
  Rig rig;
  rig.AddCore({1, 0}, {.job = 1});
  rig.writer.Emit(kSemaphoreWait, {0, 1});
  rig.writer.Emit(kReadCore, {1, 0, kScratch, kScratch, 16});
  rig.writer.Emit(kReadBarrier);
  ProgramBuilder feeder;
  feeder.Emit(kFillWords, {kScratch, 4, 7});
  feeder.Emit(kSemaphoreIncrement, {0, 0, 0, 1});
  rig.kernel.jobs.push_back({.reader = std::move(feeder).Finish(), .compute = {}, .writer = {}});
  ASSERT_EQ(rig.Fault(), "");
  EXPECT_EQ(Rig::Get<int32_t>(rig.simulator.L1({0, 0}, kScratch, 16).value()),
            std::vector<int32_t>(4, 7));
  rig.kernel.workers[1].duty.job = 2;
  EXPECT_THAT(rig.Fault(), HasSubstr("there is no job 2"));
}

TEST(JobTest, ABufferThatIsAShardTakesItsAddressFromAnArgument) {
  Rig rig;
  const int64_t shard = rig.AddBuffer("shard", DataFormat::kU8, 1);
  rig.kernel.buffers[shard].address_argument = 0;
  rig.arguments = {{kScratch}};
  rig.reader.Emit(kFillWords, {rig.reader.EmitWithResult(kWritePointer, {shard}), 1, 7});
  ASSERT_EQ(rig.Fault(), "");
  EXPECT_EQ(Rig::Get<int32_t>(rig.simulator.L1({0, 0}, kScratch, 4).value())[0], 7);
  rig.arguments = {{Wormhole().l1_bytes}};
  EXPECT_THAT(rig.Fault(), HasSubstr("is not within free L1"));
}

TEST(RaceTest, ASignalOrdersOnlyWhatCameBeforeIt) {
  Rig rig;
  rig.AddCore({1, 0});
  ProgramBuilder& code = rig.writer;
  code.If(
      code.EmitWithResult(kArgument, {0}), [&] { code.Emit(kSemaphoreWait, {0, 1}); },
      [&] { code.Emit(kSemaphoreIncrement, {0, 1, 0, 1}); });
  Emit(code, {kWriteDram, 0});
  EXPECT_THAT(rig.Fault(), HasSubstr("also written by core (0,0)"));
}

TEST(RaceTest, AReadIntoScratchRacesOnlyForTheBytesThatAreTaken) {
  for (const int64_t taken : {0, 32}) {
    Rig rig;
    rig.AddCore({1, 0});
    CircularBuffer& scratch = rig.kernel.buffers[rig.AddBuffer("scratch", DataFormat::kU8, 1)];
    scratch.is_scratch = true;
    Rig::Put(rig.simulator.Dram(0, 0, 64).value(), std::vector<float>(16));
    ProgramBuilder& code = rig.writer;
    code.If(
        code.EmitWithResult(kArgument, {0}),
        [&] {
          code.Emit(kReadDram, {0, 0, scratch.address, 64});
          code.Emit(kReadBarrier);
          code.Emit(kCopyElements, {kScratch, scratch.address + taken, 1, 4, 4, 4});
        },
        [&] {
          code.Emit(kFillWords, {kScratch, 16, 0});
          Emit(code, {kWriteDram, 32});
        });
    EXPECT_EQ(rig.Fault().find("a race") != std::string::npos, taken == 32) << rig.Fault();
  }
}

TEST(RaceTest, OneCoreNeedsABarrierBetweenTwoWrites) {
  Rig rig;
  rig.writer.Emit(kWriteDram, {0, 0, kScratch, 64});
  Emit(rig.writer, {kWriteDram, 32});
  EXPECT_THAT(rig.Fault(), HasSubstr("writes the byte at 32 twice"));
}

}  // namespace
}  // namespace tilewright::tensix
