#include "backends/tensix/nest/nests.h"

#include <optional>

#include "backends/tensix/nest/from_hlo/graph_builder.h"
#include "backends/tensix/nest/rewrites/affine.h"
#include "backends/tensix/nest/rewrites/folded_loop.h"
#include "backends/tensix/nest/rewrites/grouped_reduction.h"
#include "backends/tensix/nest/rewrites/known_functions.h"
#include "backends/tensix/nest/rewrites/lane_lowering.h"
#include "backends/tensix/nest/rewrites/online_softmax.h"
#include "backends/tensix/nest/rewrites/short_products.h"
#include "backends/tensix/nest/stages/holding.h"
#include "backends/tensix/nest/stages/nest_builder.h"
#include "backends/tensix/nest/tiling/tiling_search.h"
#include "backends/tensix/nest/verifier.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

// A plan names values by the bits of a word.
constexpr size_t kMostValues = 64;

// All that comes before the cut into stages, which is the same for every way of holding values.
absl::StatusOr<Graph> BuildTiledGraph(const Computation& body, const NestOptions& options) {
  ASSIGN_OR_RETURN(Graph graph, BuildGraph(body, options.graph));
  if (!graph.options.rounds_as_written) {
    RecognizeFunctions(graph);
    FoldAffineSteps(graph);
  }
  std::optional<Graph> masked = options.masks_groups ? WithMaskedGroups(graph) : std::nullopt;
  std::optional<Graph> folded = WithFoldedLoop(graph);
  double least = ChooseTiledLoops(graph);
  for (std::optional<Graph>* other : {&masked, &folded}) {
    const double cost = *other ? ChooseTiledLoops(**other) : least;
    if (cost < least) std::tie(least, graph) = std::pair(cost, *std::move(*other));
  }
  // These depend on which loops are tiled.
  RoundShortProducts(graph);
  if (!graph.options.rounds_as_written) CarrySoftmax(graph);
  LowerToLanes(graph);
  return graph;
}

}  // namespace

absl::StatusOr<Nests> Nests::Of(const Computation& body, const NestOptions& options) {
  ASSIGN_OR_RETURN(const Graph graph, BuildTiledGraph(body, options));
  Nests nests;
  absl::Status failure;
  std::vector<bool> held_before;
  for (const Holding holding : {Holding::kWorthwhile, Holding::kExpensive, Holding::kTiny}) {
    std::vector<bool> held = CutIntoStages(graph, SharedLoops(graph), holding, 1).held;
    if (std::exchange(held_before, held) == held) continue;
    absl::StatusOr<Nest> nest = BuildNest(graph, holding);
    if (nest.ok() && nest->values.size() > kMostValues)
      nest = absl::ResourceExhaustedError("it has too many operands");
    if (nest.ok()) RETURN_IF_ERROR(Verify(*nest));
    if (!nest.ok()) {
      failure = nest.status();
      continue;
    }
    nests.variants.emplace_back(holding, *std::move(nest));
  }
  if (nests.variants.empty()) return failure;
  return nests;
}

const Nest& Nests::For(Holding holding) const {
  const Nest* nest = &variants[0].second;
  for (const auto& [least, variant] : variants) {
    if (least <= holding) nest = &variant;
  }
  return *nest;
}

}  // namespace tilewright::tensix
