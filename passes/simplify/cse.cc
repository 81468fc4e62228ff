#include <algorithm>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "hlo/annotations.h"
#include "hlo/text/printer.h"
#include "passes/rules/queries.h"
#include "passes/simplify/passes.h"
#include "xla/status.h"

namespace tilewright {
namespace {

// Those of a commutative operation come in one order, however they were written.
Operands CanonicalOperands(const Instruction& instruction) {
  Operands operands = instruction.operands();
  if (Has(instruction.opcode(), kCommutative)) std::ranges::sort(operands, {}, &Instruction::id);
  return operands;
}

struct ValueHash {
  size_t operator()(const Instruction* value) const {
    return absl::HashOf(value->attributes_hash(), value->type(), value->shape().dims(),
                        CanonicalOperands(*value), value->callees());
  }
};

struct SameValue {
  bool operator()(const Instruction* a, const Instruction* b) const {
    return a->opcode() == b->opcode() && CanonicalOperands(*a) == CanonicalOperands(*b) &&
           a->shape() == b->shape() && a->callees() == b->callees() &&
           a->attributes() == b->attributes() &&
           Interchangeable(a->annotations(), b->annotations());
  }
};

// Barriers, tokens and communication matter for where they stand, not only for their values.
bool MayMerge(const Instruction& instruction, const Rewriter& rewriter) {
  const Opcode opcode = instruction.opcode();
  if (opcode == Opcode::kParameter) return false;
  if (opcode == Opcode::kConstant && rules::ConstantOf(instruction) == nullptr) return false;
  if (opcode >= Opcode::kOptBarrier && opcode != Opcode::kReplicaId &&
      opcode != Opcode::kPartitionId) {
    return false;
  }
  return !HasControlDependencies(instruction) && !instruction.HasSideEffect() &&
         !rewriter.IsKeptTranspose(instruction);
}

// JAX writes a reducer anew for each reduction, which would keep equal reductions apart.
class ReducerPool {
 public:
  Computation& Representative(Computation& reducer) {
    const auto [known, is_new] = representatives_.try_emplace(&reducer, &reducer);
    if (is_new && rules::IsStraightLine(reducer) &&
        std::ranges::none_of(reducer.PostOrder(), [](auto* step) { return IsPinned(*step); })) {
      known->second =
          by_text_.try_emplace(Print(reducer, {.canonical = true}), &reducer).first->second;
    }
    return *known->second;
  }

 private:
  absl::flat_hash_map<const Computation*, Computation*> representatives_;
  absl::flat_hash_map<std::string, Computation*> by_text_;
};

class Cse final : public Pass {
 public:
  absl::string_view name() const override { return "cse"; }

  absl::Status Run(Module& module, Rewriter& rewriter) const override {
    ReducerPool reducers;
    for (const Computation* computation : UnfusedComputations(module)) {
      absl::flat_hash_set<Instruction*, ValueHash, SameValue> values;
      values.reserve(computation->instruction_count());
      // Operands come first, so they are already merged when their user is looked up.
      for (Instruction* instruction : computation->PostOrder()) {
        if (!MayMerge(*instruction, rewriter)) continue;
        ShareReducers(*instruction, reducers, rewriter);
        const auto [earlier, is_new] = values.insert(instruction);
        if (is_new || !rewriter.Permit(name(), *instruction)) continue;
        RETURN_IF_ERROR(rewriter.Replace(*instruction, **earlier));
      }
    }
    return absl::OkStatus();
  }

 private:
  void ShareReducers(Instruction& user, ReducerPool& reducers, Rewriter& rewriter) const {
    if (user.callees().empty() || !rules::IsSelfContained(user)) return;
    for (int64_t i = 0; i < std::ssize(user.callees()); ++i) {
      Computation& shared = reducers.Representative(user.callee(i));
      if (&shared == &user.callee(i) || !rewriter.Permit(name(), user)) continue;
      user.set_callee(i, shared);
      rewriter.NoteChange();
    }
  }
};

}  // namespace

std::unique_ptr<Pass> MakeCse() { return std::make_unique<Cse>(); }

}  // namespace tilewright
