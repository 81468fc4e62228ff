#ifndef TILEWRIGHT_HLO_EVALUATOR_ELEMENTWISE_H_
#define TILEWRIGHT_HLO_EVALUATOR_ELEMENTWISE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "hlo/evaluator/lane_functions.h"
#include "hlo/instruction.h"

namespace tilewright::evaluator {

// An elementwise instruction, ready to run on elements as literals store them.
class ElementwiseKernel {
 public:
  static constexpr int kMaxOperands = 3;
  using Inputs = std::array<const std::byte*, kMaxOperands>;

  // Nothing if the instruction is not elementwise, or has no meaning for its types.
  static std::optional<ElementwiseKernel> For(const Instruction& instruction);

  // `count` is at most kLanes.
  void Run(const Inputs& inputs, std::byte* output, int64_t count) const;

 private:
  template <typename Lane>
  void RunInLanes(const Inputs& inputs, std::byte* output, int64_t count) const;
  void Select(const Inputs& inputs, std::byte* output, int64_t count) const;

  LaneOperation operation_;
  int64_t operand_count_ = 0;
  std::array<ElementType, kMaxOperands> operand_types_ = {};
  ElementType result_type_ = {};
  ElementType lane_type_ = {};
};

}  // namespace tilewright::evaluator

#endif  // TILEWRIGHT_HLO_EVALUATOR_ELEMENTWISE_H_
