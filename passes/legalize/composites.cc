#include "hlo/annotations.h"
#include "hlo/custom_calls.h"
#include "hlo/module.h"
#include "hlo/shape_inference.h"
#include "passes/legalize/expansions.h"

namespace tilewright::legalize {
namespace {

using enum Opcode;

// Arithmetic in f32 between an array and vectors along its feature dimension.
class Features {
 public:
  Features(Builder& b, Instruction& norm)
      : b_(b),
        norm_(norm),
        config_(norm.get<BatchNormConfig>()),
        dims_(norm.operand(0).shape().dims()) {}

  Instruction& Operand(int64_t i) { return b_.Convert(norm_.operand(i), ElementType::kF32); }
  Instruction& Apply(Opcode opcode, Instruction& array, Instruction& vector) {
    return b_.Binary(opcode, array, b_.Broadcast(vector, dims_, {config_.feature_index}));
  }
  Instruction& Sum(Instruction& array) {
    return b_.Reduce(array, b_.Full(Shape(ElementType::kF32, {}), 0),
                     OtherDims(std::ssize(dims_), {config_.feature_index}), kAdd);
  }
  Instruction& Mean(Instruction& sum) {
    const int64_t count =
        Product(Pick(dims_, OtherDims(std::ssize(dims_), {config_.feature_index})));
    return b_.Binary(kDivide, sum, b_.Full(sum.shape(), static_cast<double>(count)));
  }
  Instruction& InverseDeviation(Instruction& variance) {
    return b_.Unary(kRsqrt, b_.Binary(kAdd, variance, b_.Full(variance.shape(), config_.epsilon)));
  }
  Instruction& Results(Values values) {
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = &b_.Convert(*values[i], norm_.shape().Leaves()[i]->type());
    return Packed(b_, values);
  }

 private:
  Builder& b_;
  Instruction& norm_;
  BatchNormConfig config_;
  Dims dims_;
};

}  // namespace

Instruction* ExpandBatchNorm(Builder& b, Instruction& norm) {
  Features f(b, norm);
  Instruction& x = f.Operand(0);
  Instruction& scale = f.Operand(1);
  if (norm.opcode() == kBatchNormGrad) {
    Instruction& inverse = f.InverseDeviation(f.Operand(3));
    Instruction& normalized = f.Apply(kMultiply, f.Apply(kSubtract, x, f.Operand(2)), inverse);
    Instruction& gradient = f.Operand(4);
    Instruction& of_offset = f.Sum(gradient);
    Instruction& of_scale = f.Sum(b.Binary(kMultiply, gradient, normalized));
    Instruction& own = b.Binary(kSubtract, f.Apply(kSubtract, gradient, f.Mean(of_offset)),
                                f.Apply(kMultiply, normalized, f.Mean(of_scale)));
    return &f.Results(
        {&f.Apply(kMultiply, own, b.Binary(kMultiply, scale, inverse)), &of_scale, &of_offset});
  }
  const bool trains = norm.opcode() == kBatchNormTraining;
  Instruction& mean = trains ? f.Mean(f.Sum(x)) : f.Operand(3);
  Instruction& centered = f.Apply(kSubtract, x, mean);
  Instruction& variance =
      trains ? f.Mean(f.Sum(b.Binary(kMultiply, centered, centered))) : f.Operand(4);
  Instruction& y = f.Apply(
      kAdd, f.Apply(kMultiply, centered, b.Binary(kMultiply, scale, f.InverseDeviation(variance))),
      f.Operand(2));
  return &f.Results(trains ? Values{&y, &mean, &variance} : Values{&y});
}

Instruction* ExpandMap(Builder& b, Instruction& map) {
  if (map.operand_count() == 0 || !IsElementwiseFormula(map.callee())) return nullptr;
  return ApplyToArrays(b, map.callee(), map.operands())[0];
}

Instruction* ExpandCustomCall(Builder& b, Instruction& call) {
  const std::string& target = call.get<CustomCallConfig>().target;
  const Shape& shape = call.shape();
  if (target == "AllocateBuffer" && shape.is_array()) return &b.FullInteger(shape, 0);
  if (call.operand_count() != 1) return nullptr;
  Instruction& x = call.operand(0);
  if (IsIdentityCall(target)) return Compatible(shape, x.shape()) ? &x : nullptr;
  if (target != "TopK" || !shape.is_tuple() || shape.elements().empty() ||
      shape.elements()[0].rank() == 0)
    return nullptr;
  InstructionSpec spec{.opcode = kTopk,
                       .operands = {&x},
                       .attributes = TopkConfig{shape.elements()[0].dims().back(), true}};
  const absl::StatusOr<Shape> inferred = InferShape(spec);
  return inferred.ok() && Compatible(*inferred, shape) ? &b.Add(std::move(spec)) : nullptr;
}

Instruction* ExpandDeviceId(Builder& b, Instruction& id) {
  const ModuleAnnotations& module = b.computation().parent().annotations();
  return module.replica_count == 1 && module.num_partitions == 1 ? &b.FullInteger(id.shape(), 0)
                                                                 : nullptr;
}

}  // namespace tilewright::legalize
