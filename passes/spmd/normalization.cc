#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "hlo/builder.h"
#include "hlo/mlir/shardy_calls.h"
#include "hlo/spmd/devices.h"
#include "hlo/spmd/partitioned.h"
#include "passes/spmd/passes.h"
#include "passes/spmd/result_inference.h"
#include "xla/status.h"

namespace tilewright {
namespace {

struct Survey {
  int64_t partitions = 1;  // That a sharding names.
  bool has_borders = false;
  bool tells_partitions_apart = false;
};

int64_t PartitionsIn(const Sharding& sharding) {
  int64_t most = sharding.kind == Sharding::Kind::kTiled ? Product(sharding.tiles) : 1;
  for (const Sharding& leaf : sharding.leaves) most = std::max(most, PartitionsIn(leaf));
  return most;
}

Survey SurveyOf(const Module& module) {
  Survey survey;
  for (const Computation* computation : module.PostOrder()) {
    for (int32_t id = 0; id < computation->id_bound(); ++id) {
      const Instruction* instruction = computation->WithId(id);
      if (instruction == nullptr) continue;
      if (HasSharding(*instruction))
        survey.partitions =
            std::max(survey.partitions, PartitionsIn(*instruction->annotations().sharding));
      const auto* collective = instruction->attributes_if<CollectiveConfig>();
      survey.has_borders |= IsManualBorder(*instruction);
      survey.tells_partitions_apart |= instruction->opcode() == Opcode::kPartitionId ||
                                       (collective != nullptr && collective->channel_id);
    }
  }
  return survey;
}

void AppendLeafShardings(const Instruction& marked, std::vector<Sharding>& shardings) {
  const Box<Sharding>& sharding = marked.annotations().sharding;
  for (size_t i = 0, count = marked.shape().Leaves().size(); i < count; ++i)
    shardings.push_back(sharding.has_value() ? LeafSharding(*sharding, i) : Sharding());
}

absl::StatusOr<BoundaryShardings> WrittenShardings(Module& module) {
  BoundaryShardings shardings;
  for (const Instruction* parameter : module.entry().parameters())
    AppendLeafShardings(*parameter, shardings.arguments);
  const Instruction& root = module.entry().root();
  if (HasSharding(root)) {
    AppendLeafShardings(root, shardings.results);
    return shardings;
  }
  ASSIGN_OR_RETURN(shardings.results, spmd::InferResultShardings(module, shardings.arguments));
  return shardings;
}

void SetSharding(Instruction& instruction, Box<Sharding> sharding) {
  Annotations annotations = instruction.annotations();
  annotations.sharding = std::move(sharding);
  instruction.set_annotations(std::move(annotations));
}

Box<Sharding> Packed(const Shape& shape, absl::Span<const Sharding> leaves) {
  if (!shape.is_tuple()) return Box(leaves[0]);
  Sharding tuple;
  tuple.kind = Sharding::Kind::kTuple;
  tuple.leaves.assign(leaves.begin(), leaves.begin() + std::ssize(shape.Leaves()));
  return tuple.leaves.empty() ? Box<Sharding>() : Box(std::move(tuple));
}

// Takes each leaf of `value` across a border, to the shape `to`, and drops its sharding from the
// list.
Instruction& Cross(Instruction& value, const Shape& to, bool enters,
                   absl::Span<const Sharding>& shardings) {
  if (to.is_tuple()) {
    Builder builder(value);
    Operands elements;
    for (const Shape& element : to.elements())
      elements.push_back(
          &Cross(builder.GetTupleElement(value, std::ssize(elements)), element, enters, shardings));
    return builder.Tuple(elements);
  }
  const Sharding& sharding = shardings[0];
  shardings.remove_prefix(1);
  if (!to.is_array()) return value;
  if (!enters) return AddShardingCall(kToWholeCall, value, to, sharding, value);
  Instruction& constrained =
      AddShardingCall(kConstraintCall, value, value.shape(), sharding, value);
  return AddShardingCall(kToShardCall, constrained, to, std::nullopt, value);
}

absl::Status WrapInManualRegion(Module& module) {
  if (!IsPartitioned(module)) {
    ASSIGN_OR_RETURN(const BoundaryShardings written, WrittenShardings(module));
    MarkPartitioned(module, written);
  }
  Computation& entry = module.entry();
  ASSIGN_OR_RETURN(const ShardedBoundary boundary, ShardedBoundary::Of(module, SignatureOf(entry)));
  ASSIGN_OR_RETURN(const ShardedBoundary layouts,
                   ShardedBoundary::Of(module, module.entry_layout()));
  ASSIGN_OR_RETURN(BoundaryShardings shardings, TakeBoundaryShardings(module));
  shardings.arguments.resize(Shape::Tuple(boundary.whole().parameters).Leaves().size());
  shardings.results.resize(boundary.whole().result.Leaves().size());
  // Within the region they would be taken for constraints.
  for (const Computation* computation : module.PostOrder()) {
    for (Instruction* instruction : computation->PostOrder()) {
      if (HasSharding(*instruction)) SetSharding(*instruction, {});
    }
  }
  absl::Span<const Sharding> rest = shardings.arguments;
  for (size_t number = 0; Instruction * parameter : entry.parameters()) {
    Instruction& stand_in = entry.Add({Opcode::kCopy, parameter->shape(), {parameter}});
    entry.ReplaceUses(*parameter, stand_in);
    parameter->mutable_shape() = boundary.whole().parameters[number++];
    SetSharding(*parameter, Packed(parameter->shape(), rest));
    entry.ReplaceUses(stand_in, Cross(*parameter, stand_in.shape(), true, rest));
    entry.Remove(stand_in);
  }
  rest = shardings.results;
  entry.set_root(Cross(entry.root(), boundary.whole().result, false, rest));
  module.mutable_entry_layout() = layouts.whole();
  return absl::OkStatus();
}

}  // namespace

absl::Status NormalizeShardings(Module& module) {
  RETURN_IF_ERROR(ConvertShardyCalls(module));
  const Survey survey = SurveyOf(module);
  int64_t& partitions = module.mutable_annotations().num_partitions;
  if (survey.partitions > 1) partitions = std::max(partitions, survey.partitions);
  RETURN_IF_ERROR(CheckDeviceCount(module));
  // XLA marks what it has partitioned only by the name of its entry.
  const bool looks_partitioned =
      partitions > 1 && !survey.has_borders &&
      (survey.tells_partitions_apart || absl::EndsWith(module.entry().name(), "_spmd"));
  return IsPartitioned(module) || looks_partitioned ? WrapInManualRegion(module) : absl::OkStatus();
}

}  // namespace tilewright
