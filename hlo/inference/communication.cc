#include <algorithm>
#include <utility>

#include "hlo/inference/checks.h"
#include "hlo/inference/rules.h"
#include "hlo/shape_inference.h"

// Where a size depends on the number of devices, the written one is believed until it is run.

namespace tilewright::infer {
namespace {

Shape Context() { return {ElementType::kU32, {}}; }

bool IsEmptyTuple(const Shape& shape) { return shape.is_tuple() && shape.elements().empty(); }

// Of a result that is a tuple of at least `count` parts.
absl::Status CheckParts(const Operation& op, int64_t count) {
  REQUIRE(Subshape(op.declared, {count - 1}) != nullptr,
          "the result of %s must be a tuple of at least %d parts", Name(op.opcode), count);
  return absl::OkStatus();
}

absl::Status CheckToken(const Operation& op) {
  return CheckSame("the last operand", op.operands.back()->shape(), Shape::Token());
}

// Each of `results` is its operand, with any size in the collective's one dimension. A scalar,
// which PyTorch passes along to keep collectives in order, stays one.
absl::Status CheckResizedOperands(const Operation& op, const Shape& results) {
  const Dims& dimensions = op.get<CollectiveConfig>().dimensions;
  RETURN_IF_ERROR(CheckCount("dimensions", dimensions.size(), 1));
  const std::vector<const Shape*> leaves = results.Leaves();
  RETURN_IF_ERROR(CheckCount("the result", leaves.size(), op.operand_count()));
  for (int64_t i = 0; i < op.operand_count(); ++i) {
    const Shape& x = op.operand(i);
    Dims sizes = x.dims();
    if (!x.is_scalar()) {
      RETURN_IF_ERROR(CheckDimension("dimensions", dimensions[0], x.rank()));
      if (leaves[i]->rank() == x.rank()) sizes[dimensions[0]] = leaves[i]->dim(dimensions[0]);
    }
    RETURN_IF_ERROR(CheckSame("a result", *leaves[i], Resized(x, sizes)));
  }
  return absl::OkStatus();
}

absl::Status CheckReducer(const Operation& op) {
  const Shape& scalar = op.callees[0]->root().shape();
  REQUIRE(scalar.is_scalar(), "%%%s must return a scalar", op.callees[0]->name());
  return CheckParameters(*op.callees[0], {scalar, scalar});
}

// The part of a first step's result that the last step returns.
struct Completion {
  Opcode done;
  Opcode start;
  int64_t part;  // Or all of it, if negative.
};

constexpr Completion kCompletions[] = {
    {Opcode::kAllReduceDone, Opcode::kAllReduceStart, -1},
    {Opcode::kAllGatherDone, Opcode::kAllGatherStart, 1},
    {Opcode::kCollectivePermuteDone, Opcode::kCollectivePermuteStart, 1},
    {Opcode::kCopyDone, Opcode::kCopyStart, 0},
    {Opcode::kAsyncDone, Opcode::kAsyncStart, 1},
    {Opcode::kSendDone, Opcode::kSend, 2},
    {Opcode::kRecvDone, Opcode::kRecv, 0},
};

}  // namespace

absl::StatusOr<Shape> DeviceId(const Operation& /*op*/) { return Context(); }

absl::StatusOr<Shape> EachOperand(const Operation& op) {
  std::vector<Shape> shapes = ShapesOf(op.operands);
  if (op.get<CollectiveConfig>().has_dynamic_root) shapes.pop_back();
  return op.declared.is_tuple() ? Shape::Tuple(std::move(shapes))
                                : TupleIfSeveral(std::move(shapes));
}

absl::StatusOr<Shape> AllReduce(const Operation& op) {
  RETURN_IF_ERROR(CheckReducer(op));
  return EachOperand(op);
}

absl::StatusOr<Shape> ReduceScatter(const Operation& op) {
  RETURN_IF_ERROR(CheckReducer(op));
  RETURN_IF_ERROR(CheckResizedOperands(op, op.declared));
  return op.declared;
}

absl::StatusOr<Shape> AllGather(const Operation& op) {
  const bool is_start = op.opcode == Opcode::kAllGatherStart;
  if (is_start) RETURN_IF_ERROR(CheckParts(op, 2));
  RETURN_IF_ERROR(CheckResizedOperands(op, is_start ? op.declared.elements()[1] : op.declared));
  return op.declared;
}

absl::StatusOr<Shape> AllToAll(const Operation& op) {
  RETURN_IF_ERROR(
      CheckDimensions("dimensions", op.get<CollectiveConfig>().dimensions, op.operand(0).rank()));
  return EachOperand(op);
}

// The operands are the input, the output, and four lists of offsets and sizes, counted in rows.
absl::StatusOr<Shape> RaggedAllToAll(const Operation& op) {
  const Shape& input = op.operand(0);
  const Shape& output = op.operand(1);
  REQUIRE(input.type() == output.type() && input.rank() >= 1 && input.rank() == output.rank() &&
              std::equal(input.dims().begin() + 1, input.dims().end(), output.dims().begin() + 1),
          "rows of %s cannot become rows of %s", input.ToString(), output.ToString());
  RETURN_IF_ERROR(CheckEqualDims(op.operands.subspan(2)));
  return output;
}

absl::StatusOr<Shape> CollectivePermute(const Operation& op) {
  const auto& config = op.get<CollectiveConfig>();
  for (const Dims& pair : config.source_target_pairs) {
    RETURN_IF_ERROR(CheckCount("a source-target pair", pair.size(), 2));
  }
  if (op.opcode == Opcode::kCollectivePermuteStart) {
    RETURN_IF_ERROR(CheckParts(op, 2));
    return op.declared;
  }
  if (config.slice_sizes.empty()) return EachOperand(op);
  REQUIRE(op.operand_count() == 4, "with slice_sizes it takes 4 operands");
  return op.operand(1);
}

absl::StatusOr<Shape> CopyStart(const Operation& op) {
  return Shape::Tuple({op.operand(0), op.operand(0), Context()});
}

absl::StatusOr<Shape> AsyncStart(const Operation& op) {
  RETURN_IF_ERROR(CheckParts(op, 2));
  Shape result = op.declared;
  result.elements()[0] = Shape::Tuple(ShapesOf(op.operands));
  // Later steps may give the rest of the operands, and the room for the result.
  if (op.operands.size() < op.callees[0]->parameters().size()) return result;
  ASSIGN_OR_RETURN(const Shape returned, Call(op));
  if (!IsEmptyTuple(result.elements()[1])) result.elements()[1] = returned;
  return result;
}

absl::StatusOr<Shape> AsyncUpdate(const Operation& op) {
  const Opcode previous = op.operands[0]->opcode();
  REQUIRE(previous == Opcode::kAsyncStart || previous == Opcode::kAsyncUpdate,
          "its operand must be the step before it");
  RETURN_IF_ERROR(CheckParts(op, 2));
  const Shape* result = Subshape(op.operand(0), {1});
  const bool binds_more = op.operand_count() > 1 || (result != nullptr && IsEmptyTuple(*result));
  return binds_more ? op.declared : op.operand(0);
}

// The operand need not be the start itself: a loop may carry it.
absl::StatusOr<Shape> Done(const Operation& op) {
  const Completion& completion =
      *std::find_if(std::begin(kCompletions), std::end(kCompletions),
                    [&](const Completion& row) { return row.done == op.opcode; });
  if (completion.part < 0) return op.operand(0);
  const Shape* part = Subshape(op.operand(0), {completion.part});
  REQUIRE(part != nullptr, "its operand must be the result of %s", Name(completion.start));
  if (op.opcode == Opcode::kAsyncDone && IsEmptyTuple(*part)) return op.declared;
  return op.opcode == Opcode::kRecvDone ? Shape::Tuple({*part, Shape::Token()}) : *part;
}

absl::StatusOr<Shape> Send(const Operation& op) {
  RETURN_IF_ERROR(CheckToken(op));
  return Shape::Tuple({op.operand(0), Context(), Shape::Token()});
}

absl::StatusOr<Shape> Recv(const Operation& op) {
  RETURN_IF_ERROR(CheckToken(op));
  RETURN_IF_ERROR(CheckParts(op, 3));
  return Shape::Tuple({op.declared.elements()[0], Context(), Shape::Token()});
}

absl::StatusOr<Shape> Infeed(const Operation& op) {
  RETURN_IF_ERROR(CheckToken(op));
  RETURN_IF_ERROR(CheckParts(op, 2));
  return Shape::Tuple({op.declared.elements()[0], Shape::Token()});
}

absl::StatusOr<Shape> Outfeed(const Operation& op) {
  RETURN_IF_ERROR(CheckToken(op));
  const Box<Shape>& shape = op.get<FeedConfig>().outfeed_shape;
  if (shape.has_value()) RETURN_IF_ERROR(CheckSame("outfeed_shape", *shape, op.operand(0)));
  return Shape::Token();
}

}  // namespace tilewright::infer
