#include "backends/tensix/nest/stages/holding.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "backends/tensix/nest/costs.h"

namespace tilewright::tensix {
namespace {

using Kind = GraphNode::Kind;

// What a tile must cost to be held, in fetches of a tile. To hold it takes a pack and a fetch, and
// each reader pays one more. Sharing it also ends a routine, which a hoisted value would not share.
constexpr double kWorthHoisting = 3;
constexpr double kWorthSharing = 5;
constexpr double kExpensive = 12;  // A third of a function or more.
// So few tiles take no L1 to speak of.
constexpr int64_t kTinyTiles = 2;

struct Traits {
  double fetches = 0;  // The time to compute it from loads, reductions and smaller values.
  int depth = 0;       // The longest chain of reductions that ends in it.
  bool has_data = false;
  bool needs_ordered_state = false;
};

std::vector<Traits> TraitsOf(const Graph& graph, const std::vector<int>& uses) {
  std::vector<Traits> all(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (uses[id] == 0) continue;
    const GraphNode& node = graph[id];
    Traits& traits = all[id];
    traits.fetches = NodeCycles(node) / FetchCycles(*graph.options.device);
    traits.has_data =
        node.kind == Kind::kLoad || node.kind == Kind::kState || node.kind == Kind::kFunction;
    traits.needs_ordered_state = node.kind == Kind::kState &&
                                 std::ranges::count(graph.carried.carries, id, &Carry::state) == 0;
    for (const NodeId operand : node.operands) {
      const Traits& below = all[operand];
      // A mask costs nothing in most tiles.
      if (node.kind != Kind::kAtEdge || operand == node.operands[0]) {
        traits.fetches +=
            graph[operand].free == node.free ? below.fetches : std::min(below.fetches, 1.0);
      }
      traits.depth = std::max(traits.depth, below.depth);
      traits.has_data |= below.has_data;
      traits.needs_ordered_state |= below.needs_ordered_state;
    }
    // Unless its blocks are skipped, a mask of indices reaches about half of them.
    if (node.kind == Kind::kAtEdge && node.bound == 0 && !graph.carried.skips_blocks())
      traits.fetches += kWorthSharing;
    traits.fetches = std::min(traits.fetches, kExpensive);
    if (node.is_reduction()) traits = {0, traits.depth + 1, true, false};
    if (node.is_reduction() || node.kind == Kind::kLoad || node.kind == Kind::kState)
      traits.fetches = 1;
  }
  return all;
}

std::vector<NodeList> GroupSiblings(const Graph& graph, const std::vector<int>& uses,
                                    const std::vector<Traits>& traits, size_t most) {
  // Reductions of one depth cannot need each other. An ordered reduction's first state tells its
  // loop from others.
  std::map<std::tuple<VarSet, VarSet, VarSet, int, NodeId>, std::vector<NodeList>> groups;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const GraphNode& node = graph[id];
    if (uses[id] == 0 || !node.is_reduction()) continue;
    const NodeId identity = node.kind == Kind::kReduce          ? kNoNode
                            : node.kind == Kind::kOrderedReduce ? node.operands[0]
                                                                : id;
    std::vector<NodeList>& alike =
        groups[{node.free, node.bound, node.settles, traits[id].depth, identity}];
    if (alike.empty() || (node.kind == Kind::kReduce && alike.back().size() == most))
      alike.emplace_back();
    alike.back().push_back(id);
  }
  std::vector<NodeList> siblings(graph.size());
  for (const auto& [key, alike] : groups) {
    for (const NodeList& group : alike) {
      for (const NodeId id : group) siblings[id] = group;
    }
  }
  return siblings;
}

}  // namespace

VarSet SharedLoops(const Graph& graph) {
  VarSet shared = ~VarSet{0};
  for (const Store& store : graph.stores)
    shared &= graph.VariablesOf(store.access) | graph[store.value].free;
  const std::vector<int> uses = graph.UseCounts();
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (uses[id] > 0 && graph[id].is_reduction()) shared &= graph[id].free;
  }
  return shared;
}

StageCuts CutIntoStages(const Graph& graph, VarSet shared, Holding holding, size_t most_siblings) {
  const std::vector<int> uses = graph.UseCounts();
  const std::vector<Traits> traits = TraitsOf(graph, uses);
  StageCuts cuts{std::vector<bool>(graph.size()),
                 GroupSiblings(graph, uses, traits, most_siblings)};

  // For each node, the stages that compute it, each with its loops.
  std::vector<std::map<NodeId, VarSet>> computed_in(graph.size());
  NodeId root_stage = -1;  // A stage is named by the node that it holds, or else counts down.
  for (const Store& store : graph.stores)
    computed_in[store.value][root_stage--] = graph.VariablesOf(store.access);
  for (const Carry& carry : graph.carried.carries)
    computed_in[carry.next][root_stage--] = graph[carry.state].free;

  for (NodeId id = graph.size(); id-- > 0;) {
    if (uses[id] == 0) continue;
    const GraphNode& node = graph[id];
    const Traits& own = traits[id];
    const bool is_elementwise =
        node.kind == Kind::kVector || node.kind == Kind::kFunction || node.kind == Kind::kAtEdge;
    const bool is_tiny = graph.Steps(node.free & ~shared) <= kTinyTiles;
    if (is_elementwise && own.has_data && !own.needs_ordered_state &&
        (is_tiny || holding != Holding::kTiny)) {
      const bool is_repeated = std::ranges::any_of(computed_in[id], [&](const auto& stage) {
        return graph.Steps(stage.second & ~node.free) > 1;
      });
      const double worth_sharing = holding == Holding::kWorthwhile ? kWorthSharing : kExpensive;
      cuts.held[id] = (is_repeated && (is_tiny || own.fetches >= kWorthHoisting)) ||
                      (computed_in[id].size() > 1 && own.fetches >= worth_sharing);
    }
    if (node.is_reduction()) cuts.held[id] = true;
    for (const NodeId operand : node.operands) {
      std::map<NodeId, VarSet>& stages = computed_in[operand];
      if (!cuts.held[id]) {
        stages.insert(computed_in[id].begin(), computed_in[id].end());
      } else if (node.kind == Kind::kContract) {
        stages[id] |= graph[operand].free;
      } else {
        stages[node.is_reduction() ? cuts.siblings[id][0] : id] =
            node.free | (node.is_reduction() ? node.bound : 0);
      }
    }
  }
  return cuts;
}

}  // namespace tilewright::tensix
