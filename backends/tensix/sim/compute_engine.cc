#include "backends/tensix/sim/compute_engine.h"

#include <array>

namespace tilewright::tensix {
namespace {

// A block has at most 16 tiles, so its shorter side has no more than this.
constexpr int kLongestShortSide = 4;

StoredTile Nth(StoredTile first, int64_t n) {
  return {first.format, first.bytes + n * TileBytes(first.format)};
}

}  // namespace

Tile& ComputeEngine::Slot(int64_t slot) {
  if ((valid_slots_ >> slot & 1) == 0) dst_[slot] = {};
  return Overwritten(slot);
}

Tile& ComputeEngine::Overwritten(int64_t slot) {
  valid_slots_ |= 1U << slot;
  return dst_[slot];
}

Extent ComputeEngine::ExtentOf(int64_t row, int64_t column) const {
  return {extent_.rows - row * kTileSide, extent_.columns - column * kTileSide};
}

void ComputeEngine::Watch(const Tile& tile, Extent extent) {
  hazards_.has_non_finite = hazards_.has_non_finite || HasInfinityOrNan(tile, extent);
}

void ComputeEngine::Copy(StoredTile tile, int64_t slot, Broadcast broadcast, bool transpose,
                         bool is_raw) {
  Tile& to = Overwritten(slot);
  is_raw ? UnpackRaw(tile.bytes, to) : Unpack(tile.format, tile.bytes, to);
  ApplyBroadcast(broadcast, to);
  if (transpose) Transpose(to);
}

void ComputeEngine::UnpackFactor(StoredTile stored, Factor::Side side, bool transpose,
                                 Extent extent, Factor& factor) {
  Unpack(stored.format, stored.bytes, factor.tile);
  if (transpose) Transpose(factor.tile);
  Watch(factor.tile, extent);
  if (!is_ideal_) {
    factor.Prepare(side, fidelity_);
  } else if (stored.format == DataFormat::kF32 || fidelity_ < Fidelity::kHiFi3) {
    TruncateForIdealProduct(side, fidelity_, factor.tile);
  }
}

void ComputeEngine::Matmul(StoredTile a, StoredTile b, int64_t slot, int64_t rows, int64_t columns,
                           int64_t a_stride, bool transpose_b) {
  const auto unpack_left = [&](int64_t row, Factor& factor) {
    UnpackFactor(Nth(a, row * a_stride), Factor::Side::kLeft, false,
                 {.rows = ExtentOf(row, 0).rows}, factor);
  };
  const auto unpack_right = [&](int64_t column, Factor& factor) {
    UnpackFactor(Nth(b, column), Factor::Side::kRight, transpose_b,
                 {.columns = ExtentOf(0, column).columns}, factor);
  };
  const auto multiply = [&](int64_t row, int64_t column, const Factor& left, const Factor& right) {
    Tile& sum = Slot(slot + row * columns + column);
    if (is_ideal_)
      return MultiplyAccumulateIdeally(left.tile, right.tile, matrix_unit_.wide_dst, sum);
    hazards_.errata +=
        matrix_unit_.MultiplyAccumulate(left, right, fidelity_, ExtentOf(row, column), sum);
    Watch(sum, ExtentOf(row, column));
  };
  std::array<Factor, kLongestShortSide> kept;
  Factor passing;
  const bool keeps_left = rows <= columns;
  for (int64_t i = 0; i < std::min(rows, columns); ++i)
    keeps_left ? unpack_left(i, kept[i]) : unpack_right(i, kept[i]);
  for (int64_t j = 0; j < std::max(rows, columns); ++j) {
    keeps_left ? unpack_right(j, passing) : unpack_left(j, passing);
    for (int64_t i = 0; i < std::min(rows, columns); ++i)
      keeps_left ? multiply(i, j, kept[i], passing) : multiply(j, i, passing, kept[i]);
  }
}

void ComputeEngine::Elementwise(Op op, StoredTile a, StoredTile b, int64_t slot,
                                Broadcast broadcast) {
  Tile first;
  Tile second;
  Unpack(a.format, a.bytes, first);
  Unpack(b.format, b.bytes, second);
  ApplyBroadcast(broadcast, second);
  if (op == Op::kSubtractTiles) {
    for (uint32_t& word : second.words) word ^= 0x80000000;
  }
  const bool accumulates = op == Op::kAccumulateSums || op == Op::kAccumulateProducts;
  if (!accumulates) valid_slots_ &= ~(1U << slot);
  Tile& result = Slot(slot);
  for (const Tile* operand : {&first, &second, &result}) Watch(*operand, extent_);
  if (op == Op::kMultiplyTiles || op == Op::kAccumulateProducts) {
    hazards_.errata += matrix_unit_.AccumulateProducts(
        first, second, accumulates ? Fidelity::kHiFi4 : fidelity_, extent_, result);
  } else {
    hazards_.errata += matrix_unit_.AccumulateSums(first, second, extent_, result);
  }
  Watch(result, extent_);
}

void ComputeEngine::RunRoutine(const VectorRoutine& routine, absl::Span<const uint32_t> scalars) {
  for (const VectorInstruction& instruction : routine.body) {
    if (ReachesDst(instruction.opcode)) Slot(instruction.immediate / kPassesPerTile);
  }
  vector_unit_.Run(routine, scalars, dst_);
}

void ComputeEngine::PackTile(int64_t slot, StoredTile tile, PackMode mode) {
  const Packing packing = mode.packing;
  const bool rounds =
      IsFloat(tile.format) && tile.format != DataFormat::kF32 && packing != Packing::kRaw;
  if ((rounds || packing == Packing::kRelu) && !hazards_.has_non_finite)
    hazards_.has_non_finite = HasNan(Slot(slot), extent_);
  if (mode.ceiling == 0) return Pack(Slot(slot), tile.format, packing, tile.bytes);
  // The packer compares the upper 19 bits.
  const int32_t ceiling = mode.ceiling << 16;
  Tile clamped = Slot(slot);
  for (uint32_t& word : clamped.words)
    word = static_cast<int32_t>(word) >> 13 > ceiling >> 13 ? ceiling : word;
  Pack(clamped, tile.format, packing, tile.bytes);
}

}  // namespace tilewright::tensix
