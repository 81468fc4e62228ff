#ifndef TILEWRIGHT_HLO_EVALUATOR_LANE_FUNCTIONS_H_
#define TILEWRIGHT_HLO_EVALUATOR_LANE_FUNCTIONS_H_

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "hlo/attributes.h"
#include "hlo/opcode.h"
#include "xla/lanes.h"

// The meaning of each elementwise opcode, on runs of lanes.

namespace tilewright::evaluator {

// An opcode, with what else a lane function needs to know of its instruction.
struct LaneOperation {
  Opcode opcode = Opcode::kAdd;
  ElementType type = ElementType::kF32;  // Of the first operand.
  Comparison comparison = {};
  ReducedPrecision precision = {};
};

// A function of one operand ignores `b`. `out` may be `a`. A predicate gives 0 or 1.
template <typename Lane>
using LaneFunction = void (*)(const LaneOperation& operation, const Lane* a, const Lane* b,
                              Lane* out, int64_t count);

// The last argument only picks the lane type. Null if the operation has no meaning there.
LaneFunction<double> FindLaneFunction(const LaneOperation& operation, double);
LaneFunction<Complex> FindLaneFunction(const LaneOperation& operation, Complex);
LaneFunction<int64_t> FindLaneFunction(const LaneOperation& operation, int64_t);
LaneFunction<uint64_t> FindLaneFunction(const LaneOperation& operation, uint64_t);

// Orders -NaN < -inf < -0 < +0 < inf < NaN.
inline int64_t TotalOrderKey(double x) {
  const auto bits = std::bit_cast<int64_t>(x);
  return bits < 0 ? bits ^ std::numeric_limits<int64_t>::max() : bits;
}

// The loop round a lambda f(a), f(a, b) or f(a, b, operation) that captures nothing.
template <typename Lane, typename F>
LaneFunction<Lane> ForEachLane(F /*f*/) {
  return []([[maybe_unused]] const LaneOperation& operation, const Lane* a,
            [[maybe_unused]] const Lane* b, Lane* out, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      if constexpr (std::is_invocable_v<F, Lane>) {
        out[i] = F()(a[i]);
      } else if constexpr (std::is_invocable_v<F, Lane, Lane>) {
        out[i] = F()(a[i], b[i]);
      } else {
        out[i] = F()(a[i], b[i], operation);
      }
    }
  };
}

// Compares key(a) with key(b).
template <typename Lane, typename Key>
LaneFunction<Lane> CompareLanes(Comparison::Direction direction, Key /*key*/) {
  switch (direction) {
    case Comparison::Direction::kEq:
      return ForEachLane<Lane>([](Lane a, Lane b) { return Key()(a) == Key()(b); });
    case Comparison::Direction::kNe:
      return ForEachLane<Lane>([](Lane a, Lane b) { return Key()(a) != Key()(b); });
    case Comparison::Direction::kLt:
      return ForEachLane<Lane>([](Lane a, Lane b) { return Key()(a) < Key()(b); });
    case Comparison::Direction::kLe:
      return ForEachLane<Lane>([](Lane a, Lane b) { return Key()(a) <= Key()(b); });
    case Comparison::Direction::kGt:
      return ForEachLane<Lane>([](Lane a, Lane b) { return Key()(a) > Key()(b); });
    case Comparison::Direction::kGe:
      break;
  }
  return ForEachLane<Lane>([](Lane a, Lane b) { return Key()(a) >= Key()(b); });
}

}  // namespace tilewright::evaluator

#endif  // TILEWRIGHT_HLO_EVALUATOR_LANE_FUNCTIONS_H_
