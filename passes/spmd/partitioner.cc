#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "hlo/index/index_map.h"
#include "hlo/spmd/partitioned.h"
#include "passes/simplify/passes.h"
#include "passes/spmd/annotating.h"
#include "passes/spmd/local_operation.h"
#include "passes/spmd/passes.h"
#include "xla/status.h"

namespace tilewright {
namespace spmd {
namespace {

using enum Opcode;
using Node = Region::Node;

// A byte between devices is worth this much arithmetic. Links are slower still, but whoever shards
// a module wants its work shared.
constexpr double kOperationsPerByte = 256;

// Gives the leaves of `shape` the sizes of the shards of the first of `ids`, and drops those.
void Localize(Shape& shape, DimSpan& ids, const ShardingGraph& graph) {
  for (Shape& element : shape.elements()) Localize(element, ids, graph);
  if (shape.is_tuple()) return;
  shape = graph.mesh.ShardShape(shape, graph.values[ids[0]].split);
  ids.remove_prefix(1);
}

// Rewrites one region. Each value keeps all the shards that have been made of it.
class RegionPartitioner {
 public:
  RegionPartitioner(const ShardingGraph& graph, const Region& region)
      : graph_(graph), mesh_(graph.mesh), region_(region), computation_(*region.computation) {}

  absl::Status Run() {
    RETURN_IF_ERROR(VisitNodes());
    return Finish();
  }

  absl::Status VisitNodes() {
    for (const Node& node : region_.nodes) {
      ShardBuilder builder(*node.instruction, mesh_, shared_);
      RETURN_IF_ERROR(Visit(node, builder));
      RETURN_IF_ERROR(builder.status());
    }
    return absl::OkStatus();
  }

  // The split in which the nth leaf of the root has come out.
  const Split& SplitOfRoot(size_t n) const {
    return Natural(region_.NodeOf(computation_.root()).results[n]);
  }

  absl::Status Finish() {
    const Instruction& root = computation_.root();
    ShardBuilder builder(root, mesh_, shared_);
    computation_.set_root(Assemble(root, SplitsOf(region_.results), builder));
    for (Instruction* old : std::views::reverse(replaced_)) computation_.Remove(*old);
    return builder.status();
  }

 private:
  const Value& ValueOf(int64_t id) const { return graph_.values[id]; }

  std::vector<Split> SplitsOf(DimSpan ids) const {
    std::vector<Split> splits;
    for (const int64_t id : ids) splits.push_back(ValueOf(id).split);
    return splits;
  }

  // The split in which its first shard is made.
  const Split& Natural(int64_t id) const {
    const auto found = shards_.find(id);
    return found == shards_.end() || deferred_.contains(id) ? ValueOf(id).split
                                                            : found->second[0].split;
  }

  Assignment Following(const Link& link, const Split& result) const {
    Assignment assignment(link.rule, mesh_);
    assignment.Follow(link.values.size() - 1, result, false);
    return assignment;
  }

  const Shard& Nearest(int64_t id, const Split& split) const {
    return *std::ranges::min_element(shards_.at(id), {}, [&](const Shard& shard) {
      return shard.split == split ? -1 : ReshardBytes(ValueOf(id).shape, shard.split, split, mesh_);
    });
  }

  double BytesToGet(int64_t id, const Split& split) const {
    const auto deferred = deferred_.find(id);
    if (deferred == deferred_.end())
      return ReshardBytes(ValueOf(id).shape, Nearest(id, split).split, split, mesh_);
    const Link& link = graph_.links[deferred->second->link];
    return link.values.size() == 1 ? 0
                                   : BytesToGet(link.values[0], Following(link, split).SplitOf(0));
  }

  Instruction& Get(int64_t id, const Split& split, ShardBuilder& builder) {
    const auto deferred = deferred_.find(id);
    if (deferred != deferred_.end() && std::ranges::count(shards_[id], split, &Shard::split) == 0) {
      const Node& node = *deferred->second;
      const Assignment assignment = Following(graph_.links[node.link], split);
      Build(node, assignment, builder);
      return builder.Reshard(shards_[id].back(), ValueOf(id).shape, split);
    }
    const Shard& nearest = Nearest(id, split);
    if (nearest.split == split) return *nearest.value;
    Instruction& made = builder.Reshard(nearest, ValueOf(id).shape, split);
    shards_[id].push_back({&made, split});
    return made;
  }

  Instruction& Assemble(const Shape& shape, DimSpan& ids, absl::Span<const Split>& splits,
                        ShardBuilder& builder) {
    if (shape.is_tuple()) {
      Operands elements;
      for (const Shape& element : shape.elements())
        elements.push_back(&Assemble(element, ids, splits, builder));
      return builder.Tuple(elements);
    }
    Instruction& leaf = Get(ids[0], splits[0], builder);
    ids.remove_prefix(1);
    splits.remove_prefix(1);
    return leaf;
  }

  Instruction& Assemble(const Instruction& old, absl::Span<const Split> splits,
                        ShardBuilder& builder) {
    DimSpan ids = region_.NodeOf(old).results;
    return Assemble(old.shape(), ids, splits, builder);
  }

