#include "passes/legalize/legalize.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "hlo/spmd/devices.h"
#include "passes/control_flow/graph_copier.h"
#include "passes/fusion/fusion.h"
#include "passes/layout/bitcasts.h"
#include "passes/legalize/expansions.h"
#include "re2/re2.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using enum Opcode;

struct Expansion {
  Opcode opcode;
  Instruction* (*expand)(Builder&, Instruction&);
  Numerics numerics = Numerics::kExact;  // One that rounds otherwise is never a necessary one.
};

constexpr Expansion kExpansions[] = {
    {kBatchNormGrad, legalize::ExpandBatchNorm},
    {kBatchNormInference, legalize::ExpandBatchNorm},
    {kBatchNormTraining, legalize::ExpandBatchNorm},
    {kBitcast, ExpandBitcast},
    {kBitcastConvert, legalize::ExpandBitcastConvert},
    {kBroadcast, legalize::CountByIota},
    {kConcatenate, legalize::SplitConcatenate},
    {kConvolution, legalize::WidenTinyFactors},
    {kConvolution, legalize::MultiplyPartByPart, Numerics::kRounding},
    {kConvolution, legalize::SplitIntoPhases},
    {kConvolution, legalize::UnfoldThinConvolution},
    {kCustomCall, legalize::ExpandCustomCall},
    {kDivide, legalize::ExpandLongDivision},
    {kDot, legalize::WidenTinyFactors},
    {kDot, legalize::MultiplyPartByPart, Numerics::kRounding},
    {kDot, legalize::ScaleAfterProduct, Numerics::kRounding},
    {kDot, legalize::SkipMaskedValues, Numerics::kRounding},
    {kDynamicSlice, legalize::NarrowIndices},
    {kDynamicUpdateSlice, legalize::NarrowIndices},
    {kGather, legalize::ExpandEmptyGather},
    {kGather, legalize::NarrowIndices},
    {kMap, legalize::ExpandMap},
    {kPartitionId, legalize::ExpandDeviceId},
    {kPower, legalize::ExpandIntegerPower},
    {kReduce, legalize::ExpandArgmax},
    {kReduce, legalize::ReduceByHalves},
    {kReduce, legalize::ShortenOrderedReduce},
    {kReduceWindow, legalize::ExpandCumulativeWindow},
    {kReduceWindow, legalize::UnrollWindow},
    {kRemainder, legalize::ExpandLongDivision},
    {kReplicaId, legalize::ExpandDeviceId},
    {kRngBitGenerator, legalize::ExpandRandomBits},
    {kScatter, legalize::GiveScatterAnIndex},
    {kScatter, legalize::NarrowIndices},
    {kScatter, legalize::ScatterAsSelect},
    {kScatter, legalize::SeparateCollisions, Numerics::kRounding},
    {kSelect, legalize::FillByPadding},
    {kSelect, legalize::SkipMaskedKeys},
    {kSelectAndScatter, legalize::ExpandSelectAndScatter},
    {kShuffle, legalize::ExpandShuffle},
    {kSort, legalize::ExpandSort},
    {kTopk, legalize::ExpandTopK},
};

bool IsExpandable(const Instruction& instruction, const Target& target) {
  auto suits = [&](const Instruction* value) {
    // A bitcast has to go in any type: layout assignment would change its meaning.
    return std::ranges::all_of(value->shape().Leaves(), [&](const Shape* leaf) {
      return leaf->is_static() && (target.Holds(leaf->type()) || instruction.opcode() == kBitcast);
    });
  };
  return suits(&instruction) && std::ranges::all_of(instruction.operands(), suits);
}

// By the first row that applies, or null.
Instruction* Expanded(Builder& builder, Instruction& instruction, const Target& target,
                      const Options& options) {
  for (const Expansion& row : kExpansions) {
    if (row.opcode != instruction.opcode() || !IsExpandable(instruction, target)) continue;
    if (row.numerics != Numerics::kExact && options.exact_rewrites_only) continue;
    if (Instruction* expanded = row.expand(builder, instruction)) return expanded;
  }
  return nullptr;
}

absl::Status Refusal(const Instruction& instruction, absl::string_view objection) {
  return instruction.Error(absl::StatusCode::kUnimplemented,
                           absl::StrCat("cannot run on the device: ", objection),
                           "write it with other operations or types, or let it run on the host "
                           "with --xla_tensix_host_fallback=true");
}

class Legalize final : public Pass {
 public:
  explicit Legalize(const Target& target) : target_(target) {}

  absl::string_view name() const override { return "legalize"; }

