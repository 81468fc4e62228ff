// Elementwise operations go before broadcasts and reshapes, to act on the smallest shapes.

#include <algorithm>

#include "passes/algsimp/topics.h"
#include "passes/rules/queries.h"
#include "passes/rules/reshapes.h"

namespace tilewright::rules {
namespace {

bool Is(const Instruction& value, Opcode opcode) {
  return value.opcode() == opcode && !IsPinned(value);
}

// The dimensions along which some operand varies. Nothing unless all are broadcasts or iotas.
std::optional<Dims> VaryingDims(const Instruction& operation) {
  Dims varying;
  for (const Instruction* operand : operation.operands()) {
    if (!Is(*operand, Opcode::kBroadcast) && !Is(*operand, Opcode::kIota)) return std::nullopt;
    varying.insert(varying.end(), operand->dimensions().begin(), operand->dimensions().end());
  }
  std::ranges::sort(varying);
  varying.erase(std::unique(varying.begin(), varying.end()), varying.end());
  return varying;
}

// A broadcast or an iota, in only the dimensions `kept`, whose sizes are `sizes`.
Instruction& Narrowed(Builder& b, Instruction& value, const Dims& kept, DimSpan sizes) {
  Dims dimensions;
  for (const int64_t dimension : value.dimensions()) {
    dimensions.push_back(std::ranges::lower_bound(kept, dimension) - kept.begin());
  }
  if (value.opcode() == Opcode::kIota) return b.Iota(Shape(value.type(), sizes), dimensions[0]);
  return b.Broadcast(value.operand(0), sizes, dimensions);
}

Instruction* ApplyBeforeBroadcast(const Match& m, Builder& b) {
  const Shape& shape = m.root().shape();
  const std::optional<Dims> varying = VaryingDims(m.root());
  if (!varying) return nullptr;
  const Dims sizes = Pick(shape.dims(), *varying);
  if (Product(sizes) >= shape.element_count()) return nullptr;
  Operands operands;
  for (Instruction* operand : m.root().operands()) {
    operands.push_back(&Narrowed(b, *operand, *varying, sizes));
  }
  return &b.Broadcast(Reapply(b, m.root(), std::move(operands), sizes), shape.dims(), *varying);
}

// Takes the shape of the lowest rank that an operand was reshaped from.
Instruction* ApplyBeforeUnitReshape(const Match& m, Builder& b) {
  const Shape* source = nullptr;
  for (const Instruction* operand : m.root().operands()) {
    if (!Is(*operand, Opcode::kReshape) || !IsUnitReshape(*operand)) continue;
    const Shape& from = operand->operand(0).shape();
    if (source == nullptr || from.rank() < source->rank()) source = &from;
  }
  if (source == nullptr || source->dims() == m.root().shape().dims()) return nullptr;
  const bool free = std::ranges::all_of(m.root().operands(), [&](const Instruction* operand) {
    return !IsPinned(*operand) && ReshapesForFree(*operand, source->dims());
  });
  return free ? &ApplyReshaped(b, m.root(), source->dims()) : nullptr;
}

// A group norm repeats each group's statistic, and reshapes the groups into channels.
Instruction* ApplyBeforeReshapedBroadcast(const Match& m, Builder& b) {
  const Instruction* common = nullptr;
  for (const Instruction* operand : m.root().operands()) {
    if (IsSplat(*operand)) continue;
    if (!Is(*operand, Opcode::kReshape)) return nullptr;
    const Instruction& broadcast = operand->operand(0);
    if (!Is(broadcast, Opcode::kBroadcast)) return nullptr;
    if (common == nullptr) common = &broadcast;
    if (broadcast.shape().dims() != common->shape().dims() ||
        broadcast.dimensions() != common->dimensions()) {
      return nullptr;
    }
  }
  if (common == nullptr) return nullptr;
  const bool repeats = common->operand(0).shape().element_count() < common->shape().element_count();
  return repeats ? &ApplyReshaped(b, m.root(), common->shape().dims()) : nullptr;
}

}  // namespace

std::vector<Rule> SinkingRules() {
  const Pattern pointwise = Such(Pattern(), IsPointwise);
  return {
      {.name = "sink-broadcast",
       .about = "f(broadcast(x), broadcast(y)) = broadcast(f(x, y)), and likewise with iotas",
       .from = pointwise,
       .build = ApplyBeforeBroadcast},
      {.name = "sink-reshape",
       .about =
           "f(reshape(x)) = reshape(f(x)), where the reshape adds or drops dimensions of size 1",
       .from = pointwise,
       .build = ApplyBeforeUnitReshape},
      {.name = "sink-reshaped-broadcast",
       .about = "f(reshape(broadcast(x))) = reshape(broadcast(f(x)))",
       .from = pointwise,
       .build = ApplyBeforeReshapedBroadcast},
  };
}

}  // namespace tilewright::rules
