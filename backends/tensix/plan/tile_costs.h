#ifndef TILEWRIGHT_BACKENDS_TENSIX_PLAN_TILE_COSTS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PLAN_TILE_COSTS_H_

#include <cstdint>
#include <vector>

#include "backends/tensix/nest/costs.h"
#include "backends/tensix/plan/schedule.h"

// What one tile costs to move or to compute. No plan changes that, so a search works it out once.

namespace tilewright::tensix {

struct TransferCost {
  double issue = 0;  // Cycles of the reader or the writer.
  double bytes = 0;
  double transfers = 0;
  double shared_issue = 0;  // Of `issue`, what a block pays once for all its steps of `across`.
  int across = kNoVariable;
  double cut_issue = 0;  // If not 0, what a block pays in all unless it has all of those steps.
};

// Cycles for a tile by itself, and for one of a pair.
struct TileCodeCost {
  BodyTime single;
  BodyTime paired;
  int paired_along = kNoVariable;
};

struct StageCosts {
  TileCodeCost tile_code;
  TileCodeCost epilogue;  // Of a product: its epilogue's, if that finds the sums in DST.
  double finish = 0;      // For each tile of a reduction's results.
  std::vector<TileCodeCost> prologues;
  TransferCost store;
};

// From asking for a part of the tensor to having it, when nothing else moves.
double LatencyCycles(const Device& device, const Placement& tensor);

// All zero for a value that is no input.
TransferCost CostOfReading(const PlacedNest& placed, int value);
StageCosts CostsOfStage(const PlacedNest& placed, const Stage& stage);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PLAN_TILE_COSTS_H_
