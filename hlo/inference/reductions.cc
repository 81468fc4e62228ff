#include <utility>

#include "hlo/inference/checks.h"
#include "hlo/inference/rules.h"

namespace tilewright::infer {
namespace {

Shape ScalarOf(const Shape& array) { return {array.type(), {}}; }

// Checks the inputs, initial values and combiner of a reduction, and returns the inputs.
absl::StatusOr<absl::Span<Instruction* const>> ReducedInputs(const Operation& op) {
  REQUIRE(op.operand_count() % 2 == 0, "it takes some inputs and as many initial values");
  const int64_t count = op.operand_count() / 2;
  const auto inputs = op.operands.first(count);
  RETURN_IF_ERROR(CheckEqualDims(inputs));
  for (int64_t i = 0; i < count; ++i) {
    RETURN_IF_ERROR(CheckSame("an initial value", op.operand(count + i), ScalarOf(op.operand(i))));
  }
  RETURN_IF_ERROR(CheckCombiner(*op.callees[0], inputs));
  return inputs;
}

Shape InTypeOfEach(const Shape& shape, absl::Span<Instruction* const> inputs) {
  std::vector<Shape> results;
  results.reserve(inputs.size());
  for (const Instruction* input : inputs) results.push_back(shape.WithType(input->type()));
  return TupleIfSeveral(std::move(results));
}

Shape WithoutDims(const Shape& array, DimSpan dimensions) {
  ArrayBuilder result;
  result.Take(array, OtherDims(array.rank(), dimensions));
  return result.Build(array.type());
}

}  // namespace

absl::StatusOr<Shape> Reduce(const Operation& op) {
  ASSIGN_OR_RETURN(const auto inputs, ReducedInputs(op));
  const Dims& dimensions = op.get<Dimensions>().dims;
  RETURN_IF_ERROR(CheckDimensions("dimensions", dimensions, op.operand(0).rank()));
  return InTypeOfEach(WithoutDims(op.operand(0), dimensions), inputs);
}

absl::StatusOr<Shape> ReduceWindow(const Operation& op) {
  ASSIGN_OR_RETURN(const auto inputs, ReducedInputs(op));
  ASSIGN_OR_RETURN(const Dims sizes, WindowPositions(op.operand(0).dims(), op.get<Window>()));
  return InTypeOfEach(Resized(op.operand(0), sizes), inputs);
}

absl::StatusOr<Shape> SelectAndScatter(const Operation& op) {
  const Shape& x = op.operand(0);
  const Shape scalar = ScalarOf(x);
  ASSIGN_OR_RETURN(const Dims sizes, WindowPositions(x.dims(), op.get<Window>()));
  RETURN_IF_ERROR(CheckSame("the source", op.operand(1), Resized(x, sizes)));
  RETURN_IF_ERROR(CheckSame("the initial value", op.operand(2), scalar));
  RETURN_IF_ERROR(CheckSignature(*op.callees[0], {scalar, scalar}, Shape(ElementType::kPred, {})));
  RETURN_IF_ERROR(CheckSignature(*op.callees[1], {scalar, scalar}, scalar));
  return x;
}

absl::StatusOr<Shape> Map(const Operation& op) {
  RETURN_IF_ERROR(CheckEqualDims(op.operands));
  const Dims& dimensions = op.get<Dimensions>().dims;
  REQUIRE(dimensions.empty() || dimensions == Sequence(op.operand(0).rank()),
          "a map is over all dimensions, not %s", Braced(dimensions));
  std::vector<Shape> scalars;
  for (const Instruction* operand : op.operands) scalars.push_back(ScalarOf(operand->shape()));
  const Computation& function = *op.callees[0];
  RETURN_IF_ERROR(CheckParameters(function, scalars));
  REQUIRE(function.root().shape().is_scalar(), "%%%s must return a scalar", function.name());
  return op.operand(0).WithType(function.root().type());
}

absl::StatusOr<Shape> Sort(const Operation& op) {
  RETURN_IF_ERROR(CheckEqualDims(op.operands));
  RETURN_IF_ERROR(CheckDimension("sort", op.get<SortConfig>().dimension, op.operand(0).rank()));
  std::vector<Shape> pairs;
  for (const Instruction* operand : op.operands)
    pairs.insert(pairs.end(), 2, ScalarOf(operand->shape()));
  RETURN_IF_ERROR(CheckSignature(*op.callees[0], pairs, Shape(ElementType::kPred, {})));
  return TupleIfSeveral(ShapesOf(op.operands));
}

absl::StatusOr<Shape> Topk(const Operation& op) {
  const Shape& x = op.operand(0);
  const int64_t k = op.get<TopkConfig>().k;
  REQUIRE(x.rank() >= 1 && k >= 0 && k <= x.dims().back(), "cannot take the top %d of %s", k,
          x.ToString());
  Dims sizes = x.dims();
  sizes.back() = k;
  const Shape values = Resized(x, sizes);
  return Shape::Tuple({values, values.WithType(ElementType::kS32)});
}

// The body takes a step of each input and then the carries; it returns a step of each output and
// then the new carries.
absl::StatusOr<Shape> Scan(const Operation& op) {
  const int64_t along = op.get<ScanConfig>().dimension;
  const int64_t carries = op.get<ScanConfig>().num_carries;
  REQUIRE(carries >= 0 && carries < op.operand_count(), "it has no input to scan");
  const int64_t inputs = op.operand_count() - carries;
  std::vector<Shape> arguments = ShapesOf(op.operands);
  for (int64_t i = 0; i < inputs; ++i) {
    RETURN_IF_ERROR(CheckDimension("scan", along, op.operand(i).rank()));
    REQUIRE(op.operand(i).dim(along) == op.operand(0).dim(along), "the inputs differ in length");
    arguments[i] = WithoutDims(op.operand(i), {along});
  }
  const Computation& body = *op.callees[0];
  RETURN_IF_ERROR(CheckParameters(body, arguments));

  const Shape& root = body.root().shape();
  std::vector<Shape> results = root.is_tuple() ? root.elements() : std::vector<Shape>{root};
  const int64_t outputs = std::ssize(results) - carries;
  REQUIRE(outputs >= 0, "%%%s does not return each carry", body.name());
  for (int64_t i = 0; i < carries; ++i) {
    RETURN_IF_ERROR(CheckSame("a new carry", results[outputs + i], arguments[inputs + i]));
  }
  for (int64_t i = 0; i < outputs; ++i) {
    REQUIRE(results[i].is_array() && along <= results[i].rank(),
            "steps of %s cannot be stacked along dimension %d", results[i].ToString(), along);
    Dims sizes = results[i].dims();
    sizes.insert(sizes.begin() + along, op.operand(0).dim(along));
    results[i] = Shape(results[i].type(), sizes);
  }
  return root.is_tuple() ? Shape::Tuple(std::move(results)) : std::move(results[0]);
}

}  // namespace tilewright::infer
