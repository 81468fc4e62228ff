#include <algorithm>
#include <optional>
#include <vector>

#include "hlo/evaluator/evaluator.h"
#include "passes/control_flow/counter.h"
#include "passes/control_flow/graph_copier.h"
#include "passes/control_flow/loop.h"
#include "passes/control_flow/passes.h"
#include "passes/control_flow/stacked_updates.h"
#include "passes/rules/queries.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr RewriteInfo kNeverRuns = {"loop-never-runs", Numerics::kExact,
                                    "a loop whose condition fails at once is its first state"};
constexpr RewriteInfo kRunsOnce = {"loop-runs-once", Numerics::kExact,
                                   "a loop that runs once is its body"};
constexpr RewriteInfo kInvariantResult = {"loop-invariant-result", Numerics::kExact,
                                          "what a loop never changes is read from before it"};
constexpr RewriteInfo kNeedlessState = {
    "loop-needless-state", Numerics::kExact,
    "a loop carries no constants, and nothing that is not read"};

constexpr RewriteInfo kUnrolls = {
    "loop-unrolls", Numerics::kExact,
    "a few rounds of arithmetic on arrays of integers, as of a hash, are written out"};

// Of the instructions that unrolling makes.
constexpr int64_t kLongestUnrolled = 1024;

// The scalars of a loop's state that are known: of each element, or of the whole if it is no tuple.
using KnownState = std::vector<std::optional<Literal>>;

template <typename ValueOf>
KnownState KnownElements(const Instruction& state, ValueOf value_of) {
  if (!state.shape().is_tuple()) return {value_of(state)};
  KnownState known(state.shape().elements().size());
  if (state.opcode() != Opcode::kTuple) return known;
  for (size_t i = 0; i < known.size(); ++i) known[i] = value_of(state.operand(i));
  return known;
}

std::optional<Literal> ScalarValue(const Instruction& instruction, const KnownState& state,
                                   const std::vector<std::optional<Literal>>& values) {
  if (!instruction.shape().is_scalar()) return std::nullopt;
  if (instruction.opcode() == Opcode::kParameter) return state[0];
  if (const std::optional<int64_t> element = Loop::ElementRead(instruction)) return state[*element];
  std::vector<Literal> operands;
  for (const Instruction* operand : instruction.operands()) {
    if (!values[operand->id()]) return std::nullopt;
    operands.push_back(*values[operand->id()]);
  }
  if (!rules::IsSelfContained(instruction)) return std::nullopt;
  absl::StatusOr<Literal> value = Evaluate(instruction, operands);
  return value.ok() ? std::optional(*std::move(value)) : std::nullopt;
}

// Runs a body or a condition as far as known scalars decide.
KnownState Step(const Computation& computation, const KnownState& state) {
  std::vector<std::optional<Literal>> values(computation.id_bound());
  for (const Instruction* instruction : computation.PostOrder()) {
    values[instruction->id()] = ScalarValue(*instruction, state, values);
  }
  return KnownElements(computation.root(), [&](const Instruction& i) { return values[i.id()]; });
}

// 0 or 1, if the loop is known to run that often.
std::optional<int> ShortTripCount(const Instruction& loop) {
  const Computation& condition = loop.callee(1);
  if (HasSharding(loop) ||
      std::ranges::any_of(condition.PostOrder(), &Instruction::HasSideEffect)) {
    return std::nullopt;
  }
  KnownState state = KnownElements(loop.operand(0), [](const Instruction& value) {
    const Literal* constant = rules::ConstantOf(value);
    return constant != nullptr ? std::optional(*constant) : std::nullopt;
  });
  for (int trips = 0; trips < 2; ++trips) {
    if (trips > 0) state = Step(loop.callee(0), state);
    const std::optional<Literal> goes_on = Step(condition, state)[0];
    if (!goes_on) break;
    if (goes_on->GetInteger(0) == 0) return trips;
  }
  return std::nullopt;
}

absl::Status ForwardInvariantResults(const Loop& loop, Rewriter& rewriter) {
  const absl::Span<Instruction* const> users = loop.instruction().users();
  for (Instruction* read : Operands(users.begin(), users.end())) {
    const auto* element = read->attributes_if<TupleIndex>();
    if (element == nullptr || !loop.IsInvariant(element->index) || IsPinned(*read)) continue;
    // What follows a token must also follow the loop's effects.
    if (!read->shape().is_array() || !rewriter.Permit(kInvariantResult.name, *read)) continue;
    Builder builder(*read);
    RETURN_IF_ERROR(rewriter.Replace(*read, loop.Initial(element->index, builder)));
  }
  return absl::OkStatus();
}

bool IsConstantElement(const Loop& loop, int64_t i) {
  const Instruction& state = loop.instruction().operand(0);
  if (!loop.IsInvariant(i) || state.opcode() != Opcode::kTuple) return false;
  return rules::IsSplat(state.operand(i)) && !IsPinned(state.operand(i));
}

// The elements whose last values are read after the loop.
std::vector<int64_t> ElementsReadAfter(const Loop& loop) {
  const Instruction& result = loop.instruction();
  const bool read_whole = &result == &result.parent().root() ||
                          std::ranges::any_of(result.users(), [](const Instruction* user) {
                            return user->opcode() != Opcode::kGetTupleElement;
                          });
  std::vector<int64_t> elements;
  if (read_whole) {
    for (int64_t i = 0; i < loop.size(); ++i) elements.push_back(i);
  } else {
    for (const Instruction* read : result.users())
      elements.push_back(read->get<TupleIndex>().index);
  }
  return elements;
}

