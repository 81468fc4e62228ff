#include "backends/tensix/emit/loop_emitter.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"

namespace tilewright::tensix {

using Phase = Stage::Phase;

std::string AddressArgument(int tensor) { return absl::StrCat("address", tensor); }

LoopEmitter::LoopEmitter(const Schedule& schedule, Membership membership, EmittedKernel& emitted)
    : schedule_(schedule),
      membership_(membership),
      emitted_(emitted),
      passes_(graph().variables.size()),
      blocks_(passes_) {}

Program LoopEmitter::Write() && {
  for (const int v :
       Members(nest().shared | schedule_.placed().inner | Only(graph().carried.variable))) {
    if (schedule_.Passes(v) == 1) SetPass(v, 0);
  }
  Begin();
  RunLevel(Level::kKernel);
  End();
  return std::move(code_).Finish();
}

Int LoopEmitter::Argument(const std::string& name, absl::FunctionRef<LaunchExpr(Seat)> value) {
  std::vector<RuntimeArgument>& arguments = emitted_.arguments;
  const int64_t position =
      std::ranges::find(arguments, name, &RuntimeArgument::name) - arguments.begin();
  if (position == std::ssize(arguments)) {
    std::vector<LaunchExpr> values;
    const int members = schedule_.plan().members();
    values.reserve(schedule_.cores());
    for (int core = 0; core < schedule_.cores(); ++core)
      values.push_back(value({core / members, core % members}));
    auto is_the_first = [&](const LaunchExpr& e) {
      return e.is_constant() && e.constant() == values[0].constant();
    };
    if (std::ranges::all_of(values, is_the_first)) return values[0].constant();
    arguments.push_back({name, std::move(values)});
  }
  return code_.RuntimeArgument(position);
}

Int LoopEmitter::AddressOf(int tensor) {
  return Argument(AddressArgument(tensor), [&](Seat) {
    const Device& device = *schedule_.placed().resources.device;
    return LaunchExpr({LaunchSymbol::Kind::kAddress, tensor}, 0,
                      std::max(device.dram_bank_bytes, device.l1_bytes));
  });
}

Int LoopEmitter::StartInShare(int v) const {
  const Cut* cut = std::ranges::find(*schedule_.cuts(), v, &Cut::loop);
  if (cut == schedule_.cuts()->end()) return passes_[v].begin;
  return cut->share == schedule_.Range(v) ? Int(0) : passes_[v].begin % cut->share;
}

Int LoopEmitter::Size(int v) {
  if (!graph().variables[v].dynamic) return graph().variables[v].size;
  return Argument(absl::StrCat(LoopName(v), "_size"),
                  [&](Seat) { return SizeAtLaunch(graph(), v); });
}

LaunchExpr LoopEmitter::StepsAtLaunch(int v) const {
  return DivideUp(SizeAtLaunch(graph(), v), graph().variables[v].step_size());
}

// This core's part of a loop, before it is cut into passes.
Span LoopEmitter::Share(int v) {
  if (v != schedule_.plan().split) return {0, Steps(v)};
  const LaunchExpr steps = StepsAtLaunch(v);
  const LaunchExpr share = DivideUp(steps, schedule_.plan().members());
  return {
      Argument(absl::StrCat(LoopName(v), "_begin"), [&](Seat seat) { return share * seat.member; }),
      Argument(absl::StrCat(LoopName(v), "_count"),
               [&](Seat seat) { return Max(Min(steps - share * seat.member, share), 0); })};
}

// A dynamic size changes the length of the passes, and never their number.
void LoopEmitter::SetPass(int v, Int pass) {
  Span span = Share(v);
  const int64_t passes = schedule_.Passes(v);
  if (passes > 1) {
    const int64_t range = schedule_.Range(v);
    const int sharers = v == schedule_.plan().split ? schedule_.plan().members() : 1;
    const Int length = !graph().variables[v].dynamic
                           ? Int(range)
                           : Argument(absl::StrCat(LoopName(v), "_block"), [&](Seat) {
                               return DivideUp(StepsAtLaunch(v), passes * sharers);
                             });
    const bool may_overrun =
        schedule_.plan().multicast_across_groups && schedule_.units() % schedule_.groups() != 0;
    const bool is_even = span.count.Is(range * passes) && !may_overrun;
    span = {span.begin + pass * length,
            is_even ? length : Max(Min(span.count - pass * length, length), 0)};
  }
  passes_[v] = span;
  blocks_[v] = {0, span.count};
}

void LoopEmitter::RunStages(Level level, Phase phase) {
  for (int s = 0; s < std::ssize(nest().stages); ++s) {
    const Stage& stage = nest().stages[s];
    if (membership_ == Membership::kFollower && schedule_.IsForLeaders(stage)) continue;
    if (stage.phase == phase && schedule_.LevelOf(stage) == level) RunStage(s);
  }
}

void LoopEmitter::RunLevel(Level level) {
  EnterLevel(level);
  RunStages(level, Phase::kOutside);
  const int split = schedule_.plan().split;
  switch (level) {
    case Level::kKernel:
      ForUnits();
      break;
    case Level::kUnit:
      code_.For(schedule_.Passes(split), [&](Int pass) {
        if (split >= 0) SetPass(split, pass);
        RunLevel(Level::kSplitBlock);
      });
      break;
    case Level::kSplitBlock:
      if (graph().carried.variable < 0) break;
      RunStages(level, Phase::kInitialize);
      code_.For(schedule_.Passes(graph().carried.variable), [&](Int pass) {
        SetPass(graph().carried.variable, pass);
        code_.If(TrimToMask(), [&] { RunLevel(Level::kCarriedBlock); });
      });
      RunStages(level, Phase::kAfter);
      break;
    case Level::kCarriedBlock:
      RunStages(level, Phase::kInside);
      RunStages(level, Phase::kUpdate);
      RetireStates();
  }
  LeaveLevel(level);
}

void LoopEmitter::ForUnits() {
  const int64_t each = schedule_.units_per_group();
  // Groups that share a multicast keep in step, so the last may have to run empty units.
  const Int count = schedule_.plan().multicast_across_groups || schedule_.deals_in_turn()
                        ? Int(each)
                        : Argument("units", [&](Seat seat) {
                            return std::min(each, schedule_.units() - seat.group * each);
                          });
  code_.For(count, [&](Int done) {
    if (LooksAhead()) {
      code_.For(code_.Select(done, done + 1, 0), Min(done + 2, count), 1,
                [&](Int next) { InUnit(next, [&] { PrepareUnit(); }); });
    }
    InUnit(done, [&] { RunLevel(Level::kUnit); });
  });
}

// Runs `body` in this core's unit that comes after `done` others, if there is one.
void LoopEmitter::InUnit(Int done, absl::FunctionRef<void()> body) {
  const int64_t groups = schedule_.groups();
  const bool in_turn = schedule_.deals_in_turn();
  const Int group = Argument("group", [](Seat seat) { return seat.group; });
  units_done_ = done;
  // Dealing back and forth evens out work that grows from unit to unit.
  Int unit = in_turn ? done * groups + code_.Select(done & 1, Int(groups - 1) - group, group)
                     : group * schedule_.units_per_group() + done;
  const Int exists = in_turn && schedule_.units() % groups != 0 ? unit < schedule_.units() : Int(1);
  int64_t remaining = schedule_.units();
  for (const int v : std::views::reverse(schedule_.unit_loops())) {
    const int64_t passes = schedule_.Passes(v);
    if (passes == 1) continue;
    remaining /= passes;
    SetPass(v, remaining == 1 ? unit : unit % passes);
    unit = unit / passes;
  }
  code_.If(exists, body);
}

// Shortens the carried block to the tiles that the mask leaves any weight in.
Int LoopEmitter::TrimToMask() {
  if (!graph().carried.skips_blocks() || !graph().options.skips_masked_blocks) return 1;
  const int carried = graph().carried.variable;
  Span& span = passes_[carried];
  Int end = span.begin + span.count;
  graph().carried.BoundSteps<Int>(
      [&](int v) {
        const Span block = BlockOf(v);
        const int64_t width = graph().variables[v].step_size();
        return std::pair(block.begin * width, (block.begin + block.count) * width - 1);
      },
      [&](Int first) { span.begin = Max(span.begin, first); },
      [&](Int last) { end = Min(end, last); });
  span.count = end - span.begin;
  blocks_[carried] = {0, span.count};
  return Int(0) < span.count;
}

VarList LoopEmitter::InputsAt(int stage, size_t depth) const {
  VarList inputs;
  for (const int read : nest().stages[stage].reads) {
    const int index = schedule_.Find(Buffer::Role::kStreamed, read, stage);
    if (index >= 0 && schedule_.DepthOf(stage, nest().values[read].loops) == depth)
      inputs.push_back(index);
  }
  return inputs;
}

VarList LoopEmitter::PromotedAt(Level level) const {
  VarList inputs;
  for (int i = 0; i < std::ssize(schedule_.buffers()); ++i) {
    if (buffer(i).role == Buffer::Role::kWhole &&
        nest().values[buffer(i).value].source == Value::Source::kInput &&
        schedule_.LevelOfValue(buffer(i).value) == level) {
      inputs.push_back(i);
    }
  }
  return inputs;
}

void LoopEmitter::ForBlocks(int stage, absl::FunctionRef<void(size_t, Deeper)> visit,
                            size_t depth) {
  const Stage& loops = nest().stages[stage];
  visit(depth, [&] {
    if (depth == loops.order.size()) return;
    const int v = loops.order[depth];
    const int64_t block = schedule_.Block(stage, v);
    if (block >= schedule_.Range(v)) return ForBlocks(stage, visit, depth + 1);
    const Int count = passes_[v].count;
    const bool is_even = count.is_constant() && count.constant() % block == 0;
    // An empty reduction still has to produce its identity.
    code_.For(0, Has(loops.reduced, v) ? Max(count, 1) : count, block, [&](Int begin) {
      blocks_[v] = {begin, is_even ? Int(block) : Min(count - begin, block)};
      ForBlocks(stage, visit, depth + 1);
    });
    blocks_[v] = {0, count};
  });
}

Int LoopEmitter::IsFirstBlock(VarSet loops) {
  Int first = 1;
  for (const int v : Members(loops)) first = Both(first, Equal(blocks_[v].begin, 0));
  return first;
}

Int LoopEmitter::IsLastBlock(int stage, VarSet loops) {
  Int last = 1;
  for (const int v : Members(loops)) {
    const int64_t block = schedule_.Block(stage, v);
    if (block < schedule_.Range(v))
      last = Both(last, passes_[v].count - block - 1 < blocks_[v].begin);
  }
  return last;
}

}  // namespace tilewright::tensix
