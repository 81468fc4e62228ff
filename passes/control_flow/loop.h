#ifndef TILEWRIGHT_PASSES_CONTROL_FLOW_LOOP_H_
#define TILEWRIGHT_PASSES_CONTROL_FLOW_LOOP_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "hlo/builder.h"
#include "passes/rewriter.h"

namespace tilewright {

// A while loop in the form that front ends write: its state is a tuple, which the body and the
// condition read element by element, and which the body builds anew at its root.
class Loop {
 public:
  // What becomes of an element of the state.
  enum class Fate : uint8_t {
    kCarried,
    kDropped,  // Nothing that matters reads it.
    kSunk,     // It is a constant, which the body and the condition get copies of.
  };

  static std::optional<Loop> Of(Instruction& instruction);

  Instruction& instruction() const { return *instruction_; }
  const Computation& body() const { return instruction_->callee(0); }
  const Computation& condition() const { return instruction_->callee(1); }
  int64_t size() const { return body().root().operand_count(); }

  // The element of the state that an instruction of the body or the condition reads, if it does.
  static std::optional<int64_t> ElementRead(const Instruction& instruction);
  // Whether the body hands element `i` on unchanged.
  bool IsInvariant(int64_t i) const { return ElementRead(body().root().operand(i)) == i; }
  // The first value of element `i`, beside the loop.
  Instruction& Initial(int64_t i, Builder& builder) const;

  // Replaces the loop by one with another state, and with new computations, since others may call
  // the old ones. `hoisted` are invariant instructions of the body to compute before the loop.
  absl::Status Rebuild(const std::vector<Fate>& fates, const Operands& hoisted,
                       Rewriter& rewriter) const;

 private:
  explicit Loop(Instruction& instruction) : instruction_(&instruction) {}

  Instruction* instruction_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_CONTROL_FLOW_LOOP_H_
