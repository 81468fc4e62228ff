#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_TILING_TILE_ACCESS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_TILING_TILE_ACCESS_H_

#include <cstdint>

#include "backends/tensix/nest/graph.h"

namespace tilewright::tensix {

// How a reader assembles the tiles of an access, or a writer takes them apart.
struct TileAccess {
  enum class Mode : uint8_t {
    kPages,      // Each tile is a page of the tensor.
    kHalfPages,  // The upper and the lower half of each tile are halves of pages.
    kFaceRows,   // Each row of a face is contiguous in the tensor, and often several rows are.
    kElements,   // Runs of any length and alignment, which scalar code may have to copy.
  };

  Mode mode = Mode::kElements;
  // The variables along the tile in L1. Without one, only the first row or column holds values.
  int row = kNoVariable;
  int column = kNoVariable;
  // Whether each tile column needs its own loop over the rows.
  bool rows_vary_by_column = false;

  // Averages for one tile.
  double row_runs = 0;
  double transfers = 1;
  double copied_elements = 0;
  double share_of_page = 1;
};

// The cheapest way to move an access whose variables are tiled as the graph says.
TileAccess ChooseTileAccess(const Graph& graph, const Access& access, bool is_store);

// The same access in the most general mode, for memory whose alignment rules out the chosen one.
TileAccess ByElements(const Graph& graph, const Access& access, int row, int column);

// Whether, in a tiled tensor, every tile's rows start at a multiple of `rows` and go on in such
// runs.
bool KeepsRowsTogether(const Graph& graph, const Access& access, int row, int64_t rows);

// A bound on `x + e floordiv k`, where only e uses `variable`, as one on `k * x + e`. Unlike the
// quotient, that does not cut a run at every step.
Constraint WithoutQuotient(const Constraint& constraint, int variable);

// Whether `expr` depends on `variable` through a lookup.
bool UsesThroughLookup(const Graph& graph, const IndexExpr& expr, int variable);

// Scalar code gathers a run whose elements are at most this far apart from one transfer.
inline constexpr int64_t kLongestRunStride = 8;
// It gathers so many rows of a tile behind one barrier.
inline constexpr int64_t kBounceRows = 8;

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_TILING_TILE_ACCESS_H_
