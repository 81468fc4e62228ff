#include "backends/tensix/nest/from_hlo/wide_arithmetic.h"

#include <utility>

namespace tilewright::tensix {
namespace {

using enum VectorOp;

Words Constant(Graph& g, uint64_t value) {
  return {g.Bits(static_cast<uint32_t>(value)), g.Bits(static_cast<uint32_t>(value >> 32))};
}

Words Add(Graph& g, Words a, Words b) {
  const NodeId low = g.Op(kIntAdd, {a.low, b.low});
  const NodeId carry = g.Op(kUintLess, {low, a.low});
  return {low, g.Op(kIntAdd, {g.Op(kIntAdd, {a.high, b.high}), carry})};
}

Words Subtract(Graph& g, Words a, Words b) {
  const NodeId borrow = g.Op(kUintLess, {a.low, b.low});
  return {g.Op(kIntSubtract, {a.low, b.low}),
          g.Op(kIntSubtract, {g.Op(kIntSubtract, {a.high, b.high}), borrow})};
}

Words Multiply(Graph& g, Words a, Words b) {
  auto times = [&](NodeId x, NodeId y) { return g.Function(VectorFunction::kIntMultiply, {x, y}); };
  const NodeId carried = g.Function(VectorFunction::kUintMultiplyHigh, {a.low, b.low});
  const NodeId crossed = g.Op(kIntAdd, {carried, times(a.low, b.high)});
  return {times(a.low, b.low), g.Op(kIntAdd, {crossed, times(a.high, b.low)})};
}

Words Negate(Graph& g, Words x) { return Subtract(g, Constant(g, 0), x); }

NodeId IsNegative(Graph& g, Words x) { return g.Op(kShiftRight, {x.high, g.Int(31)}); }

Words MultiplyHigh(Graph& g, bool is_signed, Words a, Words b) {
  const auto widened = [&](NodeId word) { return Words{word, g.Int(0)}; };
  const auto times = [&](NodeId x, NodeId y) {
    return Words{g.Function(VectorFunction::kIntMultiply, {x, y}),
                 g.Function(VectorFunction::kUintMultiplyHigh, {x, y})};
  };
  // Neither of the two partial sums can overflow.
  const Words carried = widened(times(a.low, b.low).high);
  const Words first = Add(g, times(a.high, b.low), carried);
  const Words second = Add(g, times(a.low, b.high), widened(first.low));
  Words high = Add(g, Add(g, times(a.high, b.high), widened(first.high)), widened(second.high));
  if (!is_signed) return high;
  for (const auto& [x, y] : {std::pair(a, b), {b, a}}) {
    const NodeId is_negative = IsNegative(g, x);
    high = Subtract(g, high, Select(g, is_negative, y, Constant(g, 0)));
  }
  return high;
}

Words Shift(Graph& g, VectorOp direction, Words x, Words amount) {
  const bool left = direction == kShiftLeft;
  // Bits leave `from` for `into`.
  const NodeId from = left ? x.low : x.high;
  const NodeId into = left ? x.high : x.low;
  const NodeId empty =
      direction == kShiftRightSigned ? g.Op(direction, {from, g.Int(31)}) : g.Int(0);
  // In two steps, because a shift by 32 does not exist.
  const VectorOp back = left ? kShiftRight : kShiftLeft;
  const NodeId crossing = g.Op(back, {g.Op(back, {from, g.Int(1)}), g.Op(kNot, {amount.low})});
  const NodeId moved = g.Op(direction, {from, amount.low});
  const NodeId joined =
      g.Op(kOr, {g.Op(left ? kShiftLeft : kShiftRight, {into, amount.low}), crossing});
  const NodeId far = g.Op(kAnd, {amount.low, g.Int(32)});
  const NodeId too_far = g.Op(kOr, {amount.high, g.Op(kShiftRight, {amount.low, g.Int(6)})});
  const NodeId new_from = g.Select(too_far, empty, g.Select(far, empty, moved));
  const NodeId new_into = g.Select(too_far, empty, g.Select(far, moved, joined));
  return left ? Words{new_from, new_into} : Words{new_into, new_from};
}

}  // namespace

NodeId PopulationCount(Graph& g, NodeId word) {
  int width = 1;
  for (const uint32_t mask : {0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff, 0x0000ffff}) {
    const NodeId upper = g.Op(kAnd, {g.Op(kShiftRight, {word, g.Int(width)}), g.Bits(mask)});
    word = g.Op(kIntAdd, {g.Op(kAnd, {word, g.Bits(mask)}), upper});
    width *= 2;
  }
  return word;
}

Words WideUnary(Graph& g, Opcode opcode, bool is_signed, Words x) {
  const NodeId zero = g.Int(0);
  switch (opcode) {
    case Opcode::kNot:
      return {g.Op(kNot, {x.low}), g.Op(kNot, {x.high})};
    case Opcode::kNegate:
      return Negate(g, x);
    case Opcode::kAbs:
      return is_signed ? Select(g, IsNegative(g, x), Negate(g, x), x) : x;
    case Opcode::kSign: {
      const NodeId high = is_signed ? g.Op(kShiftRightSigned, {x.high, g.Int(31)}) : zero;
      return {g.Op(kOr, {high, g.Op(kUintLess, {zero, g.Op(kOr, {x.low, x.high})})}), high};
    }
    case Opcode::kPopcnt:
      return {g.Op(kIntAdd, {PopulationCount(g, x.low), PopulationCount(g, x.high)}), zero};
    default:  // Counts the leading zeros.
      return {g.Select(x.high, g.Op(kLeadingZeros, {x.high}),
                       g.Op(kIntAdd, {g.Op(kLeadingZeros, {x.low}), g.Int(32)})),
              zero};
  }
}

Words WideBinary(Graph& g, Opcode opcode, bool is_signed, Words a, Words b) {
  auto bitwise = [&](VectorOp op) {
    return Words{g.Op(op, {a.low, b.low}), g.Op(op, {a.high, b.high})};
  };
  switch (opcode) {
    case Opcode::kAdd:
      return Add(g, a, b);
    case Opcode::kSubtract:
      return Subtract(g, a, b);
    case Opcode::kMultiply:
      return Multiply(g, a, b);
    case Opcode::kMulhi:
      return MultiplyHigh(g, is_signed, a, b);
    case Opcode::kMinimum:
      return Select(g, WideLess(g, is_signed, a, b), a, b);
    case Opcode::kMaximum:
      return Select(g, WideLess(g, is_signed, a, b), b, a);
    case Opcode::kAnd:
      return bitwise(kAnd);
    case Opcode::kOr:
      return bitwise(kOr);
    case Opcode::kXor:
      return bitwise(kXor);
    case Opcode::kShiftLeft:
      return Shift(g, kShiftLeft, a, b);
    case Opcode::kShiftRightLogical:
      return Shift(g, kShiftRight, a, b);
    default:
      return Shift(g, kShiftRightSigned, a, b);
  }
}

NodeId WideLess(Graph& g, bool is_signed, Words a, Words b) {
  return g.Select(g.Op(kXor, {a.high, b.high}),
                  g.Op(is_signed ? kIntLess : kUintLess, {a.high, b.high}),
                  g.Op(kUintLess, {a.low, b.low}));
}

NodeId WideEqual(Graph& g, Words a, Words b) {
  return g.Op(kAnd, {g.Op(kIntEqual, {a.low, b.low}), g.Op(kIntEqual, {a.high, b.high})});
}

NodeId WideToFloat(Graph& g, bool is_signed, Words x) {
  const Words magnitude = WideUnary(g, Opcode::kAbs, is_signed, x);
  // The top 32 bits, with a 1 at the bottom for whatever fell off, round just as the whole does.
  const NodeId zeros = g.Op(kLeadingZeros, {magnitude.high});
  const Words top = Shift(g, kShiftLeft, magnitude, {zeros, g.Int(0)});
  const NodeId sticky = g.Op(kOr, {top.high, g.Op(kUintLess, {g.Int(0), top.low})});
  const NodeId scale = g.Op(kShiftLeft, {g.Op(kIntSubtract, {g.Int(127 + 32), zeros}), g.Int(23)});
  const NodeId value = g.Op(kMultiply, {g.Op(kUintToFloat, {sticky}), scale});
  return is_signed ? g.Op(kCopySign, {value, x.high}) : value;
}

Words FloatToWide(Graph& g, bool is_signed, NodeId x) {
  const NodeId size = is_signed ? g.Op(kAbs, {x}) : g.Op(kMaximum, {x, g.Float(0)});
  const NodeId upper = g.Op(kFloor, {g.Op(kMultiply, {size, g.Float(0x1p-32F)})});
  const NodeId lower = g.Op(kMultiplyAdd, {upper, g.Float(-0x1p32F), size});
  const Words magnitude = {g.Op(kFloatToUint, {lower}), g.Op(kFloatToUint, {upper})};
  const NodeId too_large = g.Op(kLessEqual, {g.Float(is_signed ? 0x1p63F : 0x1p64F), size});
  if (!is_signed) return Select(g, too_large, Constant(g, ~uint64_t{0}), magnitude);
  const NodeId negative = g.Op(kLess, {x, g.Float(0)});
  const uint64_t lowest = uint64_t{1} << 63;
  return Select(g, too_large, Select(g, negative, Constant(g, lowest), Constant(g, lowest - 1)),
                Select(g, negative, Negate(g, magnitude), magnitude));
}

}  // namespace tilewright::tensix
