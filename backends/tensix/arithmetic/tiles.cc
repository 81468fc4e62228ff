#include "backends/tensix/arithmetic/tiles.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/tensix/arithmetic/tiles.cc"
#include "hwy/foreach_target.h"
// Only after foreach_target.h.
#include "backends/tensix/arithmetic/lanes-inl.h"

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

template <typename Stored, typename Convert>
HWY_INLINE void UnpackAs(const std::byte* bytes, Tile& tile, Convert convert) {
  ForEachRun([&](int64_t from, int64_t to) HWY_ATTR {
    hn::Store(convert(LoadWidened<Stored>(bytes, from)), kWords, tile.words + to);
  });
}

void UnpackWords(const std::byte* bytes, Tile& tile) {
  UnpackAs<uint32_t>(bytes, tile, [](Words x) HWY_ATTR { return x; });
}

// DecodeBlockFloatTile for the format in which whole models run.
void UnpackBfp8(const std::byte* bytes, Tile& tile) {
  ForEachRun([&](int64_t from, int64_t to) HWY_ATTR {
    const Words scale = Word((static_cast<uint32_t>(bytes[from / kFaceSide]) - 133) << 23);
    const Words codes = LoadWidened<uint8_t>(bytes + kTileElements / kFaceSide, from);
    const Words sign = hn::ShiftLeft<24>(codes & Word(0x80));
    const Words magnitude = AsWords(hn::ConvertTo(kFloats, AsInts(codes & Word(0x7f))));
    const Words size =
        hn::IfThenElse(magnitude == Word(0), AsWords(SignOf(sign)) & Word(0x7f800000),
                       (magnitude + scale) & Word(0x7fffffff));
    hn::Store(size | sign, kWords, tile.words + to);
  });
}

void UnpackTile(DataFormat format, const std::byte* bytes, Tile& tile) {
  switch (format) {
    case DataFormat::kF32:
    case DataFormat::kU32:
      return UnpackWords(bytes, tile);
    case DataFormat::kBf16:
    case DataFormat::kF16:
    case DataFormat::kU16:
      return UnpackAs<uint16_t>(bytes, tile, [](Words x) HWY_ATTR { return hn::ShiftLeft<16>(x); });
    case DataFormat::kU8:
      return UnpackAs<uint8_t>(bytes, tile, [](Words x) HWY_ATTR {
        return hn::IfThenZeroElse(x == Word(0), hn::ShiftLeft<13>(x) | Word(16 << 23));
      });
    case DataFormat::kBfp8:
      return UnpackBfp8(bytes, tile);
    case DataFormat::kBfp4: {
      std::array<float, kTileElements> values;
      DecodeBlockFloatTile(format, bytes, values.data());
      return UnpackWords(reinterpret_cast<const std::byte*>(values.data()), tile);
    }
  }
}

void UnpackRawTile(const std::byte* bytes, Tile& tile) {
  UnpackAs<uint16_t>(bytes, tile, [](Words x) HWY_ATTR { return FromRaw(hn::ShiftLeft<16>(x)); });
}

// `convert` gets each vector of the tile, and the position at which it will be stored.
template <typename Stored, typename Convert>
HWY_INLINE void PackAs(const Tile& tile, std::byte* bytes, Convert convert) {
  ForEachRun([&](int64_t to, int64_t from) HWY_ATTR {
    StoreNarrowed<Stored>(convert(LoadWords(tile.words + from), to), bytes, to);
  });
}

HWY_INLINE Words Rectified(Words x, Packing packing) {
  return packing == Packing::kRelu ? hn::AndNot(AsWords(SignOf(x)), x) : x;
}

HWY_INLINE Words SignedZeroForSubnormal(Words x) {
  return (x & Word(0x80000000)) | WithoutSubnormals(x);
}

HWY_INLINE Words SumInL1(Words held, Words x) {
  const Words sum =
      AsWords(AsFloats(SignedZeroForSubnormal(held)) + AsFloats(SignedZeroForSubnormal(x)));
  return hn::IfThenElse(IsNan(sum), Word(0x7fc00000), SignedZeroForSubnormal(sum));
}

// It rounds to nearest even. A NaN that L1 holds counts as a number just short of infinity.
HWY_INLINE Words Bf16SumInL1(Words held, Words x) {
  const Words of_nan =
      hn::IfThenElse((x & Word(0x7fffffff)) == Word(0x7f800000), x, held & Word(0xff800000));
  const Words sum = hn::IfThenElse(IsNan(held), of_nan, SumInL1(held, x));
  return sum + Word(0x7fff) + (hn::ShiftRight<16>(sum) & Word(1));
}

