#include "backends/tensix/sim/tile_math.h"

#include <array>
#include <bit>

#include "xla/float_formats.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/tensix/sim/tile_math.cc"
#include "hwy/foreach_target.h"
// Only after foreach_target.h.
#include "backends/tensix/sim/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilewright::tensix::HWY_NAMESPACE {

// Calls visit(position in the stored tile, position in a Tile) for each vector of lanes.
template <typename Visit>
HWY_INLINE void ForEachRun(Visit visit) {
#pragma GCC unroll 4
  for (int64_t row = 0; row < kTileSide; ++row) {
    const int64_t start = PositionInTile(row, 0);
#pragma GCC unroll 4
    for (int64_t column = 0; column < kTileSide; column += kLanes) {
      visit(start + PositionInTile(0, column), row * kTileSide + column);
    }
  }
}

template <typename Stored>
HWY_INLINE Words LoadWidened(const std::byte* bytes, int64_t position) {
  const hn::Rebind<Stored, WordTag> tag;
  const auto stored = hn::LoadU(tag, reinterpret_cast<const Stored*>(bytes) + position);
  if constexpr (sizeof(Stored) == sizeof(uint32_t)) {
    return stored;
  } else {
    return hn::PromoteTo(kWords, stored);
  }
}

// Keeps the low bits.
template <typename Stored>
HWY_INLINE void StoreNarrowed(Words words, std::byte* bytes, int64_t position) {
  const hn::Rebind<Stored, WordTag> tag;
  Stored* const to = reinterpret_cast<Stored*>(bytes) + position;
  if constexpr (sizeof(Stored) == sizeof(uint32_t)) {
    hn::StoreU(words, tag, to);
  } else {
    hn::StoreU(hn::DemoteTo(tag, AsInts(words & Word(Stored(~0U)))), tag, to);
  }
}

template <typename Stored, int kShift = 0>
void UnpackAs(const std::byte* bytes, Tile& tile) {
  ForEachRun([&](int64_t from, int64_t to) HWY_ATTR {
    hn::Store(hn::ShiftLeft<kShift>(LoadWidened<Stored>(bytes, from)), kWords, tile.words + to);
  });
}

template <typename Stored>
void PackAs(const Tile& tile, std::byte* bytes) {
  ForEachRun([&](int64_t to, int64_t from) HWY_ATTR {
    StoreNarrowed<Stored>(hn::Load(kWords, tile.words + from), bytes, to);
  });
}

// DecodeBlockFloatTile for the format in which whole models run.
void UnpackBfp8(const std::byte* bytes, Tile& tile) {
  ForEachRun([&](int64_t from, int64_t to) HWY_ATTR {
    const auto exponent = static_cast<uint32_t>(bytes[from / kFaceSide]);
    const Floats scale =
        AsFloats(Word(exponent == 255 ? 0x7fc00000 : exponent << 23)) * Float(1.0F / 64);
    const Words codes = LoadWidened<uint8_t>(bytes + kTileElements / kFaceSide, from);
    const Floats magnitude = hn::ConvertTo(kFloats, AsInts(codes & Word(0x7f))) * scale;
    hn::Store(AsWords(magnitude) | hn::ShiftLeft<24>(codes & Word(0x80)), kWords, tile.words + to);
  });
}

void UnpackTile(DataFormat format, const std::byte* bytes, Tile& tile) {
  switch (format) {
    case DataFormat::kF32:
    case DataFormat::kU32:
      return UnpackAs<uint32_t>(bytes, tile);
    case DataFormat::kBf16:
      return UnpackAs<uint16_t, 16>(bytes, tile);
    case DataFormat::kU16:
      return UnpackAs<uint16_t>(bytes, tile);
    case DataFormat::kU8:
      return UnpackAs<uint8_t>(bytes, tile);
    case DataFormat::kBfp8:
      return UnpackBfp8(bytes, tile);
    case DataFormat::kF16:
      UnpackAs<uint16_t>(bytes, tile);
      for (uint32_t& word : tile.words) word = std::bit_cast<uint32_t>(F16ToFloat(word));
      return;
    case DataFormat::kBfp4: {
      std::array<float, kTileElements> values;
      DecodeBlockFloatTile(format, bytes, values.data());
      return UnpackAs<uint32_t>(reinterpret_cast<const std::byte*>(values.data()), tile);
    }
  }
}

