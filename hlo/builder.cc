#include "hlo/builder.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "hlo/inference/checks.h"
#include "hlo/module.h"
#include "hlo/opcode_table.h"
#include "hlo/shape_inference.h"

namespace tilewright {
namespace {

Shape RowMajor(const Shape& array) { return array.WithLayout(Layout::RowMajor(array.rank())); }

Instruction& Fill(Builder& builder, const Shape& shape, Literal value) {
  Instruction& scalar = builder.Constant(std::move(value));
  if (shape.is_scalar()) return scalar;
  return builder.Add({Opcode::kBroadcast, RowMajor(shape), {&scalar}, Dimensions{}});
}

Dimensions Listed(DimSpan dimensions) { return {Dims(dimensions.begin(), dimensions.end())}; }

SliceBounds Whole(const Shape& array) {
  return {Dims(array.rank(), 0), array.dims(), Dims(array.rank(), 1)};
}

}  // namespace

Instruction& Builder::Add(InstructionSpec spec) {
  Canonicalize(spec);
  absl::StatusOr<Shape> shape = InferShape(spec);
  if (!shape.ok()) return Placeholder(spec, shape.status());
  if (const absl::Status valid = ValidateShape(*shape); !valid.ok())
    return Placeholder(spec, valid);
  if (!Compatible(*shape, spec.shape)) {
    spec.shape = *std::move(shape);
    if (spec.shape.is_array() && spec.opcode != Opcode::kGetTupleElement) {
      spec.shape.layout() = Layout::RowMajor(spec.shape.rank());
    }
  }
  Instruction& added = computation_.Add(std::move(spec));
  if (origin_ != nullptr) added.InheritOrigin(*origin_);
  return added;
}

Instruction& Builder::Placeholder(const InstructionSpec& spec, const absl::Status& error) {
  if (status_.ok()) {
    const std::string place = origin_ == nullptr
                                  ? absl::StrCat("%", computation_.name())
                                  : absl::StrCat(origin_->location(), ": %", origin_->name());
    status_ = absl::InternalError(
        absl::StrCat(place, ": cannot build a ", Name(spec.opcode), ": ", error.message()));
  }
  // The shape that the caller most likely expects, so that it can go on reading dimensions.
  const bool like_operand = !spec.shape.is_array() && !spec.operands.empty();
  return computation_.Add({.opcode = Opcode::kConstant,
                           .shape = like_operand ? spec.operands[0]->shape() : spec.shape,
                           .attributes = ConstantValue{.literal = {}, .elided = true},
                           .name = "placeholder"});
}

Instruction& Builder::Parameter(int64_t number, const Shape& shape, absl::string_view name) {
  return Add({.opcode = Opcode::kParameter,
              .shape = shape,
              .attributes = ParameterNumber{number},
              .name = std::string(name)});
}

Instruction& Builder::Constant(Literal value) {
  return Add({.opcode = Opcode::kConstant, .attributes = ConstantValue{std::move(value)}});
}

Instruction& Builder::Full(const Shape& shape, double value) {
  return Fill(*this, shape, Literal::FromDouble(shape.type(), value));
}

Instruction& Builder::FullInteger(const Shape& shape, int64_t value) {
  return Fill(*this, shape, Literal::FromInteger(shape.type(), value));
}

Instruction& Builder::Iota(const Shape& shape, int64_t dimension) {
  return Add({Opcode::kIota, RowMajor(shape), {}, Dimensions{{dimension}}});
}

Instruction& Builder::Unary(Opcode opcode, Instruction& x) { return Add({opcode, {}, {&x}}); }

Instruction& Builder::Binary(Opcode opcode, Instruction& a, Instruction& b) {
  return Add({opcode, {}, {&a, &b}});
}

Instruction& Builder::Compare(Comparison::Direction direction, Instruction& a, Instruction& b) {
  return Add({Opcode::kCompare, {}, {&a, &b}, Comparison{direction}});
}

Instruction& Builder::Select(Instruction& condition, Instruction& on_true, Instruction& on_false) {
  return Add({Opcode::kSelect, {}, {&condition, &on_true, &on_false}});
}

Instruction& Builder::Convert(Instruction& x, ElementType type) {
  return x.type() == type ? x : Add({Opcode::kConvert, Shape(type, x.shape().dims()), {&x}});
}

Instruction& Builder::BitcastConvert(Instruction& x, ElementType type) {
  return x.type() == type ? x : Add({Opcode::kBitcastConvert, Shape(type, x.shape().dims()), {&x}});
}

Instruction& Builder::Broadcast(Instruction& x, DimSpan sizes, DimSpan dimensions) {
  if (sizes == x.shape().dims() && dimensions == Sequence(x.shape().rank())) return x;
  return Add({Opcode::kBroadcast, Shape(x.type(), sizes), {&x}, Listed(dimensions)});
}

Instruction& Builder::Reshape(Instruction& x, DimSpan sizes) {
  return sizes == x.shape().dims() ? x : Add({Opcode::kReshape, Shape(x.type(), sizes), {&x}});
}

Instruction& Builder::Transpose(Instruction& x, DimSpan permutation) {
  if (permutation == Sequence(x.shape().rank())) return x;
  return Add({Opcode::kTranspose, {}, {&x}, Listed(permutation)});
}

Instruction& Builder::Reverse(Instruction& x, DimSpan dimensions) {
  return dimensions.empty() ? x : Add({Opcode::kReverse, {}, {&x}, Listed(dimensions)});
}

Instruction& Builder::Slice(Instruction& x, SliceBounds bounds) {
  return bounds == Whole(x.shape()) ? x : Add({Opcode::kSlice, {}, {&x}, std::move(bounds)});
}

Instruction& Builder::SliceInDim(Instruction& x, int64_t dimension, int64_t start, int64_t limit) {
  if (const absl::Status valid = infer::CheckDimension("it", dimension, x.shape().rank());
      !valid.ok()) {
    return Placeholder({Opcode::kSlice, x.shape()}, valid);
  }
  SliceBounds bounds = Whole(x.shape());
  bounds.starts[dimension] = start;
  bounds.limits[dimension] = limit;
  return Slice(x, std::move(bounds));
}

Instruction& Builder::Pad(Instruction& x, Instruction& value, Padding padding) {
  if (padding.dims == std::vector<PaddingDimension>(x.shape().rank())) return x;
  return Add({Opcode::kPad, {}, {&x, &value}, std::move(padding)});
}

Instruction& Builder::Concatenate(absl::Span<Instruction* const> parts, int64_t dimension) {
  if (parts.size() == 1) return *parts[0];
  return Add(
      {Opcode::kConcatenate, {}, Operands(parts.begin(), parts.end()), Dimensions{{dimension}}});
}

Instruction& Builder::Dot(Instruction& lhs, Instruction& rhs, DotDimensions dimensions,
                          ElementType type) {
  return Add({Opcode::kDot, Shape(type, {}), {&lhs, &rhs}, std::move(dimensions)});
}

Instruction& Builder::Reduce(Instruction& x, Instruction& initial, DimSpan dimensions,
                             Opcode combiner) {
  Computation& callee =
      computation_.parent().AddComputation(absl::StrCat(Name(combiner), "_", Name(x.type())));
  Builder body(callee);
  const Shape scalar(x.type(), {});
  Instruction& lhs = body.Parameter(0, scalar, "lhs");
  Instruction& rhs = body.Parameter(1, scalar, "rhs");
  callee.set_root(body.Binary(combiner, lhs, rhs));
  status_.Update(body.status());
  return Add({Opcode::kReduce, {}, {&x, &initial}, Listed(dimensions), {&callee}});
}

Instruction& Builder::Tuple(absl::Span<Instruction* const> elements) {
  return Add({Opcode::kTuple, {}, Operands(elements.begin(), elements.end())});
}

Instruction& Builder::GetTupleElement(Instruction& tuple, int64_t index) {
  return Add({Opcode::kGetTupleElement, {}, {&tuple}, TupleIndex{index}});
}

Instruction& Builder::Inline(const Computation& callee, absl::Span<Instruction* const> arguments) {
  if (const absl::Status fits = infer::CheckParameters(callee, infer::ShapesOf(arguments));
      !fits.ok()) {
    return Placeholder({Opcode::kCall, callee.root().shape()}, fits);
  }
  std::vector<Instruction*> made(callee.id_bound());
  for (const Instruction* source : callee.PostOrder()) {
    if (const auto* parameter = source->attributes_if<ParameterNumber>()) {
      made[source->id()] = arguments[parameter->number];
      continue;
    }
    Operands operands;
    for (const Instruction* operand : source->operands()) operands.push_back(made[operand->id()]);
    Instruction& copy = computation_.AddCopy(*source, std::move(operands));
    made[source->id()] = &copy;
    if (origin_ != nullptr && source->position().line == 0 && !source->has_annotations())
      copy.InheritOrigin(*origin_);
    for (const Instruction* before : source->control_predecessors()) {
      computation_.AddControlDependency(*made[before->id()], copy);
    }
  }
  return *made[callee.root().id()];
}

}  // namespace tilewright
