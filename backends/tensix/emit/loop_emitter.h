#ifndef TILEWRIGHT_BACKENDS_TENSIX_EMIT_LOOP_EMITTER_H_
#define TILEWRIGHT_BACKENDS_TENSIX_EMIT_LOOP_EMITTER_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "backends/tensix/emit/emitter.h"
#include "backends/tensix/kernel/program_builder.h"

namespace tilewright::tensix {

// The job of a core. Followers leave out the stages that are for leaders. It is the job's number.
enum class Membership : uint8_t { kLeader, kFollower };

// What the runtime argument with a tensor's address is called.
std::string AddressArgument(int tensor);

// Steps of a loop.
struct Span {
  Int begin = 0;
  Int count = 1;
};

// Writes the loops of a schedule. Reader, compute and writer derive from it and fill in their own
// parts, so all three pass through the same blocks in the same order.
class LoopEmitter {
 public:
  LoopEmitter(const Schedule& schedule, Membership membership, EmittedKernel& emitted);
  virtual ~LoopEmitter() = default;

  Program Write() &&;

  ProgramBuilder& code() { return code_; }
  const Schedule& schedule() const { return schedule_; }
  const Graph& graph() const { return schedule_.graph(); }

  // Folds to a constant if all cores agree on one.
  Int Argument(const std::string& name, absl::FunctionRef<LaunchExpr(Seat)> value);
  Int AddressOf(int tensor);
  Int Size(int v);  // In elements.
  Int Steps(int v) { return graph().variables[v].tiled ? DivideUp(Size(v), kTileSide) : Size(v); }
  // The part of a loop that the current block covers, counted from the loop's start.
  Span BlockOf(int v) const { return {passes_[v].begin + blocks_[v].begin, blocks_[v].count}; }

 protected:
  virtual void Begin() {}
  virtual void End() {}
  virtual void EnterLevel(Level /*level*/) {}
  virtual void LeaveLevel(Level /*level*/) {}
  // A program that looks ahead prepares each unit before it runs the one before.
  virtual bool LooksAhead() const { return false; }
  virtual void PrepareUnit() {}
  virtual void RunStage(int stage) = 0;
  // Called once a block's new states are all made.
  virtual void RetireStates() {}

  const Nest& nest() const { return schedule_.nest(); }
  const Buffer& buffer(int index) const { return schedule_.buffers()[index]; }
  // A circular buffer call for one block.
  void BlockCall(Op op, int index) { code_.Emit(op, {index, buffer(index).tiles}); }
  // The streamed inputs of a stage that arrive inside its first `depth` block loops.
  VarList InputsAt(int stage, size_t depth) const;
  VarList PromotedAt(Level level) const;

  // Runs a stage's block loops. `visit` is called inside each number of them, from none to all, and
  // calls its second argument to go deeper.
  using Deeper = absl::FunctionRef<void()>;
  void ForBlocks(int stage, absl::FunctionRef<void(size_t, Deeper)> visit, size_t depth = 0);
  // Whether the current block is the first, or the last, of all these loops.
  Int IsFirstBlock(VarSet loops);
  Int IsLastBlock(int stage, VarSet loops);

  // The part of a loop that the current block covers, counted from the start of the pass.
  const Span& InPass(int v) const { return blocks_[v]; }
  // Where the pass starts, counted from the start of this core's share of the loop.
  Int StartInShare(int v) const;
  // Of this core's units, those before the current one.
  Int units_done() const { return units_done_; }

 private:
  LaunchExpr StepsAtLaunch(int v) const;
  Span Share(int v);
  void SetPass(int v, Int pass);
  void RunStages(Level level, Stage::Phase phase);
  void RunLevel(Level level);
  void ForUnits();
  void InUnit(Int done, absl::FunctionRef<void()> body);
  Int TrimToMask();

  const Schedule& schedule_;
  Membership membership_;
  EmittedKernel& emitted_;
  ProgramBuilder code_;
  std::vector<Span> passes_;  // By variable.
  std::vector<Span> blocks_;
  Int units_done_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_EMIT_LOOP_EMITTER_H_
