#include <algorithm>
#include <deque>
#include <utility>

#include "absl/strings/str_split.h"
#include "hlo/inference/checks.h"
#include "hlo/mlir/to_hlo/fields.h"
#include "hlo/mlir/to_hlo/rules.h"
#include "hlo/mlir/to_hlo/special_rules.h"
#include "xla/status.h"

namespace tilewright::mlir::rule {
namespace {

// An op whose last operands give what its plain form has as attributes. A `-` repeats the type.
struct DynamicForm {
  absl::string_view name;
  absl::string_view plain_name;
  absl::string_view attributes;
};
constexpr DynamicForm kDynamicForms[] = {
    {"dynamic_broadcast_in_dim", "broadcast_in_dim", "-"},
    {"dynamic_conv", "convolution", "padding"},
    {"dynamic_gather", "gather", "slice_sizes"},
    {"dynamic_iota", "iota", "-"},
    {"dynamic_pad", "pad", "edge_padding_low edge_padding_high interior_padding"},
    {"dynamic_reshape", "reshape", "-"},
    {"real_dynamic_slice", "slice", "start_indices limit_indices strides"},
};

std::optional<Tensor> ValuesOf(const Instruction& x) {
  const bool is_repeated = x.opcode() == Opcode::kBroadcast && x.operand(0).shape().is_scalar();
  const auto* constant = (is_repeated ? x.operand(0) : x).attributes_if<ConstantValue>();
  if (constant == nullptr || constant->elided || !x.shape().is_array()) return std::nullopt;
  return Tensor{x.shape(), constant->literal};
}

Operands AddBroadcast(Conversion& c, Instruction& x, Dims dimensions) {
  return {&c.Add({Opcode::kBroadcast, c.type(), {&x}, Dimensions{std::move(dimensions)}})};
}

}  // namespace

Converted Constant(Conversion& c) {
  const Attribute* value = c.attributes.Find("value");
  if (value == nullptr || value->tensor == nullptr) return c.Invalid("its value is no tensor");
  const auto& [shape, values] = *value->tensor;
  if (!values) return Operands{&c.Add({Opcode::kConstant, shape, {}, ConstantValue{{}, true}})};
  if (values->shape().rank() == shape.rank())
    return Operands{&c.Add({Opcode::kConstant, shape, {}, ConstantValue{*values}})};
  return Operands{
      &c.Add({Opcode::kBroadcast, shape, {&c.builder.Constant(*values)}, Dimensions()})};
}

// HLO's neither reorders dimensions nor stretches one of size 1.
Converted BroadcastInDim(Conversion& c) {
  Instruction& x = *c.operands[0];
  const Dims targets = c.attributes.Integers("broadcast_dimensions");
  absl::Status fits = infer::CheckCount("dims", targets.size(), x.shape().rank());
  fits.Update(infer::CheckDimensions("dims", targets, c.type().rank()));
  if (!fits.ok()) return c.Invalid(fits.message());
  Dims kept;
  for (int64_t d = 0; d < x.shape().rank(); ++d) {
    if (x.shape().dim(d) != 1 || c.type().dim(targets[d]) == 1) kept.push_back(d);
  }
  const Dims kept_targets = Pick(targets, kept);
  Dims order = Sequence(std::ssize(kept));
  std::ranges::sort(order, {}, [&](int64_t d) { return kept_targets[d]; });
  Instruction& arranged =
      c.builder.Transpose(c.builder.Reshape(x, Pick(x.shape().dims(), kept)), order);
  return AddBroadcast(c, arranged, Pick(kept_targets, order));
}

Converted Broadcast(Conversion& c) {
  Dims dimensions = Sequence(c.operands[0]->shape().rank());
  for (int64_t& d : dimensions) d += c.type().rank() - std::ssize(dimensions);
  return AddBroadcast(c, *c.operands[0], std::move(dimensions));
}

Converted Dot(Conversion& c) {
  Attributes attributes = AttributesFor(Opcode::kDot, c.operands, c.attributes);
  std::get<DotDimensions>(attributes).lhs_contracting = {c.operands[0]->shape().rank() - 1};
  std::get<DotDimensions>(attributes).rhs_contracting = {0};
  return Operands{&c.Add({Opcode::kDot, c.type(), c.operands, std::move(attributes)})};
}

Converted Sort(Conversion& c) {
  ASSIGN_OR_RETURN(Computation * comparator,
                   c.converter.Close(c.op, c.op.regions[0], "comparator"));
  const int64_t dimension = c.attributes.Integer("dimension", -1);
  const SortConfig config = {dimension < 0 ? dimension + c.operands[0]->shape().rank() : dimension,
                             c.attributes.Integer("is_stable", 0) != 0};
  return c.ResultsOf(c.Add({Opcode::kSort, c.packed_type(), c.operands, config, {comparator}}));
}

// Its body may work in a wider type than its operands have.
Converted Reduce(Conversion& c) {
  for (size_t i = 0; i < c.operands.size(); ++i) {
    const Shape& result = c.type(static_cast<int64_t>(i % c.op.results.size()));
    if (result.is_array()) c.operands[i] = &c.builder.Convert(*c.operands[i], result.type());
  }
  return c.EmitWithRegions(c.op.name == "reduce" ? Opcode::kReduce : Opcode::kReduceWindow);
}

Converted Rng(Conversion& c) {
  c.operands.pop_back();  // It repeats the type.
  return c.Emit(Opcode::kRng);
}

Converted Identity(Conversion& c) { return c.operands; }

Converted WithConstantSizes(Conversion& c) {
  const DynamicForm& form = *std::ranges::find(kDynamicForms, c.op.name, &DynamicForm::name);
  const std::vector<absl::string_view> names = absl::StrSplit(form.attributes, ' ');
  const size_t data_count = c.operands.size() - names.size();
  Op plain = c.op;
  std::deque<Tensor> tensors;
  std::deque<Attribute> attributes;
  for (size_t i = 0; i < names.size() && names[i] != "-"; ++i) {
    std::optional<Tensor> values = ValuesOf(*c.operands[data_count + i]);
    if (!values) return c.Unsupported("its sizes are not constants", kExportFixedSizes);
    attributes.push_back(
        {.kind = Attribute::Kind::kTensor, .tensor = &tensors.emplace_back(*std::move(values))});
    plain.attributes.insert(plain.attributes.begin(), {names[i], &attributes.back()});
  }
  c.operands.resize(data_count);
  Conversion inner(c.converter, plain, c.builder.computation(), c.operands);
  return inner.Finish(ApplyRule(form.plain_name, inner));
}

}  // namespace tilewright::mlir::rule
