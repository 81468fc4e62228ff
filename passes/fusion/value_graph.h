#ifndef TILEWRIGHT_PASSES_FUSION_VALUE_GRAPH_H_
#define TILEWRIGHT_PASSES_FUSION_VALUE_GRAPH_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "passes/rewriter.h"
#include "passes/target.h"

namespace tilewright::fusion {

// The instructions of one future fusion, in the order of the computation.
using Members = std::vector<Instruction*>;

// A computation, seen as the values that kernels compute and the ways in which they read them.
//
// Some instructions are views: index maps, widening converts, sums of slices, scalar constants, and
// cheap formulas of iotas or of an array that is kept anyway. A view costs little but addressing,
// so every kernel that reads through it gets its own copy. It is computed into memory only where
// something needs it there.
class ValueGraph {
 public:
  ValueGraph(Computation& computation, const Target& target, const Rewriter& rewriter);

  Computation& computation() const { return order_.front()->parent(); }
  const std::vector<Instruction*>& order() const { return order_; }
  int32_t PositionOf(const Instruction& instruction) const { return positions_[instruction.id()]; }

  bool IsRunnable(const Instruction& instruction) const {
    return kinds_[instruction.id()] != Kind::kOther;
  }
  bool IsView(const Instruction& instruction) const {
    return kinds_[instruction.id()] >= Kind::kView;
  }
  // It keeps a kernel to itself.
  bool IsSolitary(const Instruction& instruction) const {
    return kinds_[instruction.id()] == Kind::kSolitary;
  }

  // Whether the operand must come from memory, and cannot be computed in the user's kernel.
  bool NeedsInMemory(const Instruction& user, int64_t operand) const;
  void RequireInMemory(const Instruction& user, int64_t operand, bool required = true);
  // Whether some kernel has to compute it: it is no view, or a view that is needed in memory.
  bool IsComputed(const Instruction& instruction) const;

  // What reads `value`, directly or through views. `one_to_one` is absent for a reader that needs
  // it in memory, and otherwise says whether every view on the way keeps each element exactly once.
  void ForEachReader(
      const Instruction& value,
      absl::FunctionRef<void(Instruction& reader, std::optional<bool> one_to_one)> visit) const;

  // What a kernel of these members holds and returns.
  struct Outline {
    Members body;  // With the views, operands first.
    Members inputs;
    Members outputs;
    // A member needs in memory what another computes.
    bool is_contradictory = false;
  };
  Outline OutlineOf(const Members& members) const;

  // The estimated cycles of that kernel, or why there is none. Equal kernels are estimated once.
  const absl::StatusOr<double>& Cycles(const Members& members);

  // The same for several, on all of the host's threads.
  std::vector<const absl::StatusOr<double>*> CyclesOfEach(absl::Span<const Members> kernels);

  // Copies a kernel's instructions into a new computation of `module`.
  Computation& BuildBody(const Outline& outline, Module& module, absl::string_view name) const;

 private:
  enum class Kind : uint8_t {
    kOther,  // No new kernel can hold it.
    kComputed,
    kSolitary,
    kView,
    kDatalessView,  // It reads no memory at all.
  };

  Kind Classify(const Instruction& instruction, const Options& options);
  bool IsGuard(const Instruction& test) const;
  bool IsCopiedInto(const Instruction& user, int64_t operand) const;
  size_t Fingerprint(const Outline& outline) const;

  const Target& target_;
  Interruption& interruption_;
  std::vector<Instruction*> order_;
  std::vector<int32_t> positions_;
  std::vector<Kind> kinds_;
  std::vector<int32_t> view_sizes_;
  std::vector<bool> is_recomputed_;
  std::vector<bool> of_products_;  // As FollowsProduct() says of a parameter.
  absl::flat_hash_set<std::pair<int32_t, int64_t>> in_memory_;
  absl::node_hash_map<size_t, absl::StatusOr<double>> cycles_;
};

}  // namespace tilewright::fusion

#endif  // TILEWRIGHT_PASSES_FUSION_VALUE_GRAPH_H_
