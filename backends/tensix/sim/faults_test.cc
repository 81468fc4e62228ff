// A deliberately broken kernel for each check.

#include "backends/tensix/sim/test_rig.h"

namespace tilewright::tensix {
namespace {

using ::testing::HasSubstr;
using enum Op;

struct Line {
  Op op;
  std::vector<Int> arguments = {};
};

// Each kernel has these buffers, of two pages each.
constexpr int64_t kFloats = 0;
constexpr int64_t kIntegers = 1;
constexpr int64_t kBlockFloats = 2;
constexpr int64_t kFloatsAt = 106496;

struct Case {
  const char* fault;
  std::vector<Line> reader = {};
  std::vector<Line> compute = {};
  std::vector<Line> writer = {};
  std::function<void(Kernel&)> change = nullptr;
};

std::string FaultOf(const Case& broken, const SimulatorOptions& options) {
  Rig rig(options);
  rig.AddBuffer("floats", DataFormat::kF32, 2);
  rig.AddBuffer("integers", DataFormat::kU32, 2);
  rig.AddBuffer("blocks", DataFormat::kBfp8, 2);
  const auto write = [](const std::vector<Line>& lines, Program& program) {
    program.register_count = 1;
    for (const auto& [op, arguments] : lines) {
      Statement& statement = program.statements.emplace_back(Statement{op, HasResult(op) ? 0 : -1});
      for (const Int& argument : arguments)
        statement.arguments[statement.argument_count++] = {argument.constant()};
    }
  };
  write(broken.reader, rig.kernel.jobs[0].reader);
  write(broken.compute, rig.kernel.jobs[0].compute);
  write(broken.writer, rig.kernel.jobs[0].writer);
  rig.is_finished = true;
  if (broken.change != nullptr) broken.change(rig.kernel);
  return rig.Fault();
}

void ExpectInEveryMode(const std::vector<Case>& cases) {
  for (const Case& broken : cases) {
    const std::string fault = FaultOf(broken, {.values = false});
    EXPECT_THAT(fault, HasSubstr(broken.fault));
    EXPECT_EQ(FaultOf(broken, {.host_threads = 2}), fault);
  }
}

const Line kAcquire{kAcquireDst};
const Line kReserveOne{kReserveBack, {kFloats, 1}};
const Line kPushOne{kPushBack, {kFloats, 1}};
const Line kWaitOne{kWaitFront, {kFloats, 1}};
const Line kPopOne{kPopFront, {kFloats, 1}};
const Line kFillOne{kFillWords, {kFloatsAt, 1024, 0}};
const Line kReadOne{kReadDram, {0, 0, kFloatsAt, 4096}};
const Line kWriteOne{kWriteDram, {0, 0, kFloatsAt, 4096}};
const Line kCopyOne{kCopyTile, {kFloats, 0, 0, 0, 0, 0}};

TEST(FaultTest, NamesKernelCoreAndStatement) {
  EXPECT_EQ(FaultOf({.fault = "",
                     .writer = {{kWriteBarrier}, {kWriteDram, {12, 0, kScratch, 32}}},
                     .change = [](Kernel& k) { k.workers = {{.core = {3, 4}}}; }},
                    {}),
            "kernel k: core (3,4), writer statement 1, write_dram(12, 0, 1048576, 32): there is no "
            "DRAM bank 12");
}

TEST(FaultTest, DeadlockSaysWhoWaitsForWhat) {
  ExpectInEveryMode({{"kernel k: deadlock\n"
                      "  core (0,0), reader statement 1, semaphore_wait(1, 7): semaphore 1 stays "
                      "at 0 (1 more cores wait at this statement)\n"
                      "  core (0,0), compute statement 0, wait_front(0, 1): buffer floats holds 0 "
                      "of 2 pages, and its producer, the reader, is waiting too",
                      {kReserveOne, {kSemaphoreWait, {1, 7}}},
                      {kWaitOne},
                      {},
                      [](Kernel& k) { k.workers.push_back({.core = {1, 0}}); }},
                     {"its consumer, the writer, has ended",
                      {kReserveOne, kPushOne, kReserveOne, kPushOne, kReserveOne},
                      {},
                      {kWaitOne}}});
}

TEST(FaultTest, MisusedBuffers) {
  ExpectInEveryMode({
      {"there is no buffer 3", {{kReserveBack, {3, 1}}}},
      {"3 pages from page 0 pass the end of buffer floats", {{kReserveBack, {kFloats, 3}}}},
      {"2 pages from page 1 pass the end", {kReserveOne, kPushOne, {kReserveBack, {kFloats, 2}}}},
      {"of buffer floats, and has reserved 0", {kPushOne}},
      {"of buffer floats, and has waited for 0", {kReserveOne, kPushOne}, {kPopOne}},
      {"is already the producer of buffer floats", {kReserveOne}, {}, {kReserveOne}},
      {"from page 1 of buffer floats, and has waited for 1",
       {kReserveOne, kPushOne},
       {kWaitOne, kAcquire, {kCopyTile, {kFloats, 1, 0, 0, 0, 0}}}},
      {"from page 3 of buffer floats",
       {kReserveOne, kPushOne},
       {kWaitOne, kAcquire, {kMatmulBlock, {kFloats, kFloats, 0, 0, 0, 2, 1, 3, 0}}}},
      {"and has reserved 0", {}, {kAcquire, {kCommitDst}, {kPackTile, {0, kFloats, 0, 0}}}},
      {"cannot add to block floats",
       {},
       {kAcquire, {kCommitDst}, {kPackTile, {0, kBlockFloats, 0, 1}}}},
      {"cannot take the u32 of buffer integers",
       {{kReserveBack, {kIntegers, 1}}, {kPushBack, {kIntegers, 1}}},
       {{kWaitFront, {kIntegers, 1}}, kAcquire, {kAddTiles, {kIntegers, kIntegers, 0, 0, 0, 0}}}},
  });
}

TEST(FaultTest, MisusedDst) {
  ExpectInEveryMode({
      {"DST must be acquired here, and is released", {}, {kCopyOne}},
      {"DST must be released here, and is acquired", {}, {kAcquire, kAcquire}},
      {"DST must be committed here, and is acquired",
       {},
       {kAcquire, {kPackTile, {0, kFloats, 0, 0}}}},
      {"compute at its end: DST must be released", {}, {kAcquire, {kCommitDst}}},
      {"from slot 4, and DST has 4",
       {kReserveOne, kPushOne},
       {kWaitOne, kAcquire, {kCopyTile, {kFloats, 0, 4, 0, 0, 0}}}},
      {"it needs 6 slots", {}, {kAcquire, {kMatmulBlock, {kFloats, kFloats, 0, 0, 0, 2, 3, 1, 0}}}},
      {"a 16-bit DST cannot hold the f32",
       {kReserveOne, kPushOne},
       {kWaitOne, kAcquire, kCopyOne},
       {},
       [](Kernel& k) { k.wide_dst = false; }},
      {"DST must be acquired here, and is released", {}, {{kRunRoutine, {0}}}},
      {"there is no routine 0", {}, {kAcquire, {kRunRoutine, {0}}}},
  });
}

TEST(FaultTest, BoundsAndAlignment) {
  ExpectInEveryMode({
      {"32 bytes at 0 are out of bounds: free L1", {{kReadDram, {0, 0, 0, 32}}}},
      {"out of bounds: free L1", {{kWriteCore, {1, 1, 1499136 - 16, kScratch, 32}}}},
      {"out of bounds: a DRAM bank", {{kReadDram, {0, INT64_MAX - 31, kScratch, 64}}}},
      {"out of bounds", {{kReadDram, {0, 0, kScratch, -32}}}},
      {"out of bounds", {{kCopyElements, {kScratch, kScratch, 1000, 4, 4, 4000}}}},
      {"are not aligned alike to 32 bytes", {{kReadDram, {0, 16, kScratch, 32}}}},
      {"are not aligned alike to 16 bytes", {{kReadCore, {0, 0, kScratch + 8, kScratch, 8}}}},
      {"is not aligned to 4 bytes", {{kLoad, {kScratch + 2, 4, 0, 0}}}},
      {"an element cannot have 3 bytes", {{kLoad, {kScratch, 3, 0, 0}}}},
      {"not a part of the 8x8 grid", {{kWriteMulticast, {0, 0, 8, 0, kScratch, kScratch, 32, 0}}}},
      {"there is no semaphore 2", {{kSemaphoreSet, {2, 0}}}},
      {"core (1,0) does not run this kernel", {{kSemaphoreIncrement, {0, 1, 0, 1}}}},
      {"the core has 2 runtime arguments", {{kArgument, {2}}}},
      {"the loop's step is 0", {{kFor, {0, 1, 0}}, {kEnd}}},
      {"reader at its end: reads are in flight", {kReadOne}},
      {"reader at its end: writes are in flight", {kWriteOne, {kWritesFlushed}}},
  });
}

TEST(FaultTest, MoreThanTheChipHas) {
  ExpectInEveryMode({
      {.fault = "33 circular buffers", .change = [](Kernel& k) { k.buffers.resize(33); }},
      {.fault = "17 semaphores", .change = [](Kernel& k) { k.semaphore_count = 17; }},
      {.fault = "outside the 8x8 grid",
       .change = [](Kernel& k) { k.workers = {{.core = {0, 8}}}; }},
      {.fault = "listed twice", .change = [](Kernel& k) { k.workers.resize(2); }},
      {.fault = "not within free L1", .change = [](Kernel& k) { k.buffers[0].pages = 400; }},
      {.fault = "not aligned to 16", .change = [](Kernel& k) { k.buffers[0].address += 8; }},
  });
  Rig rig;
  rig.arguments = {std::vector<int64_t>(257)};
  EXPECT_THAT(rig.Fault(), HasSubstr("257 runtime arguments, and the chip allows 256"));
}

TEST(FaultTest, MalformedCode) {
  using V = VectorOpcode;
  const auto body = [](const std::vector<VectorInstruction>& code) {
    return [code](Kernel& k) { k.routines = {{.setup = {{V::kLoadBf16, 1}}, .body = code}}; };
  };
  ExpectInEveryMode({
      {"compute statement 0, read_dram: this program cannot run it", {}, {kReadOne}},
      {"it takes 2 arguments, not 1", {{kPushBack, {0}}}},
      {"never closed", {{kIf, {1}}}},
      {"no branch is open", {{kElse}}},
      {.fault = "reads L3, which holds nothing", .change = body({{.opcode = V::kAbs, .c = 3}})},
      {.fault = "a register that is not general", .change = body({{V::kLoad, 8}})},
      {.fault = "no slot 4", .change = body({{.opcode = V::kLoad, .immediate = 128}})},
      {.fault = "the next pass needs", .change = body({{.opcode = V::kAbs, .d = 1, .c = 1}})},
      {.fault = "cannot be stored", .change = body({{V::kStore, 14}})},
      {.fault = "comes too soon", .change = body({{V::kMultiplyAdd, 0, 1, 1, 1}, {V::kStore, 0}})},
      {.fault = "leaves flags cleared", .change = body({{.opcode = V::kTestZero, .c = 1}})},
      {.fault = "only Blackhole has it", .change = body({{V::kMultiplyLow, 0, 1, 1}, {}})},
      {"reads 2 scalars",
       {},
       {kAcquire, {kRunRoutine, {0, 5}}},
       {},
       [](Kernel& k) { k.routines = {{{{.opcode = V::kLoadScalarHigh, .immediate = 1}}, {}}}; }},
  });
}

TEST(FaultTest, UnwrittenAndInFlightBytes) {
  const std::vector<Line> consume = {kWaitOne, kAcquire, kCopyOne, {kCommitDst}, {kReleaseDst}};
  const std::vector<Case> cases = {
      {"never written", {{kLoad, {kScratch, 4, 0, 0}}}},
      {"byte 4092 of the 4096",
       {kReserveOne, {kFillWords, {kFloatsAt, 1023, 0}}, kPushOne},
       consume},
      {"or where it was copied from", {kReserveOne, kReadOne, {kReadBarrier}, kPushOne}, consume},
      {"never written",
       {},
       {kReserveOne, kAcquire, {kCommitDst}, {kPackTile, {0, kFloats, 0, 1}}, {kReleaseDst}}},
      {"a read is to fill it", {kReserveOne, kReadOne, kPushOne, {kReadBarrier}}},
      {"a read is to fill it", {kReadOne, {kLoad, {kFloatsAt, 4, 0, 0}}, {kReadBarrier}}},
      {"a write is to send it", {kFillOne, kWriteOne, kFillOne, {kWriteBarrier}}},
      {"a write is to send it",
       {kReserveOne, kFillOne, kPushOne},
       {},
       {kWaitOne, kWriteOne, kPopOne, {kWriteBarrier}}},
      {"pass the end of buffer floats", {{kFillWords, {kFloatsAt, 2049, 0}}}},
      {"overwrite pages not yet popped", {kReserveOne, kFillOne, kPushOne, kFillOne}},
  };
  for (const Case& broken : cases) {
    EXPECT_THAT(FaultOf(broken, {.poison = true}), HasSubstr(broken.fault));
    EXPECT_EQ(FaultOf(broken, {}), "") << broken.fault;
  }
  EXPECT_EQ(FaultOf({"",
                     {kReserveOne, kPushOne},
                     consume,
                     {},
                     [](Kernel& k) { k.buffers[0].partly_written = true; }},
                    {.poison = true}),
            "");
}

TEST(FaultTest, DiscardedMemoryIsUnwritten) {
  Rig rig;
  rig.reader.Emit(kReadDram, {3, 8192, kScratch, 32});
  rig.reader.Emit(kReadBarrier);
  rig.reader.Emit(kSemaphoreSet, {0, rig.reader.EmitWithResult(kLoad, {kScratch, 4, 0, 0})});
  Rig::Put(rig.simulator.Dram(3, 8192, 4).value(), std::vector<int32_t>{1});
  EXPECT_EQ(rig.Fault(), "");
  rig.simulator.DiscardDram(100, 20000);
  EXPECT_THAT(rig.Fault(), HasSubstr("never written"));
  EXPECT_THAT(Rig::Get<int32_t>(rig.simulator.Dram(3, 8192, 4).value()), testing::ElementsAre(-1));
}

}  // namespace
}  // namespace tilewright::tensix
