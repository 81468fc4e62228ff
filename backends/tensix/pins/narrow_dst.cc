#include "backends/tensix/pins/narrow_dst.h"

#include <algorithm>

namespace tilewright::tensix {
namespace {

bool IsNarrowFloat(DataFormat format) { return IsFloat(format) && format != DataFormat::kF32; }

bool Tolerates(const Body& body) { return !body.needs_wide_dst; }

bool Tolerates(const TileCode& tile_code) {
  return Tolerates(tile_code.interior) && (!tile_code.at_edge || Tolerates(*tile_code.at_edge)) &&
         (!tile_code.pair || Tolerates(*tile_code.pair));
}

bool Tolerates(const PlacedNest& placed, const Stage& stage) {
  if (const ContractionWork* contraction = stage.contraction()) {
    return std::ranges::all_of(contraction->prologues, [](const ContractionWork::Prologue& p) {
      return Tolerates(p.tile_code);
    });
  }
  if (const ReductionWork* reduction = stage.reduction()) {
    return Tolerates(reduction->initial) && Tolerates(reduction->next_states) &&
           std::ranges::all_of(reduction->combiners,
                               [](std::optional<VectorOp> op) { return !op || GivesFloat(*op); });
  }
  return Tolerates(stage.map()->tile_code) &&
         (stage.output() == nullptr || IsNarrowFloat(placed.PlacementOf(stage).format));
}

}  // namespace

bool ToleratesNarrowDst(const PlacedNest& placed) {
  auto fits = [&](const Value& value) {
    const DataFormat format = placed.FormatOf(value);
    return value.source == Value::Source::kInput ? IsNarrowFloat(format) : IsFloat(format);
  };
  return std::ranges::all_of(placed.nest.values, fits) &&
         std::ranges::all_of(placed.nest.stages,
                             [&](const Stage& stage) { return Tolerates(placed, stage); });
}

}  // namespace tilewright::tensix