  absl::Status Run(Module& module, Rewriter& rewriter) const override {
    // An expansion may make instructions, and loops, that need expanding in turn.
    for (int64_t before = -1; before != rewriter.rewrites();) {
      before = rewriter.rewrites();
      for (Computation* computation : ExecutedComputations(module))
        RETURN_IF_ERROR(Expand(*computation, rewriter));
    }
    for (Computation* computation : ExecutedComputations(module)) {
      if (!rewriter.options().tensix_host_fallback) RETURN_IF_ERROR(RefuseHostWork(*computation));
    }
    RETURN_IF_ERROR(Split(module, rewriter));
    module.RemoveUnusedComputations();
    return absl::OkStatus();
  }

 private:
  absl::Status Split(Module& module, Rewriter& rewriter) const {
    std::optional<RE2> forced;
    if (const std::string& pattern = rewriter.options().tensix_split_fusions; !pattern.empty())
      forced.emplace(pattern);
    bool has_fusions = false;
    bool has_match = false;
    for (Computation* computation : ExecutedComputations(module)) {
      std::vector<Instruction*> to_split;
      for (Instruction* fusion : computation->PostOrder()) {
        if (fusion->opcode() != kFusion || rewriter.interruption().Happened()) continue;
        const bool matches = forced && RE2::PartialMatch(fusion->name(), *forced);
        has_fusions = true;
        has_match |= matches;
        if (matches || !target_.EstimateCycles(fusion->callee()).ok()) to_split.push_back(fusion);
      }
      if (!to_split.empty()) RETURN_IF_ERROR(SplitFusions(to_split, target_, rewriter));
    }
    if (forced && has_fusions && !has_match) {
      module.Warn(absl::StrCat("--xla_tensix_split_fusions: the pattern ", forced->pattern(),
                               " matches no fusion; hlo-opt prints their names"));
    }
    return absl::OkStatus();
  }

  absl::Status Expand(Computation& computation, Rewriter& rewriter) const {
    for (Instruction* instruction : computation.PostOrder()) {
      if (!computation.Contains(*instruction)) continue;
      if (instruction->opcode() == kCall) {
        RETURN_IF_ERROR(
            InlineAt(*instruction, instruction->callee(), instruction->operands(), rewriter)
                .status());
        continue;
      }
      Builder builder(*instruction);
      Instruction* expanded = Expanded(builder, *instruction, target_, rewriter.options());
      RETURN_IF_ERROR(builder.status());
      if (expanded == nullptr) continue;
      RETURN_IF_ERROR(rewriter.Replace(*instruction, *expanded));
      if (computation.Contains(*instruction)) computation.Remove(*instruction);
    }
    return absl::OkStatus();
  }

  absl::Status RefuseHostWork(const Computation& computation) const {
    for (const Instruction* instruction : computation.PostOrder()) {
      if (instruction->opcode() == kFusion || IsStructural(*instruction) ||
          InvolvesPeers(*instruction))
        continue;
      const std::string objection = target_.Objection(*instruction);
      if (!objection.empty()) return Refusal(*instruction, objection);
    }
    return absl::OkStatus();
  }

  const Target& target_;
};

class Defuser final : public Pass {
 public:
  absl::string_view name() const override { return "defuser"; }

  absl::Status Run(Module& module, Rewriter& rewriter) const override {
    for (Computation* computation : module.PostOrder()) {
      for (Instruction* fusion : computation->PostOrder()) {
        if (fusion->opcode() != kFusion || !computation->Contains(*fusion)) continue;
        RETURN_IF_ERROR(InlineAt(*fusion, fusion->callee(), fusion->operands(), rewriter).status());
      }
    }
    module.RemoveUnusedComputations();
    return absl::OkStatus();
  }
};

}  // namespace

std::unique_ptr<Pass> MakeLegalize(const Target* target) {
  return std::make_unique<Legalize>(*target);
}

std::unique_ptr<Pass> MakeDefuser() { return std::make_unique<Defuser>(); }

absl::Status VerifyLegal(const Module& module, const Target& target, bool host_fallback) {
  for (const Computation* computation : ExecutedComputations(module)) {
    for (const Instruction* instruction : computation->PostOrder()) {
      if (IsStructural(*instruction) || InvolvesPeers(*instruction)) continue;
      if (instruction->opcode() != kFusion) {
        if (!host_fallback) return Refusal(*instruction, target.Objection(*instruction));
      } else if (const absl::Status status = target.EstimateCycles(instruction->callee()).status();
                 !status.ok()) {
        return instruction->Error(absl::StatusCode::kInternal,
                                  absl::StrCat("is no one kernel, since ", status.message()),
                                  "split it with --xla_tensix_split_fusions");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace tilewright
