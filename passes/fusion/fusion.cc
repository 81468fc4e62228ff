#include "passes/fusion/fusion.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "hlo/builder.h"
#include "hlo/products.h"
#include "passes/control_flow/graph_copier.h"
#include "passes/fusion/merging.h"
#include "passes/fusion/value_graph.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using fusion::Members;
using fusion::ValueGraph;

constexpr size_t kLongestChain = 40;

bool IsElementwise(const Instruction& instruction) {
  return Has(instruction.opcode(), kElementwise) || instruction.opcode() == Opcode::kBitcastConvert;
}

// A product reads its factors many times, so a view that is awkward to address may be better made
// once.
void ComputeAwkwardFactors(ValueGraph& graph) {
  for (Instruction* product : graph.order()) {
    if (!IsProduct(*product) || !graph.IsRunnable(*product)) continue;
    for (const int64_t side : {0, 1}) {
      Instruction& factor = product->operand(side);
      if (!graph.IsView(factor) || factor.operand_count() == 0) continue;
      const absl::StatusOr<double> through_view = graph.Cycles({product});
      graph.RequireInMemory(*product, side);
      const absl::StatusOr<double> rest = graph.Cycles({product});
      const absl::StatusOr<double> making = graph.Cycles({&factor});
      if (!rest.ok() || !making.ok() || (through_view.ok() && *through_view <= *rest + *making))
        graph.RequireInMemory(*product, side, false);
    }
  }
}

// The group that an elementwise instruction joins without asking: that of all its readers, if they
// take each element once, in step with their own.
int ChainOf(const ValueGraph& graph, const Instruction& value, const std::vector<int>& group_of) {
  if (!IsElementwise(value) || graph.IsView(value) || &value == &value.parent().root()) return -1;
  int group = -1;
  bool joins = true;
  graph.ForEachReader(value, [&](const Instruction& reader, std::optional<bool> one_to_one) {
    const bool is_in_step = (IsElementwise(reader) &&
                             reader.shape().element_count() == value.shape().element_count()) ||
                            graph.IsView(reader) || reader.opcode() == Opcode::kReduce;
    joins &=
        one_to_one.value_or(false) && is_in_step && (group < 0 || group == group_of[reader.id()]);
    group = group_of[reader.id()];
  });
  return joins ? group : -1;
}

// Whether `value` is the sum so far of a long one, to which the chain adds a product. If that sum
// joined too, all its terms would have to wait in memory for one kernel.
bool IsRunningSum(const Instruction& value, const Members& chain) {
  const auto is_sum = [](const Instruction* x) { return x->opcode() == Opcode::kAdd; };
  return is_sum(&value) && std::ranges::all_of(value.users(), is_sum) &&
         std::ranges::any_of(value.operands(), is_sum) &&
         std::ranges::any_of(chain, [](const Instruction* x) { return IsProduct(*x); });
}

// The chain that a product joins without asking: its only reader, if that has the product's shape
// and is no part of a norm or a softmax.
int EpilogueOf(const ValueGraph& graph, const Instruction& product,
               const std::vector<Members>& groups, const std::vector<int>& group_of) {
  if (&product == &product.parent().root()) return -1;
  int group = -1;
  bool joins = true;
  graph.ForEachReader(product, [&](const Instruction& reader, std::optional<bool> one_to_one) {
    joins &= one_to_one.value_or(false) && (group < 0 || group == group_of[reader.id()]);
    group = group_of[reader.id()];
  });
  if (!joins || group < 0) return -1;
  joins = std::ranges::all_of(groups[group], [&](const Instruction* member) {
    return IsElementwise(*member) && member->shape().dims() == product.shape().dims() &&
           member->shape().layout() == product.shape().layout();
  });
  graph.ForEachReader(*groups[group][0], [&](const Instruction& reader, std::optional<bool>) {
    const int next = group_of[reader.id()];
    joins &= next < 0 || groups[next][0]->opcode() != Opcode::kReduce;
  });
  return joins ? group : -1;
}

