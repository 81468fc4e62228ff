#include "passes/control_flow/stacked_updates.h"

#include <algorithm>
#include <optional>

#include "hlo/module.h"
#include "passes/control_flow/counter.h"
#include "passes/rules/queries.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using enum Opcode;

// A product with this many rows is efficient by itself.
constexpr int64_t kEnoughRows = 512;
// What a product that leaves its loop may add to the memory in use.
constexpr int64_t kLargestStackOfProducts = 128 << 20;

// Whether it reads or writes the whole of the slice that the counter numbers.
bool IsAtCounter(const Instruction& access, const Counter& counter) {
  const bool writes = access.opcode() == kDynamicUpdateSlice;
  if ((!writes && access.opcode() != kDynamicSlice) || IsPinned(access)) return false;
  Dims slice = access.operand(0).shape().dims();
  if (slice.size() < 2 || std::exchange(slice[0], 1) != counter.trips) return false;
  return (writes ? access.operand(1) : access).shape().dims() == slice &&
         Loop::ElementRead(access.operand(writes ? 2 : 1)) == counter.element;
}

Instruction& BeforeReshape(Instruction& value) {
  return value.opcode() == kReshape ? value.operand(0) : value;
}

// The one use of an element of the state in the body, apart from handing it on.
bool HasOneReader(const Loop& loop, int64_t element) {
  int64_t readers = 0;
  for (const Computation* part : {&loop.body(), &loop.condition()}) {
    for (const Instruction* read : part->parameters()[0]->users()) {
      if (Loop::ElementRead(*read) != element) continue;
      readers += std::ranges::count_if(
          read->users(), [&](const Instruction* user) { return user != &loop.body().root(); });
    }
  }
  return readers == 1;
}

// stack[i] = update(source[i]), for element `target` of the state.
struct StackedUpdate {
  Instruction* write;
  Instruction* update;
  Instruction* read;
  int64_t source;
};

std::optional<StackedUpdate> Match(const Loop& loop, const Counter& counter, int64_t target) {
  Instruction& write = loop.body().root().operand(target);
  if (!IsAtCounter(write, counter) || Loop::ElementRead(write.operand(0)) != target ||
      !rules::HasOneUser(write) || !rules::HasOneUser(write.operand(0)) ||
      !HasOneReader(loop, target))
    return std::nullopt;
  Instruction& update = BeforeReshape(write.operand(1));
  if (update.opcode() != kDynamicUpdateSlice || IsPinned(update)) return std::nullopt;
  Instruction& read = BeforeReshape(update.operand(0));
  if (!IsAtCounter(read, counter) || !Compatible(read.operand(0).shape(), write.shape()) ||
      Join({1}, update.shape().dims()) != read.shape().dims() ||
      update.operand(2).type() != write.operand(2).type())
    return std::nullopt;
  const std::optional<int64_t> source = Loop::ElementRead(read.operand(0));
  if (!source || !loop.IsInvariant(*source) || !HasOneReader(loop, *source)) return std::nullopt;
  return StackedUpdate{&write, &update, &read, *source};
}

absl::Status Rewrite(const Loop& loop, int64_t target, const StackedUpdate& match,
                     Rewriter& rewriter) {
  Instruction& state = loop.instruction().operand(0);
  rewriter.SetOperand(state, target, state.operand(match.source));
  // Slice i is untouched until trip i, so the new stack serves for the old one.
  Instruction& stack = match.write->operand(0);
  rewriter.SetOperand(*match.read, 0, stack);
  Builder b(*match.update);
  Instruction& rows = match.update->operand(1);
  Operands operands = {&stack, &b.Reshape(rows, Join({1}, rows.shape().dims())),
                       &match.write->operand(2)};
  operands.insert(operands.end(), match.update->operands().begin() + 2,
                  match.update->operands().end());
  Instruction& updated = b.Add({.opcode = kDynamicUpdateSlice, .operands = operands});
  InstructionSpec read_again = match.read->spec();
  read_again.operands[0] = &updated;
  Instruction& slice = b.Reshape(b.Add(std::move(read_again)), match.update->shape().dims());
  RETURN_IF_ERROR(b.status());
  RETURN_IF_ERROR(rewriter.Replace(*match.update, slice));
  return rewriter.Replace(*match.write, updated);
}

