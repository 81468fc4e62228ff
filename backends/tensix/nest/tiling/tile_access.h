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
    kStrips,     // Plain rows move whole, and the compute program tilizes or untilizes them.
    kFaceRows,   // Each row of a face is contiguous in the tensor, and often several rows are.
    kElements,   // Runs of any length and alignment, which scalar code may have to copy.
  };

  Mode mode = Mode::kElements;
  // The variables along the tile in L1. Without one, only the first row or column holds values.
  int row = kNoVariable;
  int column = kNoVariable;
  // Whether each tile column needs its own loop over the rows.
  bool rows_vary_by_column = false;

  // Of strips, if not 0: the rows lie so many tiles apart, and a block that has their whole width
  // takes several in one transfer, with what lies between them.
  int64_t row_pitch = 0;
  // Averages for one tile. A strip's runs and lookups serve all of its tiles.
  double lookup_misses = 0;
  double lookups = 0;
  double row_runs = 0;
  double transfers = 1;
  double copied_elements = 0;
  double share_of_page = 1;
};

// The cheapest way to move an access whose variables are tiled as the graph says.
TileAccess ChooseTileAccess(const Graph& graph, const Access& access, bool is_store);

// An access by strips without them, for a tile that has to be transposed.
TileAccess ByFaceRows(const Graph& graph, const Access& access, int row, int column);

// An access by face rows, for memory whose alignment is coarser than one of them.
TileAccess ThroughBounceArea(TileAccess face_rows);

// Whether, in a tiled tensor, every tile's rows start at a multiple of `rows` and go on in such
// runs.
bool KeepsRowsTogether(const Graph& graph, const Access& access, int row, int64_t rows);

// A bound on `x + e floordiv k`, where only e uses `variable`, as one on `k * x + e`. Unlike the
// quotient, that does not cut a run at every step.
Constraint WithoutQuotient(const Constraint& constraint, int variable);

// Whether `expr` depends on `variable` through a lookup.
bool UsesThroughLookup(const Graph& graph, const IndexExpr& expr, int variable);

// The tiles across a strip, where its loop has that many.
inline constexpr double kUsualStrip = 8;

// Scalar code gathers a run whose elements are at most this far apart from one transfer.
inline constexpr int64_t kLongestRunStride = 8;
// It gathers so many rows of a tile behind one barrier.
inline constexpr int64_t kBounceRows = 8;

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_TILING_TILE_ACCESS_H_
