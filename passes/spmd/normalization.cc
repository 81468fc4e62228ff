#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "hlo/builder.h"
#include "hlo/mlir/shardy_calls.h"
#include "hlo/spmd/devices.h"
#include "hlo/spmd/partitioned.h"
#include "passes/spmd/annotating.h"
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
  const BoundaryShardings& shardings = boundary.shardings();
  UnmarkPartitioned(module);
  // Within the region they would be taken for constraints.
  spmd::RemoveShardings(module);
  absl::Span<const Sharding> rest = shardings.arguments;
  for (size_t number = 0; Instruction * parameter : entry.parameters()) {
    Instruction& stand_in = entry.Add({Opcode::kCopy, parameter->shape(), {parameter}});
    entry.ReplaceUses(*parameter, stand_in);
    parameter->mutable_shape() = boundary.whole().parameters[number++];
    spmd::SetLeafShardings(*parameter, rest);
    entry.ReplaceUses(stand_in, Cross(*parameter, stand_in.shape(), true, rest));
    entry.Remove(stand_in);
  }
  rest = shardings.results;
  entry.set_root(Cross(entry.root(), boundary.whole().result, false, rest));
  module.mutable_entry_layout() = layouts.whole();
  return absl::OkStatus();
}

// Whether the nth result may be cut as the parameter is.
bool MayFollow(const Module& module, int64_t n, const Instruction& parameter) {
  const Instruction& root = module.entry().root();
  const std::vector<bool>& is_open = module.annotations().sharding_propagation_to_output;
  if (!is_open.empty() && is_open[std::min<size_t>(n, is_open.size() - 1)]) return true;
  const bool is_element = !HasSharding(root) && root.opcode() == Opcode::kTuple;
  const Instruction& marked = is_element ? root.operand(n) : root;
  return !HasSharding(marked) ||
         (HasSharding(parameter) &&
          LeafSharding(*marked.annotations().sharding, is_element ? 0 : n) ==
              *parameter.annotations().sharding);
}

// JAX cannot tell which result may take a donated argument's place until it knows their shardings,
// so it leaves that to the compiler. Each donor takes the first free result of its shape.
void PairDonorsWithResults(Module& module) {
  const Shape& root = module.entry().root().shape();
  const absl::Span<const Shape> results =
      root.is_tuple() ? absl::MakeConstSpan(root.elements()) : absl::MakeConstSpan(&root, 1);
  if (std::ranges::any_of(results, &Shape::is_tuple)) return;
  std::vector<Alias>& aliases = module.mutable_input_output_aliases();
  std::vector<bool> is_taken(results.size());
  for (const Alias& alias : aliases)
    is_taken[alias.output_index.empty() ? 0 : alias.output_index[0]] = true;
  std::erase_if(module.mutable_annotations().buffer_donors, [&](const BufferDonor& donor) {
    const Instruction& parameter = *module.entry().parameters()[donor.parameter];
    for (int64_t n = 0; n < std::ssize(results) && parameter.shape().is_array(); ++n) {
      if (is_taken[n] || !Compatible(results[n], parameter.shape()) ||
          !MayFollow(module, n, parameter))
        continue;
      aliases.push_back({root.is_tuple() ? Dims{n} : Dims(), donor.parameter, {}});
      is_taken[n] = true;
      return true;
    }
    return false;
  });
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
  if (IsPartitioned(module) || looks_partitioned) RETURN_IF_ERROR(WrapInManualRegion(module));
  if (partitions > 1 && !module.annotations().buffer_donors.empty()) PairDonorsWithResults(module);
  return absl::OkStatus();
}

}  // namespace tilewright
