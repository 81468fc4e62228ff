#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "hlo/index/index_map.h"
#include "hlo/module.h"
#include "passes/layout/slot_graph.h"
#include "passes/legalize/expansions.h"

namespace tilewright::legalize {
namespace {

Values Unpacked(Builder& b, Instruction& tuple) {
  Values values;
  for (int64_t i = 0; i < std::ssize(tuple.shape().elements()); ++i)
    values.push_back(&b.GetTupleElement(tuple, i));
  return values;
}

}  // namespace

bool IsElementwiseFormula(const Computation& formula) {
  return std::ranges::all_of(formula.PostOrder(), [&](const Instruction* instruction) {
    const Opcode opcode = instruction->opcode();
    if (opcode == Opcode::kTuple) return instruction == &formula.root();
    return instruction->shape().is_scalar() &&
           (opcode == Opcode::kParameter || opcode == Opcode::kConstant || IsIndexMap(opcode) ||
            Has(opcode, kElementwise) ||
            (opcode == Opcode::kBitcastConvert && instruction->operand(0).shape().is_scalar()));
  });
}

Values ApplyToArrays(Builder& b, const Computation& formula,
                     absl::Span<Instruction* const> arrays) {
  const Shape& like = arrays[0]->shape();
  Values values(formula.id_bound());
  for (const Instruction* instruction : formula.PostOrder()) {
    InstructionSpec spec = instruction->spec();
    for (Instruction*& operand : spec.operands) operand = values[operand->id()];
    Instruction*& value = values[instruction->id()];
    if (spec.opcode == Opcode::kTuple) return {spec.operands.begin(), spec.operands.end()};
    if (spec.opcode == Opcode::kParameter) {
      value = arrays[instruction->get<ParameterNumber>().number];
    } else if (spec.opcode == Opcode::kConstant) {
      value = &b.Broadcast(b.Add(std::move(spec)), like.dims(), {});
    } else if (IsIndexMap(spec.opcode)) {
      value = spec.operands[0];
    } else {
      spec.shape = Shape(instruction->type(), like.dims());
      value = &b.Add(std::move(spec));
    }
  }
  return {values[formula.root().id()]};
}

Instruction& Packed(Builder& b, const Values& values) {
  return values.size() == 1 ? *values[0] : b.Tuple(values);
}

Instruction& InPlainOrder(Builder& b, Instruction& x) {
  Instruction& copy = b.Add(
      {.opcode = Opcode::kCopy, .shape = Shape(x.type(), x.shape().dims()), .operands = {&x}});
  layout::RequirePlainOrder(copy);
  return copy;
}

Instruction& PaddedTo(Builder& b, Instruction& x, int64_t dimension, int64_t size,
                      Instruction& value) {
  if (size == x.shape().dim(dimension)) return x;
  Padding padding{std::vector<PaddingDimension>(x.shape().rank())};
  padding.dims[dimension].high = size - x.shape().dim(dimension);
  return b.Pad(x, value, padding);
}

Instruction& PaddedTo(Builder& b, Instruction& x, int64_t dimension, int64_t size, int64_t value) {
  return PaddedTo(b, x, dimension, size, b.FullInteger(Shape(x.type(), {}), value));
}

Instruction& ReversedBits(Builder& b, Instruction& x, int bits) {
  Instruction* reversed = &b.FullInteger(x.shape(), 0);
  for (int bit = 0; bit < bits; ++bit) {
    Instruction& own = With(b, Opcode::kAnd, With(b, Opcode::kShiftRightLogical, x, bit), 1);
    reversed = &b.Binary(Opcode::kOr, With(b, Opcode::kShiftLeft, *reversed, 1), own);
  }
  return *reversed;
}

Instruction& With(Builder& b, Opcode opcode, Instruction& x, int64_t constant) {
  return b.Binary(opcode, x, b.FullInteger(x.shape(), constant));
}

Instruction& CompareWith(Builder& b, Comparison::Direction direction, Instruction& x,
                         int64_t constant) {
  return b.Compare(direction, x, b.FullInteger(x.shape(), constant));
}

Values While(Builder& b, const Instruction& origin, const Values& initial,
             absl::FunctionRef<Instruction&(Builder&, const Values&)> goes_on,
             absl::FunctionRef<Values(Builder&, const Values&)> step) {
  Instruction& state = b.Tuple(initial);
  auto define = [&](absl::string_view role, auto&& result_of) {
    Builder inner(
        b.computation().parent().AddComputation(absl::StrCat(Name(origin.opcode()), "_", role)));
    inner.computation().set_root(
        result_of(inner, Unpacked(inner, inner.Parameter(0, state.shape()))));
    for (Instruction* instruction : inner.computation().PostOrder())
      instruction->InheritOrigin(origin);
    return &inner.computation();
  };
  Computation* body = define("step", [&](Builder& inner, const Values& values) -> Instruction& {
    return inner.Tuple(step(inner, values));
  });
  Computation* condition = define("goes_on", goes_on);
  return Unpacked(
      b, b.Add({.opcode = Opcode::kWhile, .operands = {&state}, .callees = {body, condition}}));
}

}  // namespace tilewright::legalize