// Makes sure that the instruction is a kernel by itself, if need be by computing its views first.
absl::Status MakeRunnable(ValueGraph& graph, Instruction& instruction, const Options& options) {
  if (graph.Cycles({&instruction}).ok()) return absl::OkStatus();
  for (int64_t i = 0; i < instruction.operand_count(); ++i) {
    if (instruction.operand(i).opcode() != Opcode::kConstant) graph.RequireInMemory(instruction, i);
  }
  absl::Status status = graph.Cycles({&instruction}).status();
  if (status.ok()) return status;
  const absl::string_view remedy =
      !absl::IsResourceExhausted(status) ? "write it with other operations"
      : options.tensix_l1_bytes
          ? "raise --xla_tensix_l1_bytes, or write it as several smaller operations"
          : "write it as several smaller operations";
  return instruction.Error(status.code(),
                           absl::StrCat("cannot run on the device: ", status.message()), remedy);
}

// A group for each computed value. With `chains`, elementwise producers join their readers' groups,
// and so do the products that only feed those.
std::vector<Members> ProposeGroups(const ValueGraph& graph, bool chains, Rewriter& rewriter) {
  std::vector<Members> groups;
  std::vector<int> group_of(graph.computation().id_bound(), -1);
  for (Instruction* instruction : std::views::reverse(graph.order())) {
    if (!graph.IsComputed(*instruction)) continue;
    int group = -1;
    if (chains) {
      group = IsProduct(*instruction) ? EpilogueOf(graph, *instruction, groups, group_of)
                                      : ChainOf(graph, *instruction, group_of);
    }
    if (group < 0 || groups[group].size() == kLongestChain ||
        IsRunningSum(*instruction, groups[group]) || !rewriter.Permit("fusion", *instruction)) {
      group = static_cast<int>(groups.size());
      groups.emplace_back();
    }
    group_of[instruction->id()] = group;
    groups[group].push_back(instruction);
  }
  for (Members& members : groups) std::ranges::reverse(members);
  return groups;
}

// Groups that are each one kernel, in an order that can be run.
absl::StatusOr<std::vector<Members>> FirstGroups(ValueGraph& graph, bool chains,
                                                 Rewriter& rewriter) {
  std::vector<Members> groups = ProposeGroups(graph, chains, rewriter);
  std::vector<bool> is_settled(graph.computation().id_bound());
  std::vector<Members> runnable;
  const std::vector<const absl::StatusOr<double>*> cycles = graph.CyclesOfEach(groups);
  for (size_t i = 0; Members & members : groups) {
    if (!cycles[i++]->ok()) continue;
    for (const Instruction* member : members) is_settled[member->id()] = true;
    runnable.push_back(std::move(members));
  }
  const size_t settled_count = runnable.size();
  // What is left starts alone, and so do the views that it turns out to need in memory.
  for (Instruction* instruction : std::views::reverse(graph.order())) {
    if (is_settled[instruction->id()] || !graph.IsComputed(*instruction)) continue;
    RETURN_IF_ERROR(MakeRunnable(graph, *instruction, rewriter.options()));
    runnable.push_back({instruction});
  }
  if (groups.size() != settled_count && std::ranges::any_of(runnable, [&](const Members& members) {
        return !graph.Cycles(members).ok();
      })) {
    // A view that came to be needed in memory has given a chain a result that it cannot return.
    return FirstGroups(graph, /*chains=*/false, rewriter);
  }
  std::ranges::sort(runnable, {},
                    [&](const Members& members) { return graph.PositionOf(*members.back()); });
  return runnable;
}

// The instruction that a fusion is named after and located by.
const Instruction& Principal(const Members& members) {
  auto weight = [](const Instruction* member) {
    if (IsProduct(*member)) return 3;
    return member->opcode() == Opcode::kReduce ? 2 : IsElementwise(*member) ? 0 : 1;
  };
  return **std::ranges::max_element(std::views::reverse(members), {}, weight);
}

