#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_TILE_MATH_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_TILE_MATH_H_

#include <cstddef>
#include <cstdint>

#include "backends/tensix/kernel/kernel.h"

// The arithmetic of the unpacker, the matrix unit and the packer. The host's best instruction set
// is chosen at run time; all give the same bits, the payloads of NaNs aside.

namespace tilewright::tensix {

// A tile as DST holds it, row by row. The words are floats or integers; vector code may alias them.
struct alignas(64) Tile {
  uint32_t words[kTileElements];
};

void Unpack(DataFormat format, const std::byte* bytes, Tile& tile);
void Pack(const Tile& tile, DataFormat format, std::byte* bytes);

void ApplySpread(Spread spread, Tile& tile);
void Transpose(Tile& tile);

// Keeps the top `mantissa_bits` of each float.
void Truncate(int mantissa_bits, Tile& tile);

// sum += a x b, adding the terms in order with one rounding each. A 16-bit DST is also rounded to
// bf16 after every 16.
void MultiplyAccumulate(const Tile& a, const Tile& b, bool wide_dst, Tile& sum);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_TILE_MATH_H_
