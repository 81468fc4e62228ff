#include <algorithm>

#include "hlo/spmd/partitioned.h"
#include "passes/spmd/annotating.h"
#include "passes/spmd/passes.h"
#include "passes/spmd/propagation.h"
#include "xla/status.h"

namespace tilewright {
namespace spmd {
namespace {

void Annotate(const Region& region, const ShardingGraph& graph, Rewriter& rewriter) {
  for (const Region::Node& node : region.nodes) {
    for (const Region& inner : node.regions) Annotate(inner, graph, rewriter);
    Instruction& instruction = *node.instruction;
    const auto is_open = [&](int64_t id) { return !graph.values[id].open.empty(); };
    // A manual region's borders are read from the shardings on both sides of them.
    if (HasSharding(instruction) || OnlyNamesValues(instruction) ||
        std::ranges::none_of(node.results, is_open) ||
        std::ranges::any_of(instruction.users(),
                            [](const Instruction* user) { return IsManualBorder(*user); }))
      continue;
    SetLeafShardings(instruction, ShardingsOf(node.results, graph));
    rewriter.NoteChange();
  }
}

class ShardingPropagation final : public Pass {
 public:
  absl::string_view name() const override { return "sharding-propagation"; }

  absl::Status Run(Module& module, Rewriter& rewriter) const override {
    if (IsPartitioned(module)) return absl::OkStatus();
    RETURN_IF_ERROR(NormalizeShardings(module));
    if (DevicesOf(module).partitions == 1) return absl::OkStatus();
    ASSIGN_OR_RETURN(ShardingGraph graph, ShardingGraph::Of(module));
    Propagate(graph);
    Annotate(graph.entry, graph, rewriter);
    return absl::OkStatus();
  }
};

}  // namespace
}  // namespace spmd

std::unique_ptr<Pass> MakeShardingPropagation() {
  return std::make_unique<spmd::ShardingPropagation>();
}

}  // namespace tilewright
