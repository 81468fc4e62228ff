#ifndef TILEWRIGHT_BACKENDS_TENSIX_ARITHMETIC_TILES_H_
#define TILEWRIGHT_BACKENDS_TENSIX_ARITHMETIC_TILES_H_

#include <cstddef>
#include <cstdint>

#include "backends/tensix/kernel/tile.h"

// The unpacker and the packer. Here and in the rest of this folder, the host's best instruction set
// is chosen at run time, and all give the same bits.

namespace tilewright::tensix {

// A tile as DST holds it, row by row. The words are floats or integers; vector code may alias them.
// A 16-bit DST has only their upper halves.
struct alignas(64) Tile {
  uint32_t words[kTileElements];
};

// The part of a tile that holds data. The rest is padding.
struct Extent {
  int64_t rows = kTileSide;
  int64_t columns = kTileSide;

  bool Holds(int64_t position) const {
    return position / kTileSide < rows && position % kTileSide < columns;
  }
};

// 16-bit elements arrive in the upper half of a word. A byte arrives in bits 13 to 20, below an
// exponent of 16 unless it is 0.
void Unpack(DataFormat format, const std::byte* bytes, Tile& tile);
// For Packing::kRaw to take.
void UnpackRaw(const std::byte* bytes, Tile& tile);

// To bytes it saturates a sign and a magnitude. Only f32 and bf16 can be added to.
void Pack(const Tile& tile, DataFormat format, Packing packing, std::byte* bytes);

void ApplyBroadcast(Broadcast broadcast, Tile& tile);
void Transpose(Tile& tile);

bool HasNan(const Tile& tile, Extent extent);
bool HasInfinityOrNan(const Tile& tile, Extent extent);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_ARITHMETIC_TILES_H_
