#include "tuning/precision/rounding.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "backends/tensix/arithmetic/matrix_unit.h"
#include "backends/tensix/kernel/tile.h"
#include "hlo/index/tiling.h"
#include "xla/division.h"
#include "xla/literal_ops.h"
#include "xla/parallel.h"

namespace tilewright::tuning {
namespace {

using tensix::kFaceSide;
using tensix::kTileElements;
using TileValues = std::array<float, kTileElements>;

constexpr int64_t kBlocksPerTile = kTileElements / kFaceSide;

void RoundTile(Rounding rounding, TileValues& values) {
  if (rounding == Rounding::kBfp8 || rounding == Rounding::kBfp4) {
    const auto format =
        rounding == Rounding::kBfp8 ? tensix::DataFormat::kBfp8 : tensix::DataFormat::kBfp4;
    std::array<std::byte, sizeof(TileValues)> page;
    tensix::EncodeBlockFloatTile(format, values.data(), page.data());
    tensix::DecodeBlockFloatTile(format, page.data(), values.data());
    return;
  }
  using Side = tensix::Factor::Side;
  auto tile = std::bit_cast<tensix::Tile>(values);
  tensix::TruncateForIdealProduct(
      rounding == Rounding::kLeftFactorAtLoFi ? Side::kLeft : Side::kRight, tensix::Fidelity::kLoFi,
      tile);
  values = std::bit_cast<TileValues>(tile);
}

// Each row starts a new block.
void RoundRows(absl::Span<float> values, int64_t row_length, Rounding rounding, int threads) {
  const int64_t blocks_per_row = CeilDivide(row_length, kFaceSide);
  const int64_t blocks = std::ssize(values) / row_length * blocks_per_row;
  ParallelForRanges(blocks, kBlocksPerTile, threads, [&](int64_t begin, int64_t end) {
    TileValues tile = {};
    const auto for_each_finite = [&](auto&& visit) {
      for (int64_t block = begin; block < end; ++block) {
        const int64_t column = block % blocks_per_row * kFaceSide;
        float* first = &values[block / blocks_per_row * row_length + column];
        for (int64_t i = 0; i < std::min(kFaceSide, row_length - column); ++i) {
          if (std::isfinite(first[i])) visit(first[i], tile[(block - begin) * kFaceSide + i]);
        }
      }
    };
    for_each_finite([](float value, float& in_tile) { in_tile = value; });
    RoundTile(rounding, tile);
    for_each_finite([](float& value, float in_tile) { value = in_tile; });
  });
}

}  // namespace

Literal Round(const Literal& array, Rounding rounding, const Shape& stored, int threads) {
  const Shape& shape = array.shape();
  if (!shape.is_array() || !IsFloat(shape.type()) || shape.element_count() == 0) return array;
  Tiling tiling = Tiling::Of(stored);
  const bool has_blocks =
      tiling.is_tiled() && (rounding == Rounding::kBfp8 || rounding == Rounding::kBfp4);
  const int64_t row_length =
      has_blocks ? Product(Pick(shape.dims(), tiling.columns())) : shape.element_count();
  if (!has_blocks) std::ranges::sort(tiling.order);
  Literal physical =
      Transpose(Convert(array, ElementType::kF32, threads), tiling.order, threads).Unshared();
  RoundRows(physical.mutable_data<float>(), row_length, rounding, threads);
  return Convert(Transpose(physical, InversePermutation(tiling.order), threads), shape.type(),
                 threads);
}

}  // namespace tilewright::tuning
