#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_COSTS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_COSTS_H_

#include <algorithm>
#include <optional>

#include "absl/functional/function_ref.h"
#include "backends/tensix/device/costs.h"
#include "backends/tensix/nest/graph.h"
#include "backends/tensix/nest/stages/body.h"
#include "backends/tensix/nest/tiling/tile_access.h"

// The cycles that one tile takes to move or to compute. Every choice from the tiling to the plan
// is priced by these, and they are priced by the device's description.

namespace tilewright::tensix {

// Of the reader's or the writer's own time. `latency` is that of the tensor's memory.
double IssueCycles(const Device& device, const TileAccess& how, DataFormat format,
                   Direction direction, double latency);
// Of those, the ones that a row of tiles in one block pays only once.
double SharedIssueCycles(const Device& device, const TileAccess& how, Direction direction);
// What a strip pays in their place if it is narrower than the rows, which then do not join.
double CutStripCycles(const Device& device, const TileAccess& how, Direction direction);

// What the access typically takes in all, with the unpacking or packing that any tile of the access
// then needs.
double AccessCycles(const Graph& graph, const Access& access, const TileAccess& how,
                    Direction direction);

// Of the vector unit, for the node itself. It is a forecast, for choices that come before any code.
double NodeCycles(const GraphNode& node);
// To combine the lanes of a reduction's result.
double LaneReductionCycles(const Device& device);
// For one tile product, on the matrix unit or else on the vector unit.
double ProductCycles(const Device& device, bool on_matrix_unit);
// To bring back a tile that was left in L1.
double FetchCycles(const Device& device);

struct BodyUse {
  std::optional<DataFormat> packed = {};  // Without one, the results stay in DST.
  int tiles = 1;                          // That it makes at once.
  bool full_sync = false;
  bool untilizes = false;
  bool after_product = false;  // Which takes the place of its first copies, and is not counted.
};

// The cycles of two threads, each in its own half of DST.
struct BodyTime {
  // With so many more for math.
  double cycles(double more = 0) const { return std::max(math + more, pack); }

  double math = 0;
  double pack = 0;
};

// For each of a body's tiles. `format_of` says how an operand is really held.
BodyTime TimeOf(const Device& device, const Body& body, const BodyUse& use,
                absl::FunctionRef<DataFormat(const Body::Copy&)> format_of);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_COSTS_H_
