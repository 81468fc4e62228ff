#include "passes/spmd/sharding_graph.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "hlo/leaves.h"
#include "hlo/text/annotation_printer.h"
#include "hlo/text/scanner.h"
#include "passes/dynamic/dynamic_padder.h"
#include "xla/status.h"

namespace tilewright::spmd {
namespace {

using enum Opcode;

// Copying shared computations can double a module at each level.
constexpr int64_t kMostValues = 4'000'000;

Dims UnspecifiedDimensions(const Instruction& constraint) {
  Scanner in(constraint.annotations().backend_config);
  if (!in.Consume("unspecified_dims=")) return {};
  Dims dims = in.Integers('[', ']');
  const auto [first, last] = std::ranges::remove_if(
      dims, [&](int64_t d) { return d < 0 || d >= constraint.shape().rank(); });
  dims.erase(first, last);
  return dims;
}

// Of the axes that cut the whole side of a border, those that are not manual.
Split FreeAxes(const Split& split, const Shape& whole, const Shape& block, const AxisMesh& mesh) {
  Split free = split;
  for (int64_t d = 0; d < whole.rank(); ++d) {
    for (int64_t size = block.dim(d); size < whole.dim(d); free[d].erase(free[d].begin()))
      size *= mesh.Count({free[d][0]});
  }
  return free;
}

class GraphBuilder {
 public:
  GraphBuilder(Module& module, ShardingGraph& graph)
      : module_(module), graph_(graph), has_dynamic_sizes_(NeedsDynamicPadder(module)) {}

  absl::Status Build() {
    if (has_dynamic_sizes_) module_.Warn("sizes are dynamic, so only manual regions are sharded");
    ASSIGN_OR_RETURN(graph_.entry, Walk(module_.entry()));
    const Region& entry = graph_.entry;
    const Instruction& root = module_.entry().root();
    const std::vector<bool>& is_open = module_.annotations().sharding_propagation_to_output;
    for (size_t i = 0; i < entry.results.size(); ++i) {
      if (is_open.empty() || !is_open[std::min(i, is_open.size() - 1)])
        Annotate(entry.results[i], root, i);
    }
    const Shape all = Shape::Tuple(module_.entry_layout().parameters);
    for (const Alias& alias : module_.input_output_aliases()) {
      const int64_t argument = FirstLeaf(all, Join({alias.operand}, alias.operand_index));
      const int64_t result = FirstLeaf(root.shape(), alias.output_index);
      if (argument < std::ssize(entry.parameters) && result < std::ssize(entry.results))
        Tie({entry.parameters[argument]}, {entry.results[result]});
    }
    return absl::OkStatus();
  }

 private:
  ValueIds NewValues(const Shape& shape, bool is_open) {
    ValueIds ids;
    for (const Shape* leaf : shape.Leaves()) {
      ids.push_back(std::ssize(graph_.values));
      graph_.values.push_back({*leaf, Split(leaf->rank()),
                               is_open && !has_dynamic_sizes_ ? Sequence(leaf->rank()) : Dims()});
    }
    return ids;
  }

  void Equate(const ValueIds& from, const ValueIds& to) {
    for (size_t i = 0; i < from.size(); ++i)
      graph_.links.push_back({IdentityRule(graph_.values[from[i]].shape), {from[i], to[i]}});
  }

  void Tie(const ValueIds& from, const ValueIds& to) {
    for (size_t i = 0; i < from.size(); ++i) {
      if (graph_.values[from[i]].shape.dims() != graph_.values[to[i]].shape.dims()) continue;
      Equate({from[i]}, {to[i]});
      graph_.ties.emplace_back(from[i], to[i]);
    }
  }

  void Annotate(int64_t id, const Instruction& marked, size_t leaf) {
    if (!marked.has_annotations() || !marked.annotations().sharding.has_value() ||
        has_dynamic_sizes_)
      return;
    const Sharding& sharding = LeafSharding(*marked.annotations().sharding, leaf);
    if (sharding.kind == Sharding::Kind::kUnknown) return;
    Value& value = graph_.values[id];
    const std::optional<ShardMap> map =
        ShardMap::Of(sharding, value.shape.rank(), graph_.mesh.grid().partitions);
    if (const std::optional<Split> split = map ? graph_.mesh.SplitOf(*map) : std::nullopt) {
      if (value.shape.element_count() > 0) value.split = *split;
      value.open = IsConstraint(marked) ? UnspecifiedDimensions(marked) : Dims();
      return;
    }
    module_.Warn(absl::StrCat(marked.location(), ": ignoring the sharding ", ToString(sharding),
                              ", since it does not lie along the axes of the module's other ones"));
  }

