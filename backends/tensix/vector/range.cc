#include "backends/tensix/vector/range.h"

#include <algorithm>
#include <cmath>

namespace tilewright::tensix {
namespace {

// The chip's result may differ from the host's by a rounding, or be flushed to zero.
Range Loosened(Range x, float share) {
  const auto flushed = [](float end) { return std::abs(end) < 0x1p-125F ? 0 : end; };
  return {std::min(x.low * (x.low < 0 ? 1 + share : 1 - share), flushed(x.low)),
          std::max(x.high * (x.high > 0 ? 1 + share : 1 - share), flushed(x.high)), x.may_be_nan};
}

Range Negated(Range x) { return {-x.high, -x.low, x.may_be_nan}; }

Range Sum(Range a, Range b) {
  const bool opposes = std::isnan(a.low + b.high) || std::isnan(a.high + b.low);
  if (opposes) return {};
  return Loosened({a.low + b.low, a.high + b.high, a.may_be_nan || b.may_be_nan}, 0);
}

Range Product(Range a, Range b) {
  const auto meets_zero = [](Range x, Range y) {
    return (std::isinf(x.low) || std::isinf(x.high)) && y.low <= 0 && y.high >= 0;
  };
  if (meets_zero(a, b) || meets_zero(b, a)) return {};
  const auto [low, high] =
      std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return Loosened({low, high, a.may_be_nan || b.may_be_nan}, 0);
}

}  // namespace

Range Range::Of(float value) {
  return std::isnan(value) ? Range{} : Loosened({value, value, false}, 0);
}

Range RangeOf(VectorOp op, absl::Span<const Range> operands) {
  using enum VectorOp;
  const Range a = operands[0];
  const Range b = operands[operands.size() / 2];
  const Range c = operands.back();
  const bool may_be_nan = a.may_be_nan || b.may_be_nan;
  switch (op) {
    case kAdd:
      return Sum(a, b);
    case kSubtract:
      return Sum(a, Negated(b));
    case kMultiply:
      return Product(a, b);
    case kMultiplyAdd:
      return Sum(Loosened(Product(a, b), 0x1p-22F), c);
    case kMinimum:
      return {std::min(a.low, b.low), std::min(a.high, b.high), may_be_nan};
    case kMaximum:
      return {std::max(a.low, b.low), std::max(a.high, b.high), may_be_nan};
    case kNegate:
      return Negated(a);
    case kAbs:
      return {0, std::max(-a.low, a.high), a.may_be_nan};
    case kRoundToBf16:
      return Loosened(a, 0x1p-7F);
    case kSelect:
      return {std::min(b.low, c.low), std::max(b.high, c.high), b.may_be_nan || c.may_be_nan};
    case kIntToFloat:
      return {-0x1p31F, 0x1p31F, false};
    case kUintToFloat:
      return {0, 0x1p32F, false};
    default:
      return {};
  }
}

Range RangeOf(VectorFunction function, absl::Span<const Range> operands) {
  using enum VectorFunction;
  const Range x = operands[0];
  switch (function) {
    case kExp:
    case kExp2:
      return {0, x.high <= 0 ? 1 : kInfinity, x.may_be_nan};
    case kLogistic:
      return {0, 1, x.may_be_nan};
    case kTanh:
    case kErf:
      return {-1, 1, x.may_be_nan};
    case kErfc:
      return {0, 2, x.may_be_nan};
    case kGelu:
    case kExactGelu:
      return x.is_finite() ? Range{-1, std::max(x.high, 0.0F), false} : Range{};
    case kReciprocal:
      return {.may_be_nan = x.may_be_nan};
    default:
      return {};
  }
}

}  // namespace tilewright::tensix
