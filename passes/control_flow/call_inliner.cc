#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "hlo/annotations.h"
#include "hlo/inlined_metadata.h"
#include "passes/control_flow/graph_copier.h"
#include "passes/control_flow/passes.h"
#include "xla/status.h"

namespace tilewright {
namespace {

// Calls that nest can double a module at each level. The largest models add some ten thousand.
constexpr int64_t kMaxAddedInstructions = 4'000'000;

void AddOriginOfCall(const Metadata& call, const std::vector<Instruction*>& inlined) {
  if (call.op_name.empty()) return;
  for (Instruction* instruction : inlined) {
    Annotations annotations = instruction->annotations();
    annotations.metadata = InlinedMetadata(call, annotations.metadata,
                                           instruction->parent().parent().annotations().sources);
    instruction->set_annotations(std::move(annotations));
  }
}

class CallInliner final : public Pass {
 public:
  explicit CallInliner(bool inline_all) : inline_all_(inline_all) {}

  absl::string_view name() const override { return "call-inliner"; }

  // Callers go first: inlining from the leaves up would copy a deep chain of calls once per level.
  absl::Status Run(Module& module, Rewriter& rewriter) const override {
    const Sizes sizes = InlinedSizes(module);
    int64_t room = module.instruction_count() + kMaxAddedInstructions;
    std::vector<Computation*> pending = {&module.entry()};
    absl::flat_hash_set<const Computation*> reached;
    const int64_t rewrites_before = rewriter.rewrites();
    while (!pending.empty()) {
      Computation& computation = *pending.back();
      pending.pop_back();
      room -= sizes.at(&computation);
      if (room < 0) return TooLarge(computation);
      RETURN_IF_ERROR(InlineCalls(computation, rewriter));
      for (const Instruction* instruction : computation.PostOrder()) {
        // An asynchronous operation wraps exactly one instruction.
        if (instruction->opcode() == Opcode::kAsyncStart) continue;
        for (Computation* callee : instruction->callees()) {
          if (reached.insert(callee).second) pending.push_back(callee);
        }
      }
    }
    if (rewriter.rewrites() != rewrites_before) module.RemoveUnusedComputations();
    return absl::OkStatus();
  }

 private:
  using Sizes = absl::flat_hash_map<const Computation*, int64_t>;

  bool Inlines(const Instruction& instruction) const {
    if (instruction.opcode() != Opcode::kCall) return false;
    const std::pair<std::string, std::string> mark = {"inlineable", "false"};
    return inline_all_ ||
           std::ranges::count(instruction.annotations().frontend_attributes, mark) == 0;
  }

  Sizes InlinedSizes(const Module& module) const {
    constexpr int64_t kCeiling = int64_t{1} << 60;
    Sizes sizes;
    for (const Computation* computation : module.PostOrder()) {
      int64_t size = computation->instruction_count();
      for (const Instruction* call : computation->PostOrder()) {
        if (Inlines(*call)) size = std::min(size + sizes.at(&call->callee()), kCeiling);
      }
      sizes[computation] = size;
    }
    return sizes;
  }

  absl::Status InlineCalls(const Computation& computation, Rewriter& rewriter) const {
    std::vector<Instruction*> queue = computation.PostOrder();
    for (size_t i = 0; i < queue.size(); ++i) {
      Instruction& call = *queue[i];
      if (!computation.Contains(call) || !Inlines(call)) continue;
      if (!inline_all_ && !rewriter.Permit(name(), call)) continue;
      const Metadata origin = call.annotations().metadata;
      ASSIGN_OR_RETURN(const std::vector<Instruction*> made,
                       InlineAt(call, call.callee(), call.operands(), rewriter));
      AddOriginOfCall(origin, made);
      queue.insert(queue.end(), made.begin(), made.end());
    }
    return absl::OkStatus();
  }

  static absl::Status TooLarge(const Computation& computation) {
    return computation.root().Error(
        absl::StatusCode::kResourceExhausted,
        absl::StrCat("inlining the calls of %", computation.name(), " would add more than ",
                     kMaxAddedInstructions, " instructions"),
        "write the repetition as a loop, such as lax.scan");
  }

  bool inline_all_;  // A device has no calls.
};

}  // namespace

std::unique_ptr<Pass> MakeCallInliner(const Target* target) {
  return std::make_unique<CallInliner>(/*inline_all=*/target != nullptr);
}

}  // namespace tilewright