bool HasOneCaller(const Loop& loop) {
  int64_t callers = 0;
  for (const Computation* computation : loop.body().parent().PostOrder()) {
    for (const Instruction* instruction : computation->PostOrder())
      callers += std::ranges::count(instruction->callees(), &loop.body());
  }
  return callers == 1;
}

// The slice of an invariant stack that `dot` multiplies by invariant weights, or null.
Instruction* SliceMultipliedBy(const Loop& loop, const Counter& counter, const Instruction& dot) {
  if (dot.opcode() != kDot || IsPinned(dot) || !dot.shape().is_static() ||
      !dot.get<DotDimensions>().lhs_batch.empty())
    return nullptr;
  const auto is_invariant = [&](const Instruction& value) {
    const std::optional<int64_t> element = Loop::ElementRead(value);
    return element && loop.IsInvariant(*element) && value.shape().is_static();
  };
  const Shape& rows = dot.operand(0).shape();
  Instruction& read = BeforeReshape(dot.operand(0));
  if (read.opcode() != kDynamicSlice || read.shape().dims() != Join({1}, rows.dims()) ||
      read.operand(0).shape().dims() != Join({counter.trips}, rows.dims()) ||
      !is_invariant(read.operand(0)) || !is_invariant(dot.operand(1)))
    return nullptr;
  const bool pays =
      Product(Pick(rows.dims(), OtherDims(rows.rank(), dot.get<DotDimensions>().lhs_contracting))) <
          kEnoughRows &&
      dot.shape().byte_size() <= kLargestStackOfProducts / counter.trips;
  return pays ? &read : nullptr;
}

}  // namespace

absl::Status MultiplyStackFirst(const Loop& loop, Rewriter& rewriter) {
  const std::optional<Counter> counter = CounterOf(loop.instruction());
  if (!counter || counter->trips < 2) return absl::OkStatus();
  Operands hoisted;
  for (Instruction* dot : loop.body().PostOrder()) {
    const Instruction* read = SliceMultipliedBy(loop, *counter, *dot);
    if (read == nullptr || !HasOneCaller(loop) ||
        !rewriter.Permit(kMultipliesStackFirst.name, *dot))
      continue;
    Builder b(*dot);
    InstructionSpec spec = dot->spec();
    spec.operands[0] = &read->operand(0);
    spec.shape = Shape(dot->type(), Join({counter->trips}, dot->shape().dims()));
    for (int64_t& d : std::get<DotDimensions>(spec.attributes).lhs_contracting) ++d;
    hoisted.push_back(&b.Add(std::move(spec)));
    const Dims sizes = Join({1}, dot->shape().dims());
    Operands operands = {hoisted.back(), &read->operand(1)};
    operands.resize(dot->shape().rank() + 2, &b.FullInteger(read->operand(1).shape(), 0));
    Instruction& slice =
        b.Add({kDynamicSlice, Shape(dot->type(), sizes), operands, SliceSizes{sizes}});
    Instruction& result = b.Reshape(slice, dot->shape().dims());
    RETURN_IF_ERROR(b.status());
    RETURN_IF_ERROR(rewriter.Replace(*dot, result));
  }
  if (hoisted.empty()) return absl::OkStatus();
  return loop.Rebuild(std::vector(loop.size(), Loop::Fate::kCarried), hoisted, rewriter);
}

absl::Status UpdateStacksInPlace(const Loop& loop, Rewriter& rewriter) {
  const std::optional<Counter> counter = CounterOf(loop.instruction());
  if (!counter || counter->first != 0 || counter->step != 1 ||
      !rules::HasOneUser(loop.instruction().operand(0)))
    return absl::OkStatus();
  for (int64_t target = 0; target < loop.size(); ++target) {
    const std::optional<StackedUpdate> match = Match(loop, *counter, target);
    if (match && HasOneCaller(loop) && rewriter.Permit(kUpdatesStackInPlace.name, *match->write))
      RETURN_IF_ERROR(Rewrite(loop, target, *match, rewriter));
  }
  return absl::OkStatus();
}

}  // namespace tilewright