void PackWords(const Tile& tile, Packing packing, std::byte* bytes) {
  PackAs<uint32_t>(tile, bytes, [&](Words x, int64_t to) HWY_ATTR {
    return packing == Packing::kAdd ? SumInL1(LoadWidened<uint32_t>(bytes, to), x)
                                    : Rectified(x, packing);
  });
}

void PackHalfWords(const Tile& tile, Packing packing, std::byte* bytes) {
  PackAs<uint16_t>(tile, bytes, [&](Words x, int64_t to) HWY_ATTR {
    if (packing == Packing::kRaw) return hn::ShiftRight<16>(ToRaw(x));
    x = Rectified(WithoutSubnormals(RoundToBf16(x)), packing);
    if (packing == Packing::kAdd)
      x = Bf16SumInL1(hn::ShiftLeft<16>(LoadWidened<uint16_t>(bytes, to)), x);
    return hn::ShiftRight<16>(x);
  });
}

void PackTile(const Tile& tile, DataFormat format, Packing packing, std::byte* bytes) {
  switch (format) {
    case DataFormat::kF32:
    case DataFormat::kU32:
      return PackWords(tile, packing, bytes);
    case DataFormat::kBf16:
    case DataFormat::kF16:
    case DataFormat::kU16:
      return PackHalfWords(tile, packing, bytes);
    case DataFormat::kU8:
      return PackAs<uint8_t>(tile, bytes, [](Words x, int64_t /*to*/) HWY_ATTR {
        return AsWords(hn::Min(hn::Max(AsInts(x), Int(0)), Int(255)));
      });
    case DataFormat::kBfp8:
    case DataFormat::kBfp4: {
      std::array<float, kTileElements> values;
      PackWords(tile, packing, reinterpret_cast<std::byte*>(values.data()));
      return PackBlockFloatTile(format, values.data(), bytes);
    }
  }
}

void BroadcastTile(Broadcast broadcast, Tile& tile) {
  for (int64_t row = 0; row < kTileSide; ++row) {
    const Words first =
        Word(tile.words[broadcast == Broadcast::kFirstColumn ? row * kTileSide : 0]);
    for (int64_t column = 0; column < kTileSide; column += kLanes) {
      hn::Store(broadcast == Broadcast::kFirstRow ? hn::Load(kWords, tile.words + column) : first,
                kWords, tile.words + row * kTileSide + column);
    }
  }
}

bool HasMagnitudeAbove(const Tile& tile, int32_t limit, Extent extent) {
  Ints largest = Int(0);
  for (int64_t i = 0; i < kTileElements; i += kLanes)
    largest = hn::Max(largest, AsInts(LoadWords(tile.words + i) & Word(0x7fffffff)));
  if (hn::AllFalse(kInts, largest > Int(limit))) return false;
  for (int64_t i = 0; i < kTileElements; ++i) {
    if (static_cast<int32_t>(tile.words[i] & 0x7fffffff) > limit && extent.Holds(i)) return true;
  }
  return false;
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
HWY_EXPORT(BroadcastTile);
HWY_EXPORT(UnpackRawTile);
HWY_EXPORT(HasMagnitudeAbove);

void Unpack(DataFormat format, const std::byte* bytes, Tile& tile) {
  HWY_DYNAMIC_DISPATCH(UnpackTile)(format, bytes, tile);
}

void UnpackRaw(const std::byte* bytes, Tile& tile) {
  HWY_DYNAMIC_DISPATCH(UnpackRawTile)(bytes, tile);
}

void Pack(const Tile& tile, DataFormat format, Packing packing, std::byte* bytes) {
  HWY_DYNAMIC_DISPATCH(PackTile)(tile, format, packing, bytes);
}

void ApplyBroadcast(Broadcast broadcast, Tile& tile) {
  if (broadcast != Broadcast::kNone) HWY_DYNAMIC_DISPATCH(BroadcastTile)(broadcast, tile);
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

bool HasNan(const Tile& tile, Extent extent) {
  return HWY_DYNAMIC_DISPATCH(HasMagnitudeAbove)(tile, 0x7f800000, extent);
}

bool HasInfinityOrNan(const Tile& tile, Extent extent) {
  return HWY_DYNAMIC_DISPATCH(HasMagnitudeAbove)(tile, 0x7f7fffff, extent);
}

}  // namespace tilewright::tensix
#endif  // HWY_ONCE
