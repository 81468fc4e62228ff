#include <optional>

#include "absl/strings/str_cat.h"
#include "backends/tensix/emit/fetcher.h"
#include "backends/tensix/emit/mover.h"
#include "backends/tensix/emit/programs.h"

namespace tilewright::tensix {
namespace {

using Role = Buffer::Role;

class Writer final : public Fetcher {
 public:
  using Fetcher::Fetcher;

 private:
  void Begin() override {
    StartFetching(/*is_writer=*/true);
    exchanges_ = code().Declare(0);
  }

  void End() override { code().Emit(Op::kWriteBarrier); }

  void EnterLevel(Level level) override {
    FetchPromoted(level);
    if (level == Level::kKernel) FetchHalves(level);
  }

  bool LooksAhead() const override { return schedule().writer_helps(); }
  void PrepareUnit() override { FetchHalves(Level::kUnit); }

  void LeaveLevel(Level level) override {
    if (level != Level::kUnit || !schedule().placed().is_serial) return;
    code().Emit(Op::kWriteBarrier);
    code().Emit(Op::kSemaphoreSet, {schedule().semaphores().units_written, units_done() + 1});
  }

  void RunStage(int s) override {
    const Stage& stage = nest().stages[s];
    if (multicasts() && stage.contraction() != nullptr) FetchStreamed(s);
    if (schedule().Combines(stage)) Exchange(stage);
    const int output = schedule().Find(Role::kOutput, -1, s);
    if (output < 0) return;
    ForBlocks(s, [&](size_t depth, Deeper deeper) {
      if (depth < stage.order.size()) return deeper();
      BlockCall(Op::kWaitFront, output);
      MoveBlock(*this, scratch(), buffer(output),
                code().EmitWithResult(Op::kReadPointer, {output}));
      code().Emit(Op::kWritesFlushed);
      BlockCall(Op::kPopFront, output);
    });
  }

  // In round r each member swaps partial results with the one whose number differs in bit r, so
  // that all end with the same total.
  void Exchange(const Stage& stage) {
    const Int count = code().Read(exchanges_) + 1;
    code().Assign(exchanges_, count);
    for (int round = 0; round < schedule().all_reduce_rounds(); ++round) {
      auto partner = [&](Seat seat) {
        return schedule().CoreAt({seat.group, seat.member ^ (1 << round)});
      };
      const Int x = Argument(absl::StrCat("partner", round, "_x"),
                             [&](Seat seat) { return partner(seat).x; });
      const Int y = Argument(absl::StrCat("partner", round, "_y"),
                             [&](Seat seat) { return partner(seat).y; });
      for (const int result : stage.results) {
        const int outgoing = schedule().Find(Role::kOutgoing, result);
        const int incoming = schedule().Find(Role::kIncoming, result);
        BlockCall(Op::kWaitFront, outgoing);
        BlockCall(Op::kReserveBack, incoming);
        code().Emit(Op::kWriteCore, {x, y, code().EmitWithResult(Op::kWritePointer, {incoming}),
                                     code().EmitWithResult(Op::kReadPointer, {outgoing}),
                                     buffer(outgoing).tiles * TileBytes(buffer(outgoing).format)});
      }
      code().Emit(Op::kWriteBarrier);
      const int semaphore = schedule().semaphores().first_round + round;
      code().Emit(Op::kSemaphoreIncrement, {semaphore, x, y, 1});
      code().Emit(Op::kSemaphoreWaitMin, {semaphore, count});
      for (const int result : stage.results) {
        BlockCall(Op::kPopFront, schedule().Find(Role::kOutgoing, result));
        BlockCall(Op::kPushBack, schedule().Find(Role::kIncoming, result));
      }
    }
  }

  ProgramBuilder::Variable exchanges_;
};

}  // namespace

Program WriteWriter(const Schedule& schedule, Membership membership, EmittedKernel& emitted) {
  return Writer(schedule, membership, emitted).Write();
}

}  // namespace tilewright::tensix
