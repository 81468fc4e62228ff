#include "backends/tensix/nest/cheap_functions.h"

#include <initializer_list>
#include <numbers>

namespace tilewright::tensix {
namespace {

using enum VectorOp;

// The coefficients start from the highest power.
NodeId Polynomial(Graph& g, NodeId x, std::initializer_list<float> coefficients) {
  NodeId sum = -1;
  for (const float coefficient : coefficients) {
    sum = sum < 0 ? g.Float(coefficient) : g.Op(kMultiplyAdd, {sum, x, g.Float(coefficient)});
  }
  return sum;
}

// exp(sign * x), within 1e-4 of its value, for a biased exponent of at most `largest`.
NodeId Exp(Graph& g, NodeId x, float sign, std::optional<float> largest) {
  // Half below the biased exponent, so that rounding it to nearest takes its floor.
  const NodeId exponent =
      g.Op(kMultiplyAdd, {x, g.Float(sign * std::numbers::log2e_v<float>), g.Float(126.5F)});
  NodeId clamped = g.Op(kMaximum, {exponent, g.Float(0)});
  if (largest) clamped = g.Op(kMinimum, {clamped, g.Float(*largest)});
  // Beside 2^23 a float has no fraction, so the sum rounds, and leaves the integer in its low bits.
  const NodeId whole = g.Op(kAdd, {clamped, g.Float(0x1p23F)});
  const NodeId fraction = g.Op(kSubtract, {clamped, g.Op(kSubtract, {whole, g.Float(0x1p23F)})});
  // Minimax for 2^(f + 1/2) on [-1/2, 1/2].
  const NodeId mantissa =
      Polynomial(g, fraction, {0.078024663F, 0.34310457F, 0.9804191F, 1.4141119F});
  return g.Op(kMultiply, {mantissa, g.Op(kShiftLeft, {whole, g.Int(23)})});
}

NodeId Logistic(Graph& g, NodeId x) {
  const NodeId negated = g.Op(kSubtract, {g.Float(-1), Exp(g, x, -1, 254.4F)});
  // Subtracting the bits guesses a reciprocal within an eighth; two Newton steps finish it.
  NodeId y = g.Op(kIntMaximum, {g.Op(kIntSubtract, {g.Bits(0xfef311c7), negated}), g.Int(0)});
  for (int step = 0; step < 2; ++step) {
    y = g.Op(kMultiplyAdd, {y, g.Op(kMultiplyAdd, {negated, y, g.Float(1)}), y});
  }
  return y;
}

NodeId Tanh(Graph& g, NodeId x) {
  // Minimax for tanh(a) / a, within 1.3e-3. From 3.75 on, tanh is 1 in bf16.
  const NodeId size = g.Op(kAbs, {x});
  const NodeId ratio = Polynomial(g, g.Op(kMinimum, {size, g.Float(3.75F)}),
                                  {-0.00056835241F, 0.011317611F, -0.086011291F, 0.31334564F,
                                   -0.51182336F, 0.03681593F, 0.99876219F});
  return g.Op(kCopySign, {g.Op(kMinimum, {g.Op(kMultiply, {ratio, size}), g.Float(1)}), x});
}

}  // namespace

std::optional<NodeId> CheapFunction(Graph& graph, VectorFunction function, NodeId x,
                                    Leeway leeway) {
  switch (function) {
    case VectorFunction::kExp:
      return Exp(graph, x, 1,
                 leeway == Leeway::kRoughOfNegative ? std::nullopt : std::optional(255.0F));
    case VectorFunction::kLogistic:
      return Logistic(graph, x);
    case VectorFunction::kTanh:
      return Tanh(graph, x);
    default:
      return std::nullopt;
  }
}

}  // namespace tilewright::tensix
