#include "hlo/shape_inference.h"

#include <algorithm>

#include "hlo/inference/checks.h"
#include "hlo/opcode_table.h"

namespace tilewright {
namespace {

OperandKinds KindOf(ElementType type) {
  if (IsFloat(type)) return kFloats;
  if (IsInteger(type)) return kIntegers;
  if (IsComplex(type)) return kComplexes;
  return type == ElementType::kPred ? kPreds : kNonArrays;
}

absl::Status CheckOperands(const OpcodeInfo& info, const Operation& op) {
  const auto [fewest, most, kinds] = info.operands;
  REQUIRE(op.operand_count() >= fewest && op.operand_count() <= most,
          "%s takes %s%d operand%s, not %d", info.mnemonic, fewest == most ? "" : "at least ",
          fewest, fewest == 1 ? "" : "s", op.operand_count());
  for (const Instruction* operand : op.operands) {
    REQUIRE((KindOf(operand->type()) & kinds) != 0, "%s does not take %s, which %%%s is",
            info.mnemonic, operand->shape().ToString(), operand->name());
  }
  return absl::OkStatus();
}

absl::Status CheckCallees(const OpcodeInfo& info, const Operation& op) {
  const bool any_number = !info.callees.empty() && info.callees.back().position == CalleeKey::kList;
  REQUIRE(any_number || op.callees.size() == info.callees.size(),
          "%s calls %d computations, not %d", info.mnemonic, info.callees.size(),
          op.callees.size());
  for (const Computation* callee : op.callees) {
    REQUIRE(callee->has_root(), "%%%s has no root", callee->name());
  }
  return absl::OkStatus();
}

absl::StatusOr<Shape> Infer(const Operation& op) {
  const OpcodeInfo& info = InfoOf(op.opcode);
  REQUIRE(op.attributes.index() == info.syntax->defaults().index() ||
              (op.attributes.empty() && info.syntax->optional),
          "its attributes are not those of %s", info.mnemonic);
  RETURN_IF_ERROR(CheckOperands(info, op));
  RETURN_IF_ERROR(CheckCallees(info, op));
  return info.infer_shape(op);
}

}  // namespace

absl::StatusOr<Shape> InferShape(const InstructionSpec& spec) { return Infer(Operation(spec)); }

absl::StatusOr<Shape> InferShape(const Instruction& instruction) {
  return Infer(Operation(instruction));
}

bool SameBounds(const Shape& a, const Shape& b) {
  return a.type() == b.type() && a.dims() == b.dims() &&
         std::equal(a.elements().begin(), a.elements().end(), b.elements().begin(),
                    b.elements().end(), SameBounds);
}

const Shape* Subshape(const Shape& shape, DimSpan index) {
  const Shape* part = &shape;
  for (int64_t i : index) {
    if (!part->is_tuple() || i < 0 || i >= std::ssize(part->elements())) return nullptr;
    part = &part->elements()[i];
  }
  return part;
}

bool IsUnbounded(const Shape& shape) {
  return std::count(shape.dims().begin(), shape.dims().end(), Shape::kUnbounded) != 0 ||
         std::any_of(shape.elements().begin(), shape.elements().end(), IsUnbounded);
}

}  // namespace tilewright
