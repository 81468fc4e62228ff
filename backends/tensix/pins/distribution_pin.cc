#include "backends/tensix/pins/distribution_pin.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace tilewright::tensix {
namespace {

int64_t PlacesIn(MemoryKind memory, const Resources& grid) {
  return memory == MemoryKind::kL1 ? grid.cores() : grid.device->dram_banks;
}

Shards Completed(Shards shards, const PageGrid& pages) {
  if (shards.rows == 0) shards.rows = std::max<int64_t>(pages.rows, 1);
  if (shards.columns == 0) shards.columns = std::max<int64_t>(pages.columns, 1);
  if (shards.column_step == 0) shards.column_step = 1;
  if (shards.row_step == 0)
    shards.row_step = shards.column_step * CeilDivide(pages.columns, shards.columns);
  return shards;
}

std::string Field(absl::string_view name, int64_t value, bool is_needed) {
  return is_needed ? absl::StrCat(" ", name, ": ", value) : "";
}

std::string ShardsPin(const Distribution& distribution) {
  const Shards& shards = *distribution.shards;
  const Shards usual =
      Completed({shards.rows, shards.columns, 0, shards.column_step}, distribution.pages);
  return absl::StrCat(
      " shards {", Field("rows", shards.rows, shards.row_step != 0),
      Field("columns", shards.columns, shards.column_step != 0),
      Field("row_step", shards.row_step, shards.row_step != 0 && shards.row_step != usual.row_step),
      Field("column_step", shards.column_step, shards.column_step > 1), " }");
}

}  // namespace

std::optional<Distribution> DistributionPin::For(PageGrid pages, const Resources& grid) const {
  CoreOrder order = cores;
  if (order.across == 0) order.across = std::max(grid.grid_x / order.width, 1);
  if (shards && pages.count() > 0)
    return Distribution::Sharded(pages, memory, Completed(*shards, pages), order);
  if (run == 0 && memory == MemoryKind::kL1) return std::nullopt;
  return Distribution::Interleaved(pages, memory, places == 0 ? PlacesIn(memory, grid) : places,
                                   order, std::max<int64_t>(run, 1));
}

std::string ToPin(const Distribution& distribution, const Resources& grid) {
  const auto& [memory, pages, places, cores, shards, pitch, run] = distribution;
  std::string text = memory == MemoryKind::kL1 ? "memory: L1" : "memory: DRAM";
  if (distribution == DistributionPin{memory}.For(pages, grid)) return text;
  text += shards ? ShardsPin(distribution)
                 : absl::StrCat(" interleaved {", Field("run", run, run != 1),
                                Field("places", places, true), " }");
  if (memory == MemoryKind::kDram || cores == grid.row_by_row().Simplified(places)) return text;
  return absl::StrCat(text, " cores {", Field("width", cores.width, cores.width != 1),
                      Field("height", cores.height, cores.height != 1),
                      Field("across", cores.across, true), " }");
}

}  // namespace tilewright::tensix