  // Both sides are fixed, so that no manual axis gets into the region.
  absl::Status CloseBorder(Region::Node& node) {
    const Instruction& border = *node.instruction;
    const AxisMesh& mesh = graph_.mesh;
    ASSIGN_OR_RETURN(const ShardMap blocks, ShardMap::OfBorder(border, mesh.grid().partitions));
    const bool enters = IsCallOf(kToShardCall, border);
    const Instruction& whole = enters ? border.operand(0) : border;
    const Box<Sharding>& sharding = whole.annotations().sharding;
    const std::optional<ShardMap> map =
        sharding.has_value() && !has_dynamic_sizes_
            ? ShardMap::Of(*sharding, whole.shape().rank(), mesh.grid().partitions)
            : blocks;
    const std::optional<Split> manual = mesh.SplitOf(blocks);
    const std::optional<Split> all = map ? mesh.SplitOf(*map) : std::nullopt;
    if (!manual || !all || !std::ranges::equal(*manual, *all, IsPrefix)) {
      return border.Error(
          absl::StatusCode::kUnimplemented,
          "its devices are in another order than those of the module's other shardings",
          "use one mesh, with its devices in plain order");
    }
    const Split free =
        FreeAxes(*all, whole.shape(), (enters ? border : border.operand(0)).shape(), mesh);
    node.operand_split = enters ? *all : free;
    graph_.values[node.results[0]].split = enters ? free : *all;
    return absl::OkStatus();
  }

  static ValueIds Named(const Instruction& instruction, const Region& region) {
    ValueIds all;
    for (const Instruction* operand : instruction.operands()) {
      const ValueIds& leaves = region.NodeOf(*operand).results;
      const bool is_element = instruction.opcode() == kGetTupleElement;
      if (is_element ||
          (instruction.opcode() != kTuple && instruction.opcode() != kAllReduceDone)) {
        const int64_t index = is_element ? instruction.get<TupleIndex>().index : 1;
        const auto* const first = leaves.begin() + FirstLeaf(operand->shape(), {index});
        return {first, first + instruction.shape().Leaves().size()};
      }
      all.insert(all.end(), leaves.begin(), leaves.end());
    }
    return all;
  }

  absl::Status Steer(Region::Node& node, const Region& outer) {
    Instruction& site = *node.instruction;
    for (int64_t i = 0; i < std::ssize(site.callees()); ++i) {
      if (!seen_.insert(&site.callee(i)).second) {
        site.set_callee(i, module_.AddCopy(site.callee(i)));
        seen_.insert(&site.callee(i));
      }
      ASSIGN_OR_RETURN(node.regions.emplace_back(), Walk(site.callee(i)));
    }
    const auto operand = [&](size_t i) -> const ValueIds& {
      return outer.NodeOf(site.operand(i)).results;
    };
    if (site.opcode() == kWhile) {
      const ValueIds& state = node.regions[0].parameters;
      Equate(operand(0), state);
      Tie(state, node.regions[0].results);
      Tie(state, node.regions[1].parameters);
      Tie(state, node.results);
      return absl::OkStatus();
    }
    ValueIds arguments;
    for (size_t i = 0; site.opcode() == kCall && i < site.operands().size(); ++i)
      arguments = Join(arguments, operand(i));
    for (size_t i = 0; i < node.regions.size(); ++i) {
      Equate(site.opcode() == kCall ? arguments : operand(i + 1), node.regions[i].parameters);
      Tie(node.results, node.regions[i].results);
    }
    return absl::OkStatus();
  }

