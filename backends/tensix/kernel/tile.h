#ifndef TILEWRIGHT_BACKENDS_TENSIX_KERNEL_TILE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_KERNEL_TILE_H_

#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"

namespace tilewright::tensix {

// A tile is 32x32 elements, stored as four row-major 16x16 faces.
inline constexpr int64_t kTileSide = 32;
inline constexpr int64_t kFaceSide = 16;
inline constexpr int64_t kTileElements = kTileSide * kTileSide;
inline constexpr int64_t kFaceElements = kFaceSide * kFaceSide;

constexpr int64_t PositionInTile(int64_t row, int64_t column) {
  return row / kFaceSide * 2 * kFaceElements + column / kFaceSide * kFaceElements +
         row % kFaceSide * kFaceSide + column % kFaceSide;
}

// The chips differ in their arithmetic, and in the vector unit's instructions.
enum class Architecture : uint8_t { kWormhole, kBlackhole };

// The chip's own f16 has no infinity or NaN, so a kF16 is only bits to it, as a kU16 is.
enum class DataFormat : uint8_t { kF32, kBf16, kF16, kBfp8, kBfp4, kU32, kU16, kU8 };

inline constexpr int kDataFormatCount = static_cast<int>(DataFormat::kU8) + 1;

absl::string_view Name(DataFormat format);
int64_t TileBytes(DataFormat format);
constexpr bool IsFloat(DataFormat format) { return format < DataFormat::kU32; }
constexpr bool IsBlockFloat(DataFormat format) {
  return format == DataFormat::kBfp8 || format == DataFormat::kBfp4;
}

// Whether a tile can be packed into plain rows, and unpacked from them. Blackhole's unpacker
// interleaves the faces, which only the moves from a source register can sort out.
constexpr bool CanUntilize(DataFormat format) {
  return !IsBlockFloat(format) && format != DataFormat::kU8;
}
constexpr bool CanTilize(Architecture architecture, DataFormat format) {
  const bool has_words = format == DataFormat::kF32 || format == DataFormat::kU32;
  return CanUntilize(format) && (architecture == Architecture::kWormhole || !has_words);
}
// The unpacker's step from row to row has 16 bits.
inline constexpr int64_t kWidestStrip = 511;

// Which part of a tile is repeated over all of it.
enum class Broadcast : uint8_t { kNone, kFirstRow, kFirstColumn, kFirstElement };

// What the packer does with a tile. All but kRaw round to bf16 as kRoundToBf16 does, so they lose a
// NaN. kRelu writes 0 for what has a minus sign. kRaw copies 16 bits that were stored or copied
// raw.
enum class Packing : uint8_t { kOverwrite, kAdd, kRelu, kRaw };

// A statement's argument that says how to pack.
struct PackMode {
  Packing packing = Packing::kOverwrite;
  uint16_t ceiling = 0;  // If not 0, a positive bf16 that kRelu writes for whatever is larger.

  static PackMode Decode(int64_t argument) {
    return {static_cast<Packing>(argument & 0xff), static_cast<uint16_t>(argument >> 8)};
  }
  int32_t Encode() const { return static_cast<int>(packing) | ceiling << 8; }
};

// The host's encoder of the block-float formats, and the unpacker's decoder. To that, the largest
// exponent is one like any other. `values` are in tile order.
void EncodeBlockFloatTile(DataFormat format, const float* values, std::byte* tile);
void DecodeBlockFloatTile(DataFormat format, const std::byte* tile, float* values);
// The packer's encoder, which rounds ties away from zero, and then truncates to bfp4.
void PackBlockFloatTile(DataFormat format, const float* values, std::byte* tile);

// How many partial products the matrix unit adds for each product.
enum class Fidelity : uint8_t { kLoFi = 1, kHiFi2, kHiFi3, kHiFi4 };

absl::string_view Name(Fidelity fidelity);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_KERNEL_TILE_H_