Instruction& AddFusion(Builder& builder, const Instruction& principal, const Members& inputs,
                       Computation& body) {
  using Kind = FusionConfig::Kind;
  const Kind kind = IsProduct(principal)                    ? Kind::kOutput
                    : principal.opcode() == Opcode::kReduce ? Kind::kInput
                                                            : Kind::kLoop;
  const std::string name =
      absl::StrCat(absl::StrReplaceAll(Name(principal.opcode()), {{"-", "_"}}), "_fusion");
  return builder.Add({Opcode::kFusion,
                      body.root().shape(),
                      {inputs.begin(), inputs.end()},
                      FusionConfig{kind, {}},
                      {&body},
                      name});
}

absl::Status CreateFusions(const ValueGraph& graph, const std::vector<Members>& groups,
                           Rewriter& rewriter) {
  Computation& computation = graph.computation();
  // The graph knows no new instruction, so every body is built before the first fusion is added.
  std::vector<std::pair<ValueGraph::Outline, Computation*>> kernels;
  for (const Members& members : groups) {
    ValueGraph::Outline outline = graph.OutlineOf(members);
    Computation* body = &graph.BuildBody(outline, computation.parent(), "fused_computation");
    kernels.emplace_back(std::move(outline), body);
  }
  std::vector<std::pair<Instruction*, Instruction*>> replacements;
  for (size_t i = 0; i < groups.size(); ++i) {
    const auto& [outline, body] = kernels[i];
    const Instruction& principal = Principal(groups[i]);
    Builder builder(principal);
    Instruction& fused = AddFusion(builder, principal, outline.inputs, *body);
    for (int64_t index = 0; Instruction * output : outline.outputs) {
      replacements.emplace_back(
          output, outline.outputs.size() == 1 ? &fused : &builder.GetTupleElement(fused, index++));
    }
    RETURN_IF_ERROR(builder.status());
    rewriter.NoteChange();
  }
  for (const auto& [old, replacement] : replacements) computation.ReplaceUses(*old, *replacement);
  for (Instruction* old : std::views::reverse(graph.order())) {
    if (graph.IsRunnable(*old) && old->users().empty() && old != &computation.root())
      computation.Remove(*old);
  }
  return absl::OkStatus();
}

class Fusion final : public Pass {
 public:
  explicit Fusion(const Target& target) : target_(target) {}

  absl::string_view name() const override { return "fusion"; }

  absl::Status Run(Module& module, Rewriter& rewriter) const override {
    for (Computation* computation : ExecutedComputations(module)) {
      ValueGraph graph(*computation, target_, rewriter);
      ComputeAwkwardFactors(graph);
      ASSIGN_OR_RETURN(std::vector<Members> groups, FirstGroups(graph, /*chains=*/true, rewriter));
      RETURN_IF_ERROR(CreateFusions(
          graph, fusion::MergeByBenefit(graph, std::move(groups), rewriter), rewriter));
    }
    return absl::OkStatus();
  }

 private:
  const Target& target_;
};

}  // namespace

std::unique_ptr<Pass> MakeFusion(const Target* target) { return std::make_unique<Fusion>(*target); }

absl::Status WrapInFusions(Computation& computation, const Target& target, Rewriter& rewriter) {
  ValueGraph graph(computation, target, rewriter);
  ASSIGN_OR_RETURN(const std::vector<Members> groups,
                   FirstGroups(graph, /*chains=*/false, rewriter));
  return CreateFusions(graph, groups, rewriter);
}

absl::Status SplitFusions(absl::Span<Instruction* const> fusions, const Target& target,
                          Rewriter& rewriter) {
  Computation& computation = fusions[0]->parent();
  for (Instruction* fused : fusions) {
    if (computation.Contains(*fused))
      RETURN_IF_ERROR(InlineAt(*fused, fused->callee(), fused->operands(), rewriter).status());
  }
  return WrapInFusions(computation, target, rewriter);
}

}  // namespace tilewright