  void Disassemble(Instruction& value, DimSpan& ids, bool is_whole, ShardBuilder& builder) {
    if (value.shape().is_tuple()) {
      for (int64_t i = 0; i < std::ssize(value.shape().elements()); ++i)
        Disassemble(builder.GetTupleElement(value, i), ids, is_whole, builder);
      return;
    }
    shards_[ids[0]].push_back(
        {&value, is_whole ? Split(value.shape().rank()) : ValueOf(ids[0]).split});
    ids.remove_prefix(1);
  }

  // For an instruction that stays, so that it keeps its name and its place among the effects.
  // `splits` are those of its operands' leaves, and any that it lacks are whole.
  void Keep(const Node& node, std::vector<Split> splits, bool is_whole, ShardBuilder& builder) {
    Instruction& instruction = *node.instruction;
    size_t first = 0;
    for (int64_t i = 0; i < instruction.operand_count(); ++i) {
      const Instruction& old = instruction.operand(i);
      const ValueIds& ids = region_.NodeOf(old).results;
      while (splits.size() < first + ids.size())
        splits.emplace_back(ValueOf(ids[splits.size() - first]).shape.rank());
      // A tuple that is whole stays one value, since the steps of a transfer must be each other's
      // operands.
      const bool stays = old.shape().is_tuple() && is_whole && whole_tuples_.contains(&old);
      if (!stays)
        computation_.SetOperand(instruction, i,
                                Assemble(old, absl::MakeSpan(splits).subspan(first), builder));
      // What a bitcast gives depends on its operand's layout.
      if (instruction.opcode() == kBitcast &&
          instruction.operand(i).shape() != ValueOf(ids[0]).shape)
        computation_.SetOperand(
            instruction, i, builder.Add({kCopy, ValueOf(ids[0]).shape, {&instruction.operand(i)}}));
      first += ids.size();
    }
    DimSpan ids = node.results;
    if (!is_whole) Localize(instruction.mutable_shape(), ids, graph_);
    ids = node.results;
    Disassemble(instruction, ids, is_whole, builder);
    if (is_whole) whole_tuples_.insert(&instruction);
    RemoveSharding(instruction);
  }

  double CostOf(const Node& node, const Assignment& assignment) const {
    const Link& link = graph_.links[node.link];
    const Instruction& instruction = *node.instruction;
    const size_t first_result = instruction.operands().size();
    const Value& result = ValueOf(link.values[first_result]);
    auto work = static_cast<double>(result.shape.element_count());
    if (instruction.opcode() == kDot || instruction.opcode() == kConvolution)
      work *= 2 * static_cast<double>(Product(ContractedSizes(instruction)));
    double bytes = 0;
    for (size_t a = 0; a < first_result; ++a) {
      work = std::max(work, static_cast<double>(ValueOf(link.values[a]).shape.element_count()));
      bytes += BytesToGet(link.values[a], assignment.SplitOf(a));
    }
    const Split split = assignment.SplitOf(first_result);
    if (const Axes partial = assignment.PartialAxes(); !partial.empty()) {
      const auto count = static_cast<double>(mesh_.Count(partial));
      const int passes =
          ScatteredDimension(result.shape, split, partial, result.split, mesh_) < 0 ? 2 : 1;
      bytes += passes * (count - 1) / count *
               static_cast<double>(mesh_.ShardShape(result.shape, split).byte_size());
    }
    bytes += ReshardBytes(result.shape, split, result.split, mesh_);
    return bytes + work / static_cast<double>(assignment.ShardCount()) / kOperationsPerByte;
  }

  // Each of the largest arrays in turn keeps its split, and the others fill in.
  Assignment Choose(const Node& node) const {
    constexpr size_t kMostTried = 4;
    const Link& link = graph_.links[node.link];
    Dims order = Sequence(std::ssize(link.values));
    std::ranges::reverse(order);
    std::ranges::stable_sort(order, std::greater(), [&](int64_t a) {
      return ValueOf(link.values[a]).shape.element_count();
    });
    std::vector<Assignment> candidates;
    for (const int64_t first : order | std::views::take(kMostTried)) {
      Assignment assignment(link.rule, mesh_);
      for (const int64_t a : Join({first}, order))
        assignment.Follow(a, Natural(link.values[a]), true);
      if (std::ranges::count(candidates, assignment) == 0)
        candidates.push_back(std::move(assignment));
    }
    return *std::ranges::min_element(candidates, {},
                                     [&](const Assignment& a) { return CostOf(node, a); });
  }

  void Build(const Node& node, const Assignment& assignment, ShardBuilder& builder) {
    const Link& link = graph_.links[node.link];
    AssignedOperation operation = {*node.instruction, link.rule, assignment, {}};
    for (const int64_t id : link.values) operation.arrays.push_back(&ValueOf(id));
    Operands operands;
    for (int64_t a = 0; a < node.instruction->operand_count(); ++a)
      operands.push_back(&Get(link.values[a], assignment.SplitOf(a), builder));
    for (size_t i = 0; Shard & shard : BuildLocally(operation, std::move(operands), builder))
      shards_[node.results[i++]].push_back(std::move(shard));
  }

