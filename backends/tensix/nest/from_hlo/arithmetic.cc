#include "backends/tensix/nest/from_hlo/arithmetic.h"

#include <cmath>
#include <limits>
#include <utility>

#include "backends/tensix/nest/from_hlo/wide_arithmetic.h"
#include "xla/float_formats.h"

namespace tilewright::tensix {
namespace {

using enum VectorOp;
using Fn = VectorFunction;
using Direction = Comparison::Direction;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// The fields of an f32.
constexpr int kMantissaBits = 23;
constexpr int kExponentBias = 127;
constexpr uint32_t kMantissaMask = 0x007fffff;
constexpr uint32_t kExponentMask = 0x7f800000;

// The operations on floats that are one function of the vector unit's library.
constexpr std::pair<Opcode, Fn> kFloatFunctions[] = {
    {Opcode::kExponential, Fn::kExp},
    {Opcode::kExp2, Fn::kExp2},
    {Opcode::kLog2, Fn::kLog2},
    {Opcode::kAtan, Fn::kAtan},
    {Opcode::kExponentialMinusOne, Fn::kExpMinusOne},
    {Opcode::kLog, Fn::kLog},
    {Opcode::kLogPlusOne, Fn::kLogPlusOne},
    {Opcode::kLogistic, Fn::kLogistic},
    {Opcode::kSqrt, Fn::kSqrt},
    {Opcode::kRsqrt, Fn::kRsqrt},
    {Opcode::kCbrt, Fn::kCbrt},
    {Opcode::kErf, Fn::kErf},
    {Opcode::kSine, Fn::kSin},
    {Opcode::kCosine, Fn::kCos},
    {Opcode::kTan, Fn::kTan},
    {Opcode::kAsin, Fn::kAsin},
    {Opcode::kAcos, Fn::kAcos},
    {Opcode::kSinh, Fn::kSinh},
    {Opcode::kCosh, Fn::kCosh},
    {Opcode::kTanh, Fn::kTanh},
    {Opcode::kAsinh, Fn::kAsinh},
    {Opcode::kAcosh, Fn::kAcosh},
    {Opcode::kAtanh, Fn::kAtanh},
    {Opcode::kRemainder, Fn::kRemainder},
    {Opcode::kPower, Fn::kPower},
    {Opcode::kAtan2, Fn::kAtan2},
};

std::optional<Fn> FloatFunctionFor(Opcode opcode) {
  for (const auto& [candidate, function] : kFloatFunctions) {
    if (candidate == opcode) return function;
  }
  return std::nullopt;
}

NodeId LogicalNot(Graph& g, NodeId x) { return g.Op(kXor, {x, g.Int(1)}); }

NodeId ZeroExtend(Graph& g, NodeId x, int bits) {
  return bits >= 32 ? x : g.Op(kAnd, {x, g.Bits((1U << bits) - 1)});
}

// A product with the reciprocal is several times cheaper, and may differ in f32's last place.
// Rounding to bf16 hides that. LowerToLanes() decides whether the divisor is shared enough.
NodeId Divide(Graph& g, ElementType type, NodeId a, NodeId b) {
  const std::optional<uint32_t> bits = g.ConstantOf(b);
  if (bits && (*bits & kMantissaMask) == 0) {
    const auto divisor = std::bit_cast<float>(*bits);
    if (std::isnormal(divisor) && std::isnormal(1 / divisor))
      return g.Op(kMultiply, {a, g.Float(1 / divisor)});
  }
  if (g.ConstantOf(a) == std::bit_cast<uint32_t>(1.0F)) return g.Function(Fn::kReciprocal, {b});
  if (g.options.rounds_as_written) return g.Function(Fn::kDivide, {a, b});
  if (type == ElementType::kBf16)
    return g.Op(kRoundToBf16, {g.Function(Fn::kDivide, {a, b}, Leeway::kRough)});
  const bool tolerant = bits || g[a].follows_reduction || g[b].follows_reduction;
  return g.Function(Fn::kDivide, {a, b}, tolerant ? Leeway::kLastBit : Leeway::kNone);
}

NodeId RoundHalfAway(Graph& g, NodeId x) {
  const NodeId size = g.Op(kAbs, {x});
  const NodeId below = g.Op(kFloor, {size});
  const NodeId goes_up = g.Op(kLessEqual, {g.Float(0.5F), g.Op(kSubtract, {size, below})});
  return g.Op(kCopySign, {g.Select(goes_up, g.Op(kAdd, {below, g.Float(1)}), below), x});
}

NodeId ReducePrecision(Graph& g, const ReducedPrecision& precision, ElementType type, NodeId x) {
  const FloatFormat format = FormatOf(type);
  NodeId bits = x;
  if (const int64_t dropped = kMantissaBits - precision.mantissa_bits; dropped > 0) {
    const NodeId odd = g.Op(kAnd, {g.Op(kShiftRight, {x, g.Int(dropped)}), g.Int(1)});
    const NodeId rounded =
        g.Op(kIntAdd, {g.Op(kIntAdd, {x, odd}), g.Int((1 << (dropped - 1)) - 1)});
    bits = g.Op(kAnd, {rounded, g.Bits(~0U << dropped)});
  }
  if (type == ElementType::kF16 && precision.mantissa_bits < format.mantissa_bits) {
    // A subnormal f16 is a normal f32 here, but rounds at the place that its own bits give.
    constexpr float kLeastNormal = 0x1p-14F;
    const float step = std::ldexp(kLeastNormal, -static_cast<int>(precision.mantissa_bits));
    const NodeId steps = g.Op(kRoundEven, {g.Op(kMultiply, {x, g.Float(1 / step)})});
    bits = g.Select(g.Op(kLess, {g.Op(kAbs, {x}), g.Float(kLeastNormal)}),
                    g.Op(kCopySign, {g.Op(kMultiply, {steps, g.Float(step)}), x}), bits);
  }
  if (precision.exponent_bits < format.exponent_bits) {
    const int64_t bias = (1 << (precision.exponent_bits - 1)) - 1;
    const NodeId exponent = g.Op(kAnd, {bits, g.Bits(kExponentMask)});
    const NodeId overflows =
        g.Op(kIntLess, {g.Int((kExponentBias + bias) << kMantissaBits), exponent});
    const NodeId is_normal =
        g.Op(kIntLess, {g.Int((kExponentBias - bias) << kMantissaBits), exponent});
    const NodeId size =
        g.Select(overflows, g.Float(kInfinity), g.Select(is_normal, bits, g.Int(0)));
    bits = g.Op(kCopySign, {size, x});
  }
  return g.Select(g.Op(kEqual, {x, x}), bits, x);
}

NodeId FloatUnary(Graph& g, Opcode opcode, ElementType type, NodeId x) {
  if (const std::optional<Fn> function = FloatFunctionFor(opcode)) {
    return Normalize(
        g, g.Function(*function, {x}, type == ElementType::kBf16 ? Leeway::kRough : Leeway::kNone),
        type);
  }
  if (opcode == Opcode::kNegate) return g.Op(kNegate, {x});
  if (opcode == Opcode::kAbs) return g.Op(kAbs, {x});
  x = Exactly(g, x, type);
  switch (opcode) {
    case Opcode::kFloor:
      return g.Op(kFloor, {x});
    case Opcode::kCeil:
      return g.Op(kCeil, {x});
    case Opcode::kRoundNearestEven:
      return g.Op(kRoundEven, {x});
    case Opcode::kRoundNearestAfz:
      return RoundHalfAway(g, x);
    case Opcode::kIsFinite:
      return g.Op(kLess, {g.Op(kAbs, {x}), g.Float(kInfinity)});
    default:  // kSign. That of a zero or a NaN is itself.
      return g.Select(g.Op(kLess, {g.Float(0), g.Op(kAbs, {x})}), g.Op(kCopySign, {g.Float(1), x}),
                      x);
  }
}

NodeId IntegerUnary(Graph& g, Opcode opcode, ElementType type, NodeId x) {
  const int bits = BitWidth(type);
  const NodeId negated = g.Op(kIntSubtract, {g.Int(0), x});
  switch (opcode) {
    case Opcode::kNot:
      return type == ElementType::kPred ? LogicalNot(g, x) : g.Op(kNot, {x});
    case Opcode::kNegate:
      return negated;
    case Opcode::kAbs:
      return IsSignedInteger(type) ? g.Op(kIntMaximum, {x, negated}) : x;
    case Opcode::kPopcnt:
      return PopulationCount(g, ZeroExtend(g, x, bits));
    case Opcode::kSign:
      if (!IsSignedInteger(type)) return g.Op(kUintLess, {g.Int(0), x});
      return g.Op(kIntMinimum, {g.Op(kIntMaximum, {x, g.Int(-1)}), g.Int(1)});
    default:  // Counts the leading zeros.
      return g.Op(kIntAdd, {g.Op(kLeadingZeros, {ZeroExtend(g, x, bits)}), g.Int(bits - 32)});
  }
}

NodeId FloatBinary(Graph& g, Opcode opcode, ElementType type, NodeId a, NodeId b) {
  // Squaring would double the difference that kept precision makes.
  if (opcode == Opcode::kMultiply && a == b) a = b = Exactly(g, a, type);
  if (opcode == Opcode::kAdd || opcode == Opcode::kSubtract) {
    const bool is_rough = type == ElementType::kBf16 && !g.options.rounds_as_written;
    return g.Add({.kind = GraphNode::Kind::kVector,
                  .op = opcode == Opcode::kAdd ? kAdd : kSubtract,
                  .leeway = is_rough ? Leeway::kRough : Leeway::kNone,
                  .operands = {a, b}});
  }
  if (const std::optional<VectorOp> op = CombinerFor(opcode, type)) return g.Op(*op, {a, b});
  if (opcode == Opcode::kDivide) return Divide(g, type, a, b);
  return g.Function(*FloatFunctionFor(opcode), {Exactly(g, a, type), Exactly(g, b, type)});
}

NodeId IntegerMultiply(Graph& g, NodeId a, NodeId b) {
  if (g.ConstantOf(a)) std::swap(a, b);
  if (const std::optional<uint32_t> factor = g.ConstantOf(b);
      factor && g[a].kind == GraphNode::Kind::kIndex) {
    const IndexExpr product = g.expression(a) * static_cast<int32_t>(*factor);
    if (product.min() > INT32_MIN && product.max() < INT32_MAX) return g.IndexValue(product);
  }
  if (const std::optional<uint32_t> factor = g.ConstantOf(b);
      factor && std::has_single_bit(*factor)) {
    return g.Op(kShiftLeft, {a, g.Int(std::countr_zero(*factor))});
  }
  return g.Function(Fn::kIntMultiply, {a, b});
}

NodeId MultiplyHigh(Graph& g, ElementType type, NodeId a, NodeId b) {
  if (BitWidth(type) < 32)
    return g.Op(kShiftRight, {IntegerMultiply(g, a, b), g.Int(BitWidth(type))});
  const NodeId high = g.Function(Fn::kUintMultiplyHigh, {a, b});
  if (!IsSignedInteger(type)) return high;
  // A negative factor, read as unsigned, is 2^32 too large.
  const auto excess = [&](NodeId x, NodeId y) {
    return g.Op(kAnd, {g.Op(kShiftRightSigned, {x, g.Int(31)}), y});
  };
  const NodeId of_a = excess(a, b);
  return g.Op(kIntSubtract, {high, g.Op(kIntAdd, {of_a, excess(b, a)})});
}

NodeId IntegerBinary(Graph& g, Opcode opcode, ElementType type, NodeId a, NodeId b) {
  if (const std::optional<VectorOp> op = CombinerFor(opcode, type)) return g.Op(*op, {a, b});
  const int bits = BitWidth(type);
  const bool is_signed = IsSignedInteger(type);
  const std::optional<uint32_t> amount = g.ConstantOf(b);
  const NodeId within_width =
      amount ? g.Int(std::cmp_less(*amount, bits) ? 1 : 0) : g.Op(kUintLess, {b, g.Int(bits)});
  switch (opcode) {
    case Opcode::kSubtract:
      return g.Op(kIntSubtract, {a, b});
    case Opcode::kMultiply:
      return IntegerMultiply(g, a, b);
    case Opcode::kMulhi:
      return MultiplyHigh(g, type, a, b);
    case Opcode::kDivide:
      return g.Function(is_signed ? Fn::kIntDivide : Fn::kUintDivide, {a, b});
    case Opcode::kRemainder:
      return g.Function(is_signed ? Fn::kIntRemainder : Fn::kUintRemainder, {a, b});
    case Opcode::kMinimum:  // Only of u32, since the other types have combiners.
      return g.Select(g.Op(kUintLess, {a, b}), a, b);
    case Opcode::kMaximum:
      return g.Select(g.Op(kUintLess, {a, b}), b, a);
    case Opcode::kShiftLeft:
      return g.Select(within_width, g.Op(kShiftLeft, {a, b}), g.Int(0));
    case Opcode::kShiftRightLogical:
      return g.Select(within_width, g.Op(kShiftRight, {ZeroExtend(g, a, bits), b}), g.Int(0));
    default: {  // The arithmetic shift to the right.
      const NodeId at_top = bits < 32 ? g.Op(kShiftLeft, {a, g.Int(32 - bits)}) : a;
      const NodeId shifted =
          g.Op(kShiftRightSigned, {at_top, g.Select(within_width, b, g.Int(31))});
      return bits < 32 ? g.Op(kShiftRight, {shifted, g.Int(32 - bits)}) : shifted;
    }
  }
}

// An integer that sorts as the float does in IEEE's total order.
NodeId TotalOrderKey(Graph& g, NodeId x) {
  const NodeId sign = g.Op(kShiftRightSigned, {x, g.Int(31)});
  return g.Op(kXor, {x, g.Op(kShiftRight, {sign, g.Int(1)})});
}

NodeId Compare(Graph& g, Comparison comparison, ElementType type, Words a, Words b) {
  const Direction direction = comparison.direction;
  if (direction == Direction::kGt || direction == Direction::kGe) std::swap(a, b);
  const bool strict = direction == Direction::kLt || direction == Direction::kGt;
  const bool is_equality = direction == Direction::kEq || direction == Direction::kNe;
  auto equality = [&](NodeId equal) {
    return direction == Direction::kEq ? equal : LogicalNot(g, equal);
  };

  bool is_signed = IsSignedInteger(type);
  if (IsFloat(type)) {
    a.low = Exactly(g, a.low, type);
    b.low = Exactly(g, b.low, type);
    if (comparison.order != Comparison::Order::kTotal) {
      if (is_equality) return equality(g.Op(kEqual, {a.low, b.low}));
      return g.Op(strict ? kLess : kLessEqual, {a.low, b.low});
    }
    a.low = TotalOrderKey(g, a.low);
    b.low = TotalOrderKey(g, b.low);
    is_signed = true;
  }
  if (is_equality)
    return equality(IsWide(type) ? WideEqual(g, a, b) : g.Op(kIntEqual, {a.low, b.low}));
  auto less = [&](Words x, Words y) {
    if (IsWide(type)) return WideLess(g, is_signed, x, y);
    return g.Op(is_signed ? kIntLess : kUintLess, {x.low, y.low});
  };
  return strict ? less(a, b) : LogicalNot(g, less(b, a));
}

Words FloatToInteger(Graph& g, NodeId x, ElementType to) {
  const bool is_signed = IsSignedInteger(to);
  const int bits = BitWidth(to);
  if (bits == 64) return FloatToWide(g, is_signed, x);
  if (bits == 32) return {g.Op(is_signed ? kFloatToInt : kFloatToUint, {x})};
  const int64_t low = is_signed ? -(1 << (bits - 1)) : 0;
  const NodeId raised = g.Op(kIntMaximum, {g.Op(kFloatToInt, {x}), g.Int(low)});
  return {g.Op(kIntMinimum, {raised, g.Int(low + (1 << bits) - 1)})};
}

// Its bits are made the last ones of a float, from which the rest is then taken away.
NodeId ByteToFloat(Graph& g, NodeId x, ElementType type) {
  constexpr float kLastBitIsOne = 0x1p23F;
  const uint32_t sign = IsSignedInteger(type) ? 1U << (BitWidth(type) - 1) : 0;
  NodeId bits = ZeroExtend(g, x, BitWidth(type));
  if (g[x].Is(kShiftRightSigned) && g[g[x].operands[0]].Is(kShiftLeft)) {
    // A byte that was loaded, and then extended by its sign, needs neither step.
    const NodeId source = g[g[x].operands[0]].operands[0];
    if (g[source].kind == GraphNode::Kind::kLoad && x == Normalize(g, source, type))
      bits = BitWidth(type) == 8 && g[source].format == DataFormat::kU8
                 ? source
                 : ZeroExtend(g, source, BitWidth(type));
  }
  const NodeId raised = g.Op(kXor, {bits, g.Bits(std::bit_cast<uint32_t>(kLastBitIsOne) | sign)});
  return g.Op(kAdd, {raised, g.Float(-kLastBitIsOne - static_cast<float>(sign))});
}

NodeId TinyFloatToF32(Graph& g, NodeId x, ElementType type) {
  using Specials = FloatFormat::Specials;
  const FloatFormat& format = FormatOf(type);
  const int sign_bit = BitWidth(type) - 1;
  const uint32_t all_ones = (1U << sign_bit) - 1;
  const int shift = kMantissaBits - format.mantissa_bits;
  const NodeId size = g.Op(kAnd, {x, g.Bits(all_ones)});
  // Read as a normal number, a subnormal one is half of itself plus half of the least normal one.
  const auto least_normal = static_cast<float>(DecodeFloat(type, 1U << format.mantissa_bits));
  const NodeId as_normal =
      g.Op(kIntAdd, {g.Op(kShiftLeft, {size, g.Int(shift)}), g.Float(least_normal / 2)});
  NodeId value =
      g.Select(g.Op(kIntLess, {size, g.Int(1 << format.mantissa_bits)}),
               g.Op(kMultiplyAdd, {as_normal, g.Float(2), g.Float(-least_normal)}), as_normal);
  const NodeId special = g.Op(kOr, {as_normal, g.Bits(kExponentMask)});
  if (format.specials == Specials::kIeee || format.specials == Specials::kAllOnesIsNan) {
    const uint32_t first_special = format.specials == Specials::kIeee
                                       ? all_ones >> format.mantissa_bits << format.mantissa_bits
                                       : all_ones;
    value = g.Select(g.Op(kIntLess, {size, g.Int(first_special)}), value, special);
  }
  value = g.Op(kCopySign, {value, g.Op(kShiftLeft, {x, g.Int(31 - sign_bit)})});
  if (format.specials != Specials::kNegativeZeroIsNan) return value;
  return g.Select(g.Op(kIntEqual, {x, g.Bits(all_ones + 1)}),
                  g.Float(std::numeric_limits<float>::quiet_NaN()), value);
}

Words Reinterpret(Graph& g, Words x, ElementType from, ElementType to) {
  if (BitWidth(from) >= 32) return x;
  NodeId bits = Exactly(g, x.low, from);
  if (from == ElementType::kBf16) bits = g.Op(kShiftRight, {bits, g.Int(16)});
  if (from == ElementType::kF16) bits = g.Function(Fn::kF16ToBits, {bits});
  if (to == ElementType::kBf16) return {g.Op(kShiftLeft, {bits, g.Int(16)})};
  if (to == ElementType::kF16) return {g.Function(Fn::kBitsToF16, {ZeroExtend(g, bits, 16)})};
  return {Normalize(g, bits, to)};
}

}  // namespace

bool HasVectorForm(const Instruction& instruction) {
  const ElementType type = instruction.type();
  switch (instruction.opcode()) {
    case Opcode::kComplex:
    case Opcode::kStochasticConvert:
      return false;
    case Opcode::kBitcastConvert:
      return BitWidth(type) == BitWidth(instruction.operand(0).type()) &&
             instruction.shape().rank() == instruction.operand(0).shape().rank();
    case Opcode::kPower:
      return IsFloat(type);
    case Opcode::kDivide:
    case Opcode::kRemainder:
      return !IsWide(type);
    default:
      return Has(instruction.opcode(), kElementwise);
  }
}

Words Elementwise(Graph& g, const Instruction& instruction, absl::Span<const Words> operands) {
  const Opcode opcode = instruction.opcode();
  const ElementType type = instruction.operand(0).type();
  const Words x = operands[0];
  switch (opcode) {
    case Opcode::kCopy:
    case Opcode::kReal:
      return x;
    case Opcode::kImag:
      return {g.Float(0)};
    case Opcode::kConvert:
      return Convert(g, x, type, instruction.type());
    case Opcode::kBitcastConvert:
      return Reinterpret(g, x, type, instruction.type());
    case Opcode::kReducePrecision:
      return {Normalize(
          g, ReducePrecision(g, instruction.get<ReducedPrecision>(), type, Exactly(g, x.low, type)),
          type)};
    case Opcode::kCompare:
      return {Compare(g, instruction.get<Comparison>(), type, x, operands[1])};
    case Opcode::kSelect:
      return Select(g, x.low, operands[1], operands[2]);
    case Opcode::kFma:
      if (IsFloat(type))
        return {Normalize(g, g.Op(kMultiplyAdd, {x.low, operands[1].low, operands[2].low}), type)};
      return Binary(g, Opcode::kAdd, type, Binary(g, Opcode::kMultiply, type, x, operands[1]),
                    operands[2]);
    case Opcode::kClamp:
      return Binary(g, Opcode::kMinimum, type, Binary(g, Opcode::kMaximum, type, x, operands[1]),
                    operands[2]);
    default:
      break;
  }
  if (operands.size() == 2) return Binary(g, opcode, instruction.type(), x, operands[1]);
  if (IsWide(type)) return WideUnary(g, opcode, IsSignedInteger(type), x);
  if (IsFloat(type)) return {FloatUnary(g, opcode, type, x.low)};
  return {Normalize(g, IntegerUnary(g, opcode, type, x.low), type)};
}

Words Binary(Graph& g, Opcode opcode, ElementType type, Words a, Words b) {
  if (IsWide(type)) return WideBinary(g, opcode, IsSignedInteger(type), a, b);
  const NodeId result =
      (IsFloat(type) ? FloatBinary : IntegerBinary)(g, opcode, type, a.low, b.low);
  const bool stays_in_range = opcode == Opcode::kMinimum || opcode == Opcode::kMaximum ||
                              opcode == Opcode::kAnd || opcode == Opcode::kOr ||
                              opcode == Opcode::kXor;
  return {stays_in_range ? result : Normalize(g, result, type)};
}

Words Convert(Graph& g, Words x, ElementType from, ElementType to) {
  if (from == to) return x;
  if (IsTinyFloat(from)) return Convert(g, {TinyFloatToF32(g, x.low, from)}, ElementType::kF32, to);
  const bool is_signed = IsSignedInteger(from);
  if (to == ElementType::kPred) {
    if (IsFloat(from)) return {LogicalNot(g, g.Op(kEqual, {Exactly(g, x.low, from), g.Float(0)}))};
    return {g.Op(kUintLess, {g.Int(0), IsWide(from) ? g.Op(kOr, {x.low, x.high}) : x.low})};
  }
  if (IsFloat(to)) {
    if (IsWide(from)) {
      x.low = WideToFloat(g, is_signed, x);
    } else if (IsInteger(from) && BitWidth(from) <= 8) {
      x.low = ByteToFloat(g, x.low, from);
    } else if (!IsFloat(from)) {
      x.low = g.Op(from == ElementType::kU32 ? kUintToFloat : kIntToFloat, {x.low});
    }
    return {Exactly(g, x.low, to)};
  }
  if (IsFloat(from)) return FloatToInteger(g, Exactly(g, x.low, from), to);
  if (!IsWide(to)) return {HoldsEveryValue(to, from) ? x.low : Normalize(g, x.low, to)};
  if (IsWide(from)) return x;
  return {x.low, is_signed ? g.Op(kShiftRightSigned, {x.low, g.Int(31)}) : g.Int(0)};
}

Words Select(Graph& g, NodeId condition, Words on_true, Words on_false) {
  // Saves the instruction that negates a comparison.
  if (const GraphNode& node = g[condition]; node.Is(kXor) && g.ConstantOf(node.operands[1]) == 1U) {
    condition = node.operands[0];
    std::swap(on_true, on_false);
  }
  const NodeId low = g.Select(condition, on_true.low, on_false.low);
  return {low,
          on_true.high == kNoNode ? kNoNode : g.Select(condition, on_true.high, on_false.high)};
}

Words ScalarConstant(Graph& g, const Literal& literal) {
  const ElementType type = literal.shape().type();
  if (type == ElementType::kF32) return {g.Bits(literal.data<uint32_t>()[0])};
  if (IsTinyFloat(type)) return {g.Bits(literal.data<uint8_t>()[0])};
  if (IsFloat(type)) return {g.Float(static_cast<float>(literal.GetDouble(0)))};
  const int64_t value = literal.GetInteger(0);
  return {g.Int(value), IsWide(type) ? g.Int(value >> 32) : kNoNode};
}

Words ZeroOf(Graph& g, ElementType type) {
  const NodeId zero = g.Int(0);
  return {zero, IsWide(type) ? zero : kNoNode};
}

NodeId Normalize(Graph& g, NodeId x, ElementType type) {
  if (type == ElementType::kF16) return g.Op(kRoundToF16, {x});
  const int bits = BitWidth(type);
  if (!IsInteger(type) || bits >= 32) return x;
  if (!IsSignedInteger(type)) return ZeroExtend(g, x, bits);
  const NodeId spare = g.Int(32 - bits);
  return g.Op(kShiftRightSigned, {g.Op(kShiftLeft, {x, spare}), spare});
}

NodeId Exactly(Graph& g, NodeId x, ElementType type) {
  return type == ElementType::kBf16 ? g.Op(kRoundToBf16, {x}) : Normalize(g, x, type);
}

std::optional<VectorOp> CombinerFor(Opcode opcode, ElementType type) {
  if (IsWide(type)) return std::nullopt;
  const bool is_float = IsFloat(type);
  const bool is_pred = type == ElementType::kPred;
  switch (opcode) {
    case Opcode::kAdd:
      return is_float ? kAdd : is_pred ? kOr : kIntAdd;
    case Opcode::kMultiply:
      if (IsInteger(type)) return std::nullopt;
      return is_float ? kMultiply : kAnd;
    case Opcode::kMinimum:
    case Opcode::kMaximum:
      if (type == ElementType::kU32) return std::nullopt;
      if (opcode == Opcode::kMinimum) return is_float ? kMinimum : kIntMinimum;
      return is_float ? kMaximum : kIntMaximum;
    case Opcode::kAnd:
      return kAnd;
    case Opcode::kOr:
      return kOr;
    case Opcode::kXor:
      return kXor;
    default:
      return std::nullopt;
  }
}

}  // namespace tilewright::tensix
