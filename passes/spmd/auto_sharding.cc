#include <algorithm>
#include <optional>
#include <utility>

#include "hlo/spmd/partitioned.h"
#include "passes/dynamic/dynamic_padder.h"
#include "passes/simplify/passes.h"
#include "passes/spmd/annotating.h"
#include "passes/spmd/cut_search.h"
#include "passes/spmd/passes.h"
#include "passes/target.h"
#include "xla/status.h"

namespace tilewright {
namespace spmd {
namespace {

// What holding a byte of an argument is taken to cost, in times that a device takes to read one.
// The first only settles ties. Each of the others is tried only if nothing has fitted.
constexpr double kPricesOfMemory[] = {1e-3, 8, 128, 2048};
// Padding and short-lived values are not counted.
constexpr double kUsableShareOfMemory = 0.97;
// The costs are too rough to prefer a later, more intricate choice for less.
constexpr double kLeastGain = 1.02;

// Effects would happen once on each device.
bool MayBeSharded(const Module& module) {
  const DeviceGrid grid = DevicesOf(module);
  const auto stands_in_the_way = [&](const Instruction* instruction) {
    return instruction->HasSideEffect() || IsDeviceId(instruction->opcode()) ||
           CollectiveOf(*instruction) != nullptr || IsManualBorder(*instruction) ||
           (grid.partitions > 1 && HasSharding(*instruction));
  };
  return grid.replicas == 1 && !IsPartitioned(module) && !NeedsDynamicPadder(module) &&
         std::ranges::none_of(module.PostOrder(), [&](const Computation* computation) {
           return std::ranges::any_of(computation->PostOrder(), stands_in_the_way);
         });
}

struct Choice {
  Dims mesh;  // Without axes for one device.
  ArgumentSplits splits;
};

// Only the arguments get shardings, so that a user who writes these gets the same program.
void Apply(const Choice& choice, Module& module) {
  RemoveShardings(module);
  module.mutable_annotations().num_partitions = Product(choice.mesh);
  if (choice.mesh.empty()) return;
  std::vector<Sharding> shardings;
  for (const Split& split : choice.splits) shardings.push_back(ShardingAlong(choice.mesh, split));
  absl::Span<const Sharding> rest = shardings;
  for (Instruction* parameter : module.entry().parameters()) {
    SetLeafShardings(*parameter, rest);
    rest.remove_prefix(parameter->shape().Leaves().size());
  }
  MarkChosenMesh(module, choice.mesh);
}

class Chooser {
 public:
  Chooser(const Module& module, const Cluster& cluster, Rewriter& rewriter)
      : module_(module), cluster_(cluster), costs_(cluster), rewriter_(rewriter) {}

  absl::StatusOr<Choice> Choose() {
    RETURN_IF_ERROR(Consider({}));
    // The graph copies the computations that run at several places.
    const std::unique_ptr<Module> copy = module_.Clone();
    ASSIGN_OR_RETURN(const ShardingGraph graph, ShardingGraph::Of(*copy));
    const WorkGraph work = WorkGraph::Of(graph);
    std::vector<Dims> meshes = {{cluster_.rows * cluster_.columns}};
    if (cluster_.rows > 1 && cluster_.columns > 1)
      meshes.push_back({cluster_.rows, cluster_.columns});
    for (const double price : kPricesOfMemory) {
      for (const Dims& mesh : meshes) {
        for (ArgumentSplits& splits :
             SearchCuts(work, mesh, price / cluster_.memory_bytes_per_second, costs_))
          RETURN_IF_ERROR(Consider({mesh, std::move(splits)}));
      }
      if (Fits(*best_total_)) break;
    }
    return std::move(best_);
  }

 private:
  bool Fits(const RoughCosts::Total& total) const {
    return total.memory_bytes <= kUsableShareOfMemory * cluster_.memory_bytes;
  }

  bool IsBetter(const RoughCosts::Total& total) const {
    if (!best_total_) return true;
    if (Fits(*best_total_)) return Fits(total) && total.seconds * kLeastGain < best_total_->seconds;
    return Fits(total) || total.memory_bytes * kLeastGain < best_total_->memory_bytes;
  }

  // A choice is judged by what the partitioner really makes of it.
  absl::Status Consider(Choice choice) {
    if (rewriter_.interruption().Happened()) return rewriter_.interruption().status();
    const std::unique_ptr<Module> trial = module_.Clone();
    Apply(choice, *trial);
    Rewriter unheeded(rewriter_.options());
    RETURN_IF_ERROR(MakeSpmdPartitioner()->Run(*trial, unheeded));
    RETURN_IF_ERROR(MakeCollectiveCombiner()->Run(*trial, unheeded));
    const RoughCosts::Total total = costs_.Of(*trial);
    if (!IsBetter(total)) return absl::OkStatus();
    best_ = std::move(choice);
    best_total_ = total;
    return absl::OkStatus();
  }

  const Module& module_;
  const Cluster& cluster_;
  RoughCosts costs_;
  Rewriter& rewriter_;
  Choice best_;
  std::optional<RoughCosts::Total> best_total_;
};

class AutoSharding final : public Pass {
 public:
  explicit AutoSharding(const Cluster* cluster) : cluster_(cluster) {}

  absl::string_view name() const override { return "auto-sharding"; }

  absl::Status Run(Module& module, Rewriter& rewriter) const override {
    if (cluster_ == nullptr || !rewriter.options().tensix_auto_sharding || !MayBeSharded(module))
      return absl::OkStatus();
    RETURN_IF_ERROR(MakeDce()->Run(module, rewriter));
    ASSIGN_OR_RETURN(const Choice choice, Chooser(module, *cluster_, rewriter).Choose());
    if (choice.mesh.empty()) module.Warn("no sharding was found that beats one chip");
    Apply(choice, module);
    rewriter.NoteChange();
    return absl::OkStatus();
  }

 private:
  const Cluster* cluster_;
};

}  // namespace
}  // namespace spmd

std::unique_ptr<Pass> MakeAutoSharding(const Target* target) {
  return std::make_unique<spmd::AutoSharding>(target->cluster());
}

}  // namespace tilewright
