#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "hlo/builder.h"
#include "hlo/spmd/devices.h"
#include "passes/rules/queries.h"
#include "passes/spmd/passes.h"
#include "xla/status.h"

namespace tilewright {
namespace {

// Past this, a collective's start is a small part of its time, and waiting only holds memory.
constexpr int64_t kMostBytes = 1 << 20;

bool MayMerge(const Instruction& instruction) {
  constexpr Opcode kMerged[] = {Opcode::kAllReduce, Opcode::kAllGather, Opcode::kReduceScatter};
  return std::ranges::count(kMerged, instruction.opcode()) > 0 && instruction.shape().is_array() &&
         instruction.shape().is_static() && !HasControlDependencies(instruction) &&
         (instruction.callees().empty() || rules::CombinerOf(instruction.callee()));
}

// A channel's number does not matter, but whether there is one does.
CollectiveConfig MeaningOf(const Instruction& collective) {
  CollectiveConfig config = collective.get<CollectiveConfig>();
  if (config.channel_id) config.channel_id = 1;
  return config;
}

bool AreAlike(const Instruction& a, const Instruction& b) {
  return a.opcode() == b.opcode() && a.type() == b.type() && MeaningOf(a) == MeaningOf(b) &&
         (a.callees().empty() || (a.callee().root().type() == b.callee().root().type() &&
                                  rules::CombinerOf(a.callee()) == rules::CombinerOf(b.callee())));
}

struct Batch {
  Operands members;
  int64_t bytes = 0;
};

class CollectiveCombiner final : public ComputationPass {
 public:
  absl::string_view name() const override { return "collective-combiner"; }

  absl::Status Run(Computation& computation, Rewriter& rewriter) const override {
    if (DevicesOf(computation.parent()).count() == 1) return absl::OkStatus();
    for (const auto& [depth, batches] : BatchesIn(computation)) {
      for (const Batch& batch : batches) {
        if (batch.members.size() > 1 && rewriter.Permit(name(), *batch.members[0]))
          RETURN_IF_ERROR(Merge(batch.members, rewriter));
      }
    }
    return absl::OkStatus();
  }

 private:
  // Those with equally long chains of collectives before them cannot depend on each other.
  static std::map<int64_t, std::vector<Batch>> BatchesIn(const Computation& computation) {
    std::map<int64_t, std::vector<Batch>> by_depth;
    std::vector<int64_t> depths(computation.id_bound());
    for (Instruction* instruction : computation.PostOrder()) {
      int64_t& depth = depths[instruction->id()];
      for (const Instruction* before : instruction->operands())
        depth = std::max(depth, depths[before->id()]);
      for (const Instruction* before : instruction->control_predecessors())
        depth = std::max(depth, depths[before->id()]);
      if (!MayMerge(*instruction)) continue;
      const int64_t bytes =
          std::max(instruction->shape().byte_size(), instruction->operand(0).shape().byte_size());
      std::vector<Batch>& batches = by_depth[++depth];
      if (bytes > kMostBytes) continue;
      auto batch = std::ranges::find_if(batches, [&](const Batch& open) {
        return open.bytes + bytes <= kMostBytes && AreAlike(*open.members[0], *instruction);
      });
      if (batch == batches.end()) batch = batches.emplace(batch);
      batch->members.push_back(instruction);
      batch->bytes += bytes;
    }
    return by_depth;
  }

  static absl::Status Merge(const Operands& members, Rewriter& rewriter) {
    InstructionSpec spec = members[0]->spec();
    spec.operands.clear();
    spec.shape = Shape();
    for (const Instruction* member : members) {
      spec.operands.push_back(&member->operand(0));
      spec.shape.elements().push_back(member->shape());
    }
    Builder builder(*members[0]);
    Instruction& merged = builder.Add(std::move(spec));
    RETURN_IF_ERROR(builder.status());
    for (int64_t i = 0; i < std::ssize(members); ++i) {
      RETURN_IF_ERROR(rewriter.Replace(*members[i], builder.GetTupleElement(merged, i)));
      if (merged.parent().Contains(*members[i])) merged.parent().Remove(*members[i]);
    }
    return absl::OkStatus();
  }
};

}  // namespace

std::unique_ptr<Pass> MakeCollectiveCombiner() { return std::make_unique<CollectiveCombiner>(); }

}  // namespace tilewright
