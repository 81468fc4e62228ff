#include "hlo/evaluator/checking/precision.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "hlo/products.h"

namespace tilewright {
namespace {

using enum ElementType;

using Bounds = absl::flat_hash_map<const Instruction*, double>;

double BoundAfter(const Instruction& instruction, const Bounds& bounds) {
  double bound = 0;
  if (MayRound(instruction)) {
    for (const Shape* leaf : instruction.shape().Leaves())
      bound = std::max(bound, UsualErrorBound(leaf->type()));
  }
  if (IsNarrowProduct(instruction)) bound = std::max(bound, UsualErrorBound(kF16));
  for (const Instruction* operand : instruction.operands())
    bound = std::max(bound, bounds.at(operand));
  for (const Computation* callee : instruction.callees()) {
    bound = std::max(bound, bounds.at(&callee->root()));
  }
  return bound;
}

void AppendLeafBounds(const Instruction& value, const Bounds& bounds, std::vector<double>& leaves) {
  if (value.opcode() != Opcode::kTuple) {
    leaves.insert(leaves.end(), value.shape().Leaves().size(), bounds.at(&value));
    return;
  }
  for (const Instruction* element : value.operands()) AppendLeafBounds(*element, bounds, leaves);
}

bool IsHalf(ElementType type) { return type == kBf16 || type == kF16; }

// Their values are given, or depend on the bits of their types.
bool KeepsItsTypes(Opcode opcode) {
  using enum Opcode;
  return opcode == kConstant || opcode == kBitcast || opcode == kBitcastConvert ||
         opcode == kStochasticConvert || opcode == kRng;
}

Instruction& Cast(Instruction& value, const Shape& shape) {
  Computation& computation = value.parent();
  if (Compatible(value.shape(), shape)) return value;
  if (!shape.is_tuple()) {
    return computation.Add({.opcode = Opcode::kConvert, .shape = shape, .operands = {&value}});
  }
  Operands elements;
  for (int64_t i = 0; i < std::ssize(shape.elements()); ++i) {
    Instruction& element = computation.Add({.opcode = Opcode::kGetTupleElement,
                                            .shape = value.shape().elements()[i],
                                            .operands = {&value},
                                            .attributes = TupleIndex{i}});
    elements.push_back(&Cast(element, shape.elements()[i]));
  }
  return computation.Add({.opcode = Opcode::kTuple, .shape = shape, .operands = elements});
}

class Widener {
 public:
  Widener(const Module& module, Widening widening) {
    if (widening == Widening::kToF64) return;
    for (const Computation* computation : module.PostOrder()) {
      stops_at_f32_ |= absl::c_any_of(computation->PostOrder(), [](const Instruction* instruction) {
        return IsHalf(instruction->type());
      });
    }
  }

  void Widen(Computation& computation, bool is_entry) const {
    std::vector<Shape> old_shapes(computation.id_bound());
    std::vector<Instruction*> widened(computation.id_bound());
    for (Instruction* instruction : computation.PostOrder()) {
      const Opcode opcode = instruction->opcode();
      const bool stays = KeepsItsTypes(opcode) || (is_entry && opcode == Opcode::kParameter);
      for (int64_t i = 0; i < instruction->operand_count(); ++i) {
        const int32_t operand = instruction->operand(i).id();
        Instruction& wide = *widened[operand];
        computation.SetOperand(*instruction, i, stays ? Cast(wide, old_shapes[operand]) : wide);
      }
      const Shape& old_shape = old_shapes[instruction->id()] = instruction->shape();
      if (!stays) instruction->mutable_shape() = Wider(old_shape);
      widened[instruction->id()] = &Cast(*instruction, Wider(old_shape));
    }
    const int32_t root = computation.root().id();
    computation.set_root(is_entry ? Cast(*widened[root], old_shapes[root]) : *widened[root]);
  }

 private:
  Shape Wider(Shape shape) const {
    for (Shape& element : shape.elements()) element = Wider(element);
    if (stops_at_f32_) return IsHalf(shape.type()) ? shape.WithType(kF32) : shape;
    if (shape.type() == kF32 || IsHalf(shape.type())) return shape.WithType(kF64);
    return shape.type() == kC64 ? shape.WithType(kC128) : shape;
  }

  bool stops_at_f32_ = false;
};

}  // namespace

bool MayRound(const Instruction& instruction) {
  // clang-format off
  switch (instruction.opcode()) {
    using enum Opcode;
    case kConvert: return !HoldsEveryValue(instruction.type(), instruction.operand(0).type());
    case kAbs: case kSign: return IsComplex(instruction.operand(0).type());
    case kAdd: case kSubtract: case kMultiply: case kDivide: case kRemainder: case kReducePrecision:
    case kDot: case kRaggedDot: case kScaledDot: case kConvolution: case kFft: case kCholesky:
    case kTriangularSolve: case kBatchNormTraining: case kBatchNormInference: case kBatchNormGrad:
    case kRng: case kCustomCall: case kFma:
      return true;
    default: return Has(instruction.opcode(), kExpensive) && instruction.callees().empty();
  }
  // clang-format on
}

bool IsNarrowProduct(const Instruction& instruction) {
  return IsProduct(instruction) &&
         absl::c_all_of(instruction.operands(), [](const Instruction* factor) {
           return IsFloat(factor->type()) && factor->type() != kF32 && factor->type() != kF64;
         });
}

double UsualErrorBound(ElementType type) {
  switch (RealPartType(type)) {
    case kF64:
      return 1e-12;
    case kF32:
      return 1e-4;
    case kF16:
      return 2e-3;
    case kBf16:
      return 1e-2;
    default:
      return IsFloat(type) ? 1e-1 : 0;
  }
}

std::vector<double> UsualErrorBounds(const Module& module) {
  Bounds bounds;
  for (const Computation* computation : module.PostOrder()) {
    for (const Instruction* instruction : computation->PostOrder()) {
      bounds.emplace(instruction, BoundAfter(*instruction, bounds));
    }
  }
  std::vector<double> leaves;
  AppendLeafBounds(module.entry().root(), bounds, leaves);
  return leaves;
}

std::unique_ptr<Module> WithWiderFloats(const Module& module, Widening widening) {
  std::unique_ptr<Module> wide = module.Clone();
  const Widener widener(module, widening);
  for (Computation* computation : wide->PostOrder()) {
    widener.Widen(*computation, computation == &wide->entry());
  }
  return wide;
}

}  // namespace tilewright