  absl::Status Steer(const Node& node, ShardBuilder& builder) {
    const Opcode opcode = node.instruction->opcode();
    std::vector<Split> splits(opcode == kConditional ? 1 : 0);
    for (const Region& inner : node.regions) {
      RETURN_IF_ERROR(RegionPartitioner(graph_, inner).Run());
      if (opcode == kWhile && &inner != node.regions.data()) continue;
      for (Split& split : SplitsOf(inner.parameters)) splits.push_back(std::move(split));
    }
    Keep(node, std::move(splits), false, builder);
    return absl::OkStatus();
  }

  absl::Status Visit(const Node& node, ShardBuilder& builder) {
    const Instruction& instruction = *node.instruction;
    const Opcode opcode = instruction.opcode();
    if (!node.regions.empty()) return Steer(node, builder);
    if (opcode == kParameter || opcode == kOptBarrier) {
      Keep(node, SplitsOf(node.results), false, builder);
      return absl::OkStatus();
    }
    if (IsManualBorder(instruction) || IsConstraint(instruction)) {
      const ValueIds& operand = region_.NodeOf(instruction.operand(0)).results;
      for (size_t i = 0; i < operand.size(); ++i) {
        const Split& split = ValueOf(node.results[i]).split;
        Instruction& shard =
            Get(operand[i], IsConstraint(instruction) ? split : node.operand_split, builder);
        shards_[node.results[i]].push_back({&shard, split});
      }
    } else if (node.link >= 0 &&
               (opcode == kIota || (opcode == kBroadcast && !EndsAChain(instruction.operand(0))))) {
      deferred_[node.results[0]] = &node;
    } else if (node.link >= 0) {
      Build(node, Choose(node), builder);
    } else if (!OnlyNamesValues(instruction)) {
      Keep(node, {}, true, builder);
      return absl::OkStatus();
    }
    replaced_.push_back(node.instruction);
    return absl::OkStatus();
  }

  // A long chain of deferred values would be as deep a recursion.
  bool EndsAChain(const Instruction& operand) const {
    const auto found = deferred_.find(region_.NodeOf(operand).results[0]);
    return found != deferred_.end() && found->second->instruction->opcode() == kBroadcast &&
           deferred_.contains(graph_.links[found->second->link].values[0]);
  }

  const ShardingGraph& graph_;
  const AxisMesh& mesh_;
  const Region& region_;
  Computation& computation_;
  Shared shared_;
  absl::flat_hash_map<int64_t, std::vector<Shard>> shards_;
  // Iotas and broadcasts, which are made in whatever split a user wants.
  absl::flat_hash_map<int64_t, const Node*> deferred_;
  absl::flat_hash_set<const Instruction*> whole_tuples_;
  std::vector<Instruction*> replaced_;
};

// Propagation only guesses how a result will come out. One that nothing binds stays as it is made,
// if that is in even shards.
absl::Status PartitionEntry(ShardingGraph& graph) {
  RegionPartitioner partitioner(graph, graph.entry);
  RETURN_IF_ERROR(partitioner.VisitNodes());
  absl::flat_hash_set<int64_t> tied;
  for (const auto& [from, to] : graph.ties) tied.insert(to);
  for (size_t n = 0; const int64_t id : graph.entry.results) {
    Value& result = graph.values[id];
    const Split& made = partitioner.SplitOfRoot(n++);
    const auto is_even = [&](int64_t d) {
      return result.shape.dim(d) % graph.mesh.Count(made[d]) == 0;
    };
    if (!result.open.empty() && !tied.contains(id) && std::ranges::all_of(result.open, is_even))
      result.split = made;
  }
  return partitioner.Finish();
}

class SpmdPartitioner final : public Pass {
 public:
  absl::string_view name() const override { return "spmd-partitioner"; }

  absl::Status Run(Module& module, Rewriter& rewriter) const override {
    if (IsPartitioned(module)) return absl::OkStatus();
    RETURN_IF_ERROR(NormalizeShardings(module));
    if (DevicesOf(module).count() == 1) return absl::OkStatus();
    // A collective counts as an effect, so none may be made for a value that nothing needs.
    RETURN_IF_ERROR(MakeDce()->Run(module, rewriter));
    ASSIGN_OR_RETURN(ShardingGraph graph, ShardingGraph::Of(module));
    Propagate(graph);
    RETURN_IF_ERROR(PartitionEntry(graph));

    DimSpan ids = graph.entry.parameters;
    for (Shape& parameter : module.mutable_entry_layout().parameters)
      Localize(parameter, ids, graph);
    ids = graph.entry.results;
    Localize(module.mutable_entry_layout().result, ids, graph);
    MarkPartitioned(module, {ShardingsOf(graph.entry.parameters, graph),
                             ShardingsOf(graph.entry.results, graph)});
    rewriter.NoteChange();
    return MakeDce()->Run(module, rewriter);
  }
};

}  // namespace
}  // namespace spmd

std::unique_ptr<Pass> MakeSpmdPartitioner() { return std::make_unique<spmd::SpmdPartitioner>(); }

}  // namespace tilewright
