#include "backends/tensix/nest/nests.h"

#include "backends/tensix/nest/holding.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

// A plan names values by the bits of a word.
constexpr size_t kMostValues = 64;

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
