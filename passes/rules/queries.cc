#include "passes/rules/queries.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace tilewright::rules {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool IsRangeEnd(const Instruction& instruction, bool highest) {
  const Literal* splat = SplatOf(instruction);
  const ElementType type = instruction.type();
  if (splat == nullptr || IsComplex(type)) return false;
  if (IsFloat(type)) return splat->GetDouble(0) == (highest ? kInfinity : -kInfinity);
  const auto value = static_cast<uint64_t>(splat->GetInteger(0));
  if (type == ElementType::kPred) return (value != 0) == highest;
  const uint64_t top_bit = uint64_t{1} << (BitWidth(type) - 1);
  if (IsSignedInteger(type)) return value == (highest ? top_bit - 1 : 0 - top_bit);
  return value == (highest ? top_bit - 1 + top_bit : 0);
}

bool IsArithmeticOrMovement(Opcode opcode) {
  // The enumeration goes on with random numbers, control flow and communication.
  return opcode <= Opcode::kBatchNormGrad && opcode != Opcode::kParameter &&
         opcode != Opcode::kBitcast;
}

}  // namespace

const Literal* ConstantOf(const Instruction& instruction) {
  if (instruction.opcode() != Opcode::kConstant) return nullptr;
  const auto& value = instruction.get<ConstantValue>();
  return value.elided ? nullptr : &value.literal;
}

bool IsUniform(const Literal& literal) {
  if (!literal.shape().is_array() || literal.shape().element_count() == 0) return false;
  const absl::Span<const std::byte> bytes = literal.bytes();
  const size_t width = ByteWidth(literal.shape().type());
  return std::memcmp(bytes.data(), bytes.data() + width, bytes.size() - width) == 0;
}

Literal FirstElement(const Literal& literal) {
  Literal scalar(Shape(literal.shape().type(), {}));
  std::memcpy(scalar.mutable_bytes().data(), literal.bytes().data(), scalar.bytes().size());
  return scalar;
}

const Literal* SplatOf(const Instruction& instruction) {
  // Longer chains and larger constants are simplified to this form before their users are visited.
  constexpr int kMaxDepth = 4;
  constexpr int64_t kMaxElements = 1024;
  const Instruction* source = &instruction;
  for (int depth = 0; depth < kMaxDepth; ++depth) {
    if (source->opcode() != Opcode::kBroadcast && source->opcode() != Opcode::kReshape) break;
    source = &source->operand(0);
  }
  const Literal* literal = ConstantOf(*source);
  if (literal == nullptr || !literal->shape().is_array()) return nullptr;
  return literal->shape().element_count() <= kMaxElements && IsUniform(*literal) ? literal
                                                                                 : nullptr;
}

bool IsSplat(const Instruction& instruction) { return SplatOf(instruction) != nullptr; }

std::optional<double> SplatNumber(const Instruction& instruction) {
  const Literal* splat = SplatOf(instruction);
  if (splat == nullptr || IsComplex(instruction.type())) return std::nullopt;
  return splat->GetDouble(0);
}

bool SameElements(const Instruction& a, const Instruction& b) {
  if (&a == &b) return true;
  const Literal* first = SplatOf(a);
  const Literal* second = SplatOf(b);
  return first != nullptr && second != nullptr && FirstElement(*first) == FirstElement(*second);
}

Instruction& Resplat(Builder& builder, const Instruction& splat, DimSpan sizes) {
  return builder.Broadcast(builder.Constant(FirstElement(*SplatOf(splat))), sizes, {});
}

bool IsLowest(const Instruction& instruction) { return IsRangeEnd(instruction, false); }
bool IsHighest(const Instruction& instruction) { return IsRangeEnd(instruction, true); }

bool IsIdentityOf(Opcode combiner, const Instruction& value) {
  switch (combiner) {
    case Opcode::kAdd:
    case Opcode::kOr:
    case Opcode::kXor:
      return SplatNumber(value) == 0;
    case Opcode::kMultiply:
      return SplatNumber(value) == 1;
    case Opcode::kMaximum:
      return IsLowest(value);
    case Opcode::kMinimum:
      return IsHighest(value);
    case Opcode::kAnd:
      return IsSignedInteger(value.type()) ? SplatNumber(value) == -1 : IsHighest(value);
    default:
      return false;
  }
}

std::optional<Opcode> CombinerOf(const Computation& reducer) {
  const Instruction& root = reducer.root();
  if (reducer.instruction_count() != 3 || reducer.parameters().size() != 2 ||
      root.operand_count() != 2 || &root.operand(0) == &root.operand(1) ||
      !Has(root.opcode(), kCommutative)) {
    return std::nullopt;
  }
  return root.opcode();
}

bool IsSelfContained(const Instruction& instruction) {
  return IsArithmeticOrMovement(instruction.opcode()) &&
         std::ranges::all_of(instruction.callees(),
                             [](const Computation* callee) { return IsStraightLine(*callee); });
}

bool IsStraightLine(const Computation& computation) {
  constexpr int64_t kMaxInstructions = 64;
  return computation.instruction_count() <= kMaxInstructions &&
         std::ranges::all_of(computation.PostOrder(), [](const Instruction* step) {
           const Opcode opcode = step->opcode();
           return step->callees().empty() &&
                  (IsArithmeticOrMovement(opcode) || opcode == Opcode::kParameter ||
                   opcode == Opcode::kTuple || opcode == Opcode::kGetTupleElement);
         });
}

bool HasOneUser(const Instruction& instruction) {
  return instruction.users().size() == 1 && &instruction != &instruction.parent().root();
}

bool IsPointwise(const Instruction& instruction) {
  return Has(instruction.opcode(), kElementwise) && instruction.opcode() != Opcode::kCopy;
}

Instruction& Reapply(Builder& builder, const Instruction& operation, Operands operands,
                     DimSpan sizes) {
  return builder.Add({.opcode = operation.opcode(),
                      .shape = Shape(operation.type(), sizes),
                      .operands = std::move(operands),
                      .attributes = operation.attributes()});
}

Dims FreeDims(const Instruction& operand, const Dims& batch, const Dims& contracting) {
  Dims listed = batch;
  listed.insert(listed.end(), contracting.begin(), contracting.end());
  return OtherDims(operand.shape().rank(), listed);
}

Dims NonUnitDims(DimSpan sizes) {
  Dims dims;
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    if (sizes[i] != 1) dims.push_back(i);
  }
  return dims;
}

bool IsUnitReshape(const Instruction& instruction) {
  if (instruction.opcode() != Opcode::kReshape) return false;
  const Dims& from = instruction.operand(0).shape().dims();
  const Dims& to = instruction.shape().dims();
  return Pick(from, NonUnitDims(from)) == Pick(to, NonUnitDims(to));
}

Dims DimsBeforeReshape(const Instruction& reshape, DimSpan dims) {
  const Dims before = NonUnitDims(reshape.operand(0).shape().dims());
  const Dims after = NonUnitDims(reshape.shape().dims());
  Dims result;
  for (const int64_t dim : dims) {
    const auto* found = std::ranges::find(after, dim);
    if (found != after.end()) result.push_back(before[found - after.begin()]);
  }
  return result;
}

bool MovesOnlyUnitDims(DimSpan sizes, DimSpan permutation) {
  return std::ranges::is_sorted(Pick(permutation, NonUnitDims(Pick(sizes, permutation))));
}

}  // namespace tilewright::rules