// As FloatToF16, but a signalling NaN that came from an f16 stays as it was.
HWY_INLINE uint32_t F16Bits(uint32_t word) {
  const bool is_signalling = (word & 0x7fc00000) == 0x7f800000 && (word & 0x3fe000) != 0;
  return FloatToF16(std::bit_cast<float>(word)) ^ (is_signalling ? 0x200 : 0);
}

void PackTile(const Tile& tile, DataFormat format, std::byte* bytes) {
  switch (format) {
    case DataFormat::kF32:
    case DataFormat::kU32:
      return PackAs<uint32_t>(tile, bytes);
    case DataFormat::kU16:
      return PackAs<uint16_t>(tile, bytes);
    case DataFormat::kU8:
      return PackAs<uint8_t>(tile, bytes);
    case DataFormat::kBf16:
      return ForEachRun([&](int64_t to, int64_t from) HWY_ATTR {
        StoreNarrowed<uint16_t>(
            hn::ShiftRight<16>(RoundToBf16(hn::Load(kWords, tile.words + from))), bytes, to);
      });
    case DataFormat::kF16: {
      Tile halves;
      for (int i = 0; i < kTileElements; ++i) halves.words[i] = F16Bits(tile.words[i]);
      return PackAs<uint16_t>(halves, bytes);
    }
    case DataFormat::kBfp8:
    case DataFormat::kBfp4: {
      std::array<float, kTileElements> values;
      PackAs<uint32_t>(tile, reinterpret_cast<std::byte*>(values.data()));
      return PackBlockFloatTile(format, values.data(), bytes);
    }
  }
}

void SpreadTile(Spread spread, Tile& tile) {
  for (int64_t row = 0; row < kTileSide; ++row) {
    const Words first = Word(tile.words[spread == Spread::kFirstColumn ? row * kTileSide : 0]);
    for (int64_t column = 0; column < kTileSide; column += kLanes) {
      hn::Store(spread == Spread::kFirstRow ? hn::Load(kWords, tile.words + column) : first, kWords,
                tile.words + row * kTileSide + column);
    }
  }
}

void TruncateTile(int mantissa_bits, Tile& tile) {
  const Words kept = Word(~0U << (23 - mantissa_bits));
  for (int64_t i = 0; i < kTileElements; i += kLanes) {
    const Words x = hn::Load(kWords, tile.words + i);
    hn::Store(hn::IfThenElse(IsNan(x), x, x & kept), kWords, tile.words + i);
  }
}

// Sums for this many rows of two vectors stay in the host's registers.
constexpr int kPanelRows = kLanes == 16 ? 8 : 4;

