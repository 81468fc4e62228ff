#include <cmath>
#include <vector>

#include "hlo/evaluator/operations.h"
#include "xla/literal_ops.h"

namespace tilewright::evaluator {
namespace {

using Values = std::vector<double>;

// An array seen as elements that each belong to a feature.
class Features {
 public:
  Features(const Shape& shape, int64_t dimension)
      : size_(shape.element_count()),
        count_(shape.dim(dimension)),
        stride_(RowMajorStrides(shape.dims())[dimension]) {}

  // f(element, feature) for each element.
  template <typename F>
  Values Map(F f) const {
    Values values(size_);
    for (int64_t i = 0; i < size_; ++i) values[i] = f(i, FeatureOf(i));
    return values;
  }

  // The same, summed for each feature.
  template <typename F>
  Values Sum(F f) const {
    Values sums(count_);
    for (int64_t i = 0; i < size_; ++i) sums[FeatureOf(i)] += f(i, FeatureOf(i));
    return sums;
  }

  template <typename F>
  Values Mean(F f) const {
    Values means = Sum(f);
    for (double& mean : means) mean /= elements_in_each();
    return means;
  }

  double elements_in_each() const {
    return static_cast<double>(size_) / static_cast<double>(count_);
  }

 private:
  int64_t FeatureOf(int64_t position) const { return position / stride_ % count_; }

  int64_t size_;
  int64_t count_;
  int64_t stride_;
};

Literal Pack(const Shape& shape, const std::vector<Values>& values) {
  std::vector<Literal> leaves;
  for (const Shape* leaf : shape.Leaves())
    leaves.push_back(FromLanes(*leaf, values[leaves.size()]));
  return ArrayOrTuple(shape, std::move(leaves));
}

}  // namespace

Result EvaluateBatchNorm(const Invocation& call) {
  const auto& config = call.instruction.get<BatchNormConfig>();
  const Opcode opcode = call.instruction.opcode();
  const Shape& shape = call.instruction.shape();
  const Features features(call.operand_shape(0), config.feature_index);
  const double n = features.elements_in_each();
  const auto operand = [&](int64_t i) { return ToLanes<double>(call.operands[i]); };
  const Values x = operand(0);
  const Values scale = operand(1);

  Values mean;
  Values variance;
  if (opcode == Opcode::kBatchNormTraining) {
    mean = features.Mean([&](int64_t i, int64_t) { return x[i]; });
    variance = features.Mean([&](int64_t i, int64_t f) { return std::pow(x[i] - mean[f], 2); });
  } else {
    mean = operand(opcode == Opcode::kBatchNormGrad ? 2 : 3);
    variance = operand(opcode == Opcode::kBatchNormGrad ? 3 : 4);
  }
  const auto deviation = [&](int64_t f) { return std::sqrt(variance[f] + config.epsilon); };
  const auto normal = [&](int64_t i, int64_t f) { return (x[i] - mean[f]) / deviation(f); };

  if (opcode != Opcode::kBatchNormGrad) {
    const Values offset = operand(2);
    return Pack(
        shape,
        {features.Map([&](int64_t i, int64_t f) { return normal(i, f) * scale[f] + offset[f]; }),
         mean, variance});
  }
  const Values dy = operand(4);
  const Values dscale = features.Sum([&](int64_t i, int64_t f) { return dy[i] * normal(i, f); });
  const Values doffset = features.Sum([&](int64_t i, int64_t) { return dy[i]; });
  const Values dx = features.Map([&](int64_t i, int64_t f) {
    return scale[f] / deviation(f) * (dy[i] - (doffset[f] + normal(i, f) * dscale[f]) / n);
  });
  return Pack(shape, {dx, dscale, doffset});
}

}  // namespace tilewright::evaluator