  absl::Status Visit(Region::Node& node, const Region& region) {
    const Instruction& instruction = *node.instruction;
    const Opcode opcode = instruction.opcode();
    if (OnlyNamesValues(instruction)) {
      node.results = Named(instruction, region);
      return absl::OkStatus();
    }
    if (IsManualBorder(instruction)) {
      node.results = NewValues(instruction.shape(), false);
      return CloseBorder(node);
    }
    const bool steers = opcode == kWhile || opcode == kConditional || opcode == kCall;
    const bool is_identity = IsConstraint(instruction) || opcode == kOptBarrier;
    FactorRule rule =
        has_dynamic_sizes_ || steers || is_identity ? FactorRule() : RuleOf(instruction);
    // These are made anew for each use, or they would tie unrelated splits together.
    const bool is_free =
        opcode == kIota || (opcode == kBroadcast && instruction.operand(0).shape().rank() == 0);
    node.results = NewValues(instruction.shape(), opcode == kParameter || steers || is_identity ||
                                                      (!rule.factors.empty() && !is_free));
    for (size_t i = 0; i < node.results.size(); ++i) Annotate(node.results[i], instruction, i);
    if (steers) return Steer(node, region);
    if (is_identity) Equate(region.NodeOf(instruction.operand(0)).results, node.results);
    if (rule.factors.empty()) return absl::OkStatus();
    ValueIds values;
    for (const Instruction* operand : instruction.operands())
      values.push_back(region.NodeOf(*operand).results[0]);
    node.link = std::ssize(graph_.links);
    graph_.links.push_back({std::move(rule), Join(values, node.results)});
    return absl::OkStatus();
  }

  absl::StatusOr<Region> Walk(Computation& computation) {
    if (std::ssize(graph_.values) > kMostValues) {
      return computation.root().Error(
          absl::StatusCode::kResourceExhausted,
          absl::StrCat("sharding would take over ", kMostValues, " arrays"),
          "write the repetition as a loop, such as lax.scan");
    }
    Region region;
    region.computation = &computation;
    region.places.resize(computation.id_bound());
    for (Instruction* instruction : computation.PostOrder()) {
      Region::Node node;
      node.instruction = instruction;
      RETURN_IF_ERROR(Visit(node, region));
      region.places[instruction->id()] = static_cast<int32_t>(region.nodes.size());
      region.nodes.push_back(std::move(node));
    }
    for (const Instruction* parameter : computation.parameters()) {
      for (const int64_t id : region.NodeOf(*parameter).results) region.parameters.push_back(id);
    }
    region.results = NewValues(computation.root().shape(), true);
    Equate(region.NodeOf(computation.root()).results, region.results);
    return region;
  }

  Module& module_;
  ShardingGraph& graph_;
  bool has_dynamic_sizes_;
  absl::flat_hash_set<const Computation*> seen_;
};

}  // namespace

absl::StatusOr<ShardingGraph> ShardingGraph::Of(Module& module) {
  ShardingGraph graph = {MeshOf(module)};
  RETURN_IF_ERROR(GraphBuilder(module, graph).Build());
  return graph;
}

bool OnlyNamesValues(const Instruction& instruction) {
  switch (instruction.opcode()) {
    case kTuple:
    case kGetTupleElement:
    case kAllReduceDone:
    case kAllGatherDone:
    case kCollectivePermuteDone:
      return true;
    case kAsyncDone:
      return instruction.operand(0).opcode() == kAsyncStart &&
             Compatible(instruction.operand(0).shape().elements()[1], instruction.shape());
    default:
      return false;
  }
}

bool IsConstraint(const Instruction& instruction) {
  return IsCallOf(kConstraintCall, instruction) && instruction.operand_count() == 1 &&
         Compatible(instruction.operand(0).shape(), instruction.shape());
}

std::vector<Sharding> ShardingsOf(const ValueIds& ids, const ShardingGraph& graph) {
  std::vector<Sharding> shardings;
  for (const int64_t id : ids) shardings.push_back(graph.mesh.ShardingOf(graph.values[id].split));
  return shardings;
}

AxisMesh MeshOf(const Module& module) {
  constexpr size_t kMostWeighed = 64;
  const DeviceGrid grid = DevicesOf(module);
  std::vector<ShardMap> maps;
  for (const Computation* computation : module.PostOrder()) {
    for (const Instruction* instruction : computation->PostOrder()) {
      const Box<Sharding>& sharding = instruction->annotations().sharding;
      if (!sharding.has_value() || maps.size() == kMostWeighed) continue;
      std::optional<ShardMap> map =
          ShardMap::Of(*sharding, instruction->shape().rank(), grid.partitions);
      if (map && std::ranges::count(maps, *map) == 0) maps.push_back(*std::move(map));
    }
  }
  return {grid, maps};
}

}  // namespace tilewright::spmd
