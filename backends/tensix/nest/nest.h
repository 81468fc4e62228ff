#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_NEST_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_NEST_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "backends/tensix/nest/graph.h"
#include "backends/tensix/nest/stages/body.h"
#include "backends/tensix/nest/tiling/sliding.h"
#include "backends/tensix/nest/tiling/tile_access.h"

// The one form of every kernel: stages that share outer parallel loops, and hand blocks of tiles to
// each other in L1. It says what is computed; a Plan says by which cores and in which blocks.

namespace tilewright::tensix {

// Tiles in L1, one for each step of some loops.
struct Value {
  enum class Source : uint8_t {
    kInput,     // The reader brings it.
    kStage,     // A stage leaves all of it for later ones.
    kPrologue,  // Made block by block, just ahead of a product.
    kCarry,     // Passes from one block of the carried loop to the next.
  };

  Source source = Source::kInput;
  NodeId node = 0;
  VarSet loops = 0;
  VarList order = {};  // Of its tiles, the slowest loop first.
  int row = kNoVariable;
  int column = kNoVariable;
  // Whether the tiles repeat their values along a side that has no loop.
  bool replicated = false;
  DataFormat format = DataFormat::kF32;

  // For an input.
  TileAccess access = {};
  Slides slides = {};
  VarSet cleared = 0;  // The reader zeroes the lanes past the ends of these.
  bool feeds_product = false;
};

// The code for one tile, and the longer code for tiles in which a mask matters.
struct TileCode {
  Body interior;
  std::optional<Body> at_edge = {};
  // For two interior tiles at once, if DST and the registers have room and it is quicker.
  std::optional<Body> pair = {};
  int paired_along = kNoVariable;
  Packing packing = Packing::kOverwrite;
  uint16_t ceiling = 0;  // As in PackMode.
  // Of its tiles.
  int row = kNoVariable;
  int column = kNoVariable;
};

// Where a stage writes to a tensor.
struct Output {
  int store = 0;  // Among the graph's.
  TileAccess access = {};
};

// Computes each tile by itself.
struct MapWork {
  TileCode tile_code = {};
  std::optional<Output> output = {};  // With one, the stage has no results.
};

struct ReductionWork {
  Body initial = {};
  TileCode next_states = {};
  // By result. One without a combiner is reduced in order, on one core and across no lanes.
  std::vector<std::optional<VectorOp>> combiners = {};
  // Combine the lanes of the results, and encode them.
  std::vector<VectorRoutine> finish = {};
};

// Sums products on the matrix unit.
struct ContractionWork {
  // Makes a factor, block by block.
  struct Prologue {
    int value = 0;
    TileCode tile_code;
  };
  struct Product {
    int a = 0;
    int b = 0;
    bool transpose_b = false;
  };

  std::vector<Prologue> prologues = {};
  std::vector<Product> products = {};
  // If the products are of slices, so many come first and are summed apart. Their last bits would
  // let the sums of the rest meet Wormhole's erratum.
  int lesser_products = 0;
  bool is_rounded = false;  // It is then summed in one block, on one core.
  // The one stage that reads the sums, if that is a map whose bodies could find them in DST.
  std::optional<int> epilogue = {};
};

struct Stage {
  // Its place with respect to the carried loop. A kernel without one has only kOutside. Any stage
  // may read a state. The results of kInitialize and kUpdate stages are states.
  enum class Phase : uint8_t { kOutside, kInitialize, kInside, kUpdate, kAfter };

  VarSet loops() const { return parallel | reduced; }
  // Null unless the stage is of that kind.
  const MapWork* map() const { return std::get_if<MapWork>(&work); }
  const ReductionWork* reduction() const { return std::get_if<ReductionWork>(&work); }
  const ContractionWork* contraction() const { return std::get_if<ContractionWork>(&work); }
  const Output* output() const {
    return map() != nullptr && map()->output ? &*map()->output : nullptr;
  }
  // Of a map or a reduction; null for a contraction.
  const TileCode* tile_code() const {
    if (map() != nullptr) return &map()->tile_code;
    return reduction() != nullptr ? &reduction()->next_states : nullptr;
  }
  // How two cores' parts of a result are combined, if they can be.
  std::optional<VectorOp> CombinerOf(size_t result) const {
    if (reduction() != nullptr) return reduction()->combiners[result];
    if (contraction() != nullptr && !contraction()->is_rounded) return VectorOp::kAdd;
    return std::nullopt;
  }

  Phase phase = Phase::kOutside;
  VarSet parallel = 0;
  VarSet reduced = 0;
  VarSet settles = 0;  // As in a reduction's node.
  VarList order = {};  // The parallel loops, then the reduced ones.
  int row = kNoVariable;
  int column = kNoVariable;
  std::vector<int> reads = {};
  std::vector<int> results = {};
  std::variant<MapWork, ReductionWork, ContractionWork> work = {};
};

// Tiles of 32 bits that DST holds, while the packer has the other half.
inline constexpr int kHalfSyncSlots = 4;

struct Nest {
  int dst_slots() const { return kHalfSyncSlots * (full_sync ? 2 : 1); }

  Graph graph;
  // Free in every result and reduction, so that any part of them can be computed by itself.
  VarSet shared = 0;
  std::vector<Value> values;
  std::vector<Stage> stages;
  bool full_sync = false;  // Math takes all of DST, and so cannot overlap with packing.
};

// What listings and pins call a value.
std::string ValueName(const Nest& nest, int value);

// Combines slots 0 and 1, which hold result `number` of two cores, and encodes that in slot 0.
VectorRoutine CombiningRoutine(const Nest& nest, const Stage& stage, size_t number);

// Which values that several stages need stay in L1, where the others are computed again.
enum class Holding : uint8_t { kWorthwhile, kExpensive, kTiny };

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_NEST_H_