// An element is needed if it is read after the loop, by the condition, by an effect, or on the way
// to the next value of one that is needed.
std::vector<Loop::Fate> ChooseFates(const Loop& loop) {
  std::vector<Loop::Fate> fates(loop.size(), Loop::Fate::kDropped);
  std::vector<const Instruction*> pending;
  const auto need = [&](int64_t i) {
    fates[i] = IsConstantElement(loop, i) ? Loop::Fate::kSunk : Loop::Fate::kCarried;
    pending.push_back(&loop.body().root().operand(i));
  };
  for (const int64_t i : ElementsReadAfter(loop)) need(i);
  for (const Instruction* read : loop.condition().parameters()[0]->users()) {
    need(*Loop::ElementRead(*read));
  }
  for (const Instruction* instruction : loop.body().PostOrder()) {
    if (MustRun(*instruction)) pending.push_back(instruction);
  }
  std::vector<bool> seen(loop.body().id_bound());
  while (!pending.empty()) {
    const Instruction& next = *pending.back();
    pending.pop_back();
    if (seen[next.id()]) continue;
    seen[next.id()] = true;
    if (const std::optional<int64_t> element = Loop::ElementRead(next)) need(*element);
    pending.insert(pending.end(), next.operands().begin(), next.operands().end());
  }
  return fates;
}

// Its rounds can then share a kernel, where each would else take its state through memory.
bool IsWorthUnrolling(const Loop& loop, int64_t trips) {
  const std::vector<Instruction*> steps = loop.body().PostOrder();
  const auto is_light = [](const Instruction* step) {
    return step->callees().empty() && !step->HasSideEffect() && !IsPinned(*step) &&
           (!step->shape().is_array() || IsInteger(step->type()) ||
            step->type() == ElementType::kPred);
  };
  const auto is_of_arrays = [](const Instruction* step) {
    return Has(step->opcode(), kElementwise) && step->shape().element_count() > 1;
  };
  return trips * std::ssize(steps) <= kLongestUnrolled && std::ranges::all_of(steps, is_light) &&
         std::ranges::any_of(steps, is_of_arrays);
}

absl::Status Unroll(const Loop& loop, int64_t trips, Rewriter& rewriter) {
  Builder builder(loop.instruction());
  Instruction* state = &loop.instruction().operand(0);
  for (int64_t trip = 0; trip < trips; ++trip) state = &builder.Inline(loop.body(), {state});
  RETURN_IF_ERROR(builder.status());
  return rewriter.Replace(loop.instruction(), *state);
}

absl::Status SimplifyLoop(Instruction& instruction, Rewriter& rewriter) {
  const std::optional<int> trips = ShortTripCount(instruction);
  if (trips == 0 && rewriter.Permit(kNeverRuns.name, instruction)) {
    return rewriter.Replace(instruction, instruction.operand(0));
  }
  if (trips == 1 && rewriter.Permit(kRunsOnce.name, instruction)) {
    return InlineAt(instruction, instruction.callee(0), instruction.operands(), rewriter).status();
  }
  const std::optional<Loop> loop = Loop::Of(instruction);
  if (!loop) return absl::OkStatus();
  if (const std::optional<Counter> counter = CounterOf(instruction);
      counter && counter->trips > 1 && IsWorthUnrolling(*loop, counter->trips) &&
      rewriter.Permit(kUnrolls.name, instruction)) {
    return Unroll(*loop, counter->trips, rewriter);
  }
  RETURN_IF_ERROR(UpdateStacksInPlace(*loop, rewriter));
  RETURN_IF_ERROR(MultiplyStackFirst(*loop, rewriter));
  if (!instruction.parent().Contains(instruction)) return absl::OkStatus();
  RETURN_IF_ERROR(ForwardInvariantResults(*loop, rewriter));
  if (!instruction.parent().Contains(instruction)) return absl::OkStatus();
  const std::vector<Loop::Fate> fates = ChooseFates(*loop);
  if (std::ranges::count(fates, Loop::Fate::kCarried) == loop->size() ||
      !rewriter.Permit(kNeedlessState.name, instruction)) {
    return absl::OkStatus();
  }
  return loop->Rebuild(fates, /*hoisted=*/{}, rewriter);
}

class WhileLoopSimplifier final : public ComputationPass {
 public:
  absl::string_view name() const override { return "simplify-while-loops"; }

  std::vector<RewriteInfo> rewrites() const override {
    return {kNeverRuns,           kRunsOnce, kInvariantResult,
            kNeedlessState,       kUnrolls,  kUpdatesStackInPlace,
            kMultipliesStackFirst};
  }

  absl::Status Run(Computation& computation, Rewriter& rewriter) const override {
    for (Instruction* instruction : computation.PostOrder()) {
      if (instruction->opcode() != Opcode::kWhile || !computation.Contains(*instruction)) continue;
      RETURN_IF_ERROR(SimplifyLoop(*instruction, rewriter));
    }
    return absl::OkStatus();
  }
};

}  // namespace

std::unique_ptr<Pass> MakeWhileLoopSimplifier() { return std::make_unique<WhileLoopSimplifier>(); }

}  // namespace tilewright