template <int kTermsPerRounding>
HWY_INLINE void MultiplyPanel(const uint32_t* a, const uint32_t* b, uint32_t* sum) {
  Floats sums[kPanelRows][2];
#pragma GCC unroll 16
  for (int i = 0; i < kPanelRows * 2; ++i) {
    sums[i / 2][i % 2] = AsFloats(hn::Load(kWords, sum + i / 2 * kTileSide + i % 2 * kLanes));
  }
#pragma GCC unroll 4
  for (int k = 0; k < kTermsPerRounding; ++k) {
    const Floats left = AsFloats(hn::Load(kWords, b + k * kTileSide));
    const Floats right = AsFloats(hn::Load(kWords, b + k * kTileSide + kLanes));
#pragma GCC unroll 8
    for (int row = 0; row < kPanelRows; ++row) {
      const Floats factor = Float(std::bit_cast<float>(a[row * kTileSide + k]));
      sums[row][0] = Fma(factor, left, sums[row][0]);
      sums[row][1] = Fma(factor, right, sums[row][1]);
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < kPanelRows * 2; ++i) {
    const Words words = AsWords(sums[i / 2][i % 2]);
    hn::Store(kTermsPerRounding < kTileSide ? RoundToBf16(words) : words, kWords,
              sum + i / 2 * kTileSide + i % 2 * kLanes);
  }
}

template <int kTermsPerRounding>
void MultiplyPanels(const Tile& a, const Tile& b, Tile& sum) {
  for (int64_t k = 0; k < kTileSide; k += kTermsPerRounding) {
    for (int64_t row = 0; row < kTileElements; row += kPanelRows * kTileSide) {
      for (int64_t column = 0; column < kTileSide; column += 2 * kLanes) {
        MultiplyPanel<kTermsPerRounding>(a.words + row + k, b.words + k * kTileSide + column,
                                         sum.words + row + column);
      }
    }
  }
}

void MultiplyTiles(const Tile& a, const Tile& b, bool wide_dst, Tile& sum) {
  wide_dst ? MultiplyPanels<kTileSide>(a, b, sum) : MultiplyPanels<kFaceSide>(a, b, sum);
}

}  // namespace tilewright::tensix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewright::tensix {
namespace {

using Quad = uint32_t __attribute__((vector_size(16), may_alias));
using Block = std::array<uint32_t __attribute__((vector_size(16))), 4>;

Quad& QuadAt(Tile& tile, int row, int column) {
  return *reinterpret_cast<Quad*>(tile.words + row * kTileSide + column);
}

inline Block TransposedBlock(Tile& tile, int row, int column) {
  const Quad a = QuadAt(tile, row, column);
  const Quad b = QuadAt(tile, row + 1, column);
  const Quad c = QuadAt(tile, row + 2, column);
  const Quad d = QuadAt(tile, row + 3, column);
  const Quad ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
  const Quad ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
  const Quad cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
  const Quad cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
  return {__builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5),
          __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7),
          __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5),
          __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7)};
}

}  // namespace

HWY_EXPORT(UnpackTile);
HWY_EXPORT(PackTile);
HWY_EXPORT(SpreadTile);
HWY_EXPORT(TruncateTile);
HWY_EXPORT(MultiplyTiles);

void Unpack(DataFormat format, const std::byte* bytes, Tile& tile) {
  HWY_DYNAMIC_DISPATCH(UnpackTile)(format, bytes, tile);
}

void Pack(const Tile& tile, DataFormat format, std::byte* bytes) {
  HWY_DYNAMIC_DISPATCH(PackTile)(tile, format, bytes);
}

void ApplySpread(Spread spread, Tile& tile) {
  if (spread != Spread::kNone) HWY_DYNAMIC_DISPATCH(SpreadTile)(spread, tile);
}

void Transpose(Tile& tile) {
  for (int row = 0; row < kTileSide; row += 4) {
    for (int column = row; column < kTileSide; column += 4) {
      const Block upper = TransposedBlock(tile, row, column);
      const Block lower = TransposedBlock(tile, column, row);
      for (int i = 0; i < 4; ++i) {
        QuadAt(tile, column + i, row) = upper[i];
        QuadAt(tile, row + i, column) = lower[i];
      }
    }
  }
}

void Truncate(int mantissa_bits, Tile& tile) {
  HWY_DYNAMIC_DISPATCH(TruncateTile)(mantissa_bits, tile);
}

void MultiplyAccumulate(const Tile& a, const Tile& b, bool wide_dst, Tile& sum) {
  HWY_DYNAMIC_DISPATCH(MultiplyTiles)(a, b, wide_dst, sum);
}

}  // namespace tilewright::tensix
#endif  // HWY_ONCE
