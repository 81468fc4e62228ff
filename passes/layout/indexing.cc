#include "passes/layout/indexing.h"

#include <algorithm>
#include <ranges>

#include "hlo/index/tiling.h"

namespace tilewright::layout {
namespace {

// Elements move about this many times as slowly, one face row at a time, as whole pages do.
constexpr int64_t kSlownessOfFaceRows = 16;
constexpr int64_t kShortestRun = Tiling::kSide / 2;

// How much of each dimension of the table one index reaches.
Dims WindowOf(const Instruction& indexing) {
  if (const auto* gather = indexing.attributes_if<GatherDimensions>()) return gather->slice_sizes;
  const auto& dims = indexing.get<ScatterDimensions>();
  Dims window(indexing.operand(0).shape().rank(), 1);
  const Dims windowed =
      OtherDims(std::ssize(window), Join(dims.inserted_window_dims, dims.input_batching_dims));
  for (size_t i = 0; i < windowed.size(); ++i)
    window[windowed[i]] = indexing.operands().back()->shape().dim(dims.update_window_dims[i]);
  return window;
}

// Without those of size 1.
Dims FastestFirst(DimSpan order, DimSpan sizes) {
  Dims dims;
  std::ranges::copy_if(std::views::reverse(order), std::back_inserter(dims),
                       [&](int64_t d) { return sizes[d] != 1; });
  return dims;
}

}  // namespace

bool MovesWholeRows(const Instruction& indexing, DimSpan order) {
  const Shape& table = indexing.operand(0).shape();
  const Dims window = WindowOf(indexing);
  const Dims dims = FastestFirst(order, table.dims());
  const Dims& indexed = indexing.opcode() == Opcode::kGather
                            ? indexing.get<GatherDimensions>().start_index_map
                            : indexing.get<ScatterDimensions>().scatter_dims_to_operand_dims;
  return dims.size() >= 2 && BitWidth(table.type()) >= 16 &&
         window[dims[0]] == table.dim(dims[0]) && window[dims[0]] % Tiling::kSide == 0 &&
         window[dims[1]] == 1 && std::ranges::count(indexed, dims[1]) > 0;
}

bool MovesMuchOfItsTable(const Instruction& indexing) {
  const Instruction& moved =
      indexing.opcode() == Opcode::kGather ? indexing : *indexing.operands().back();
  return moved.shape().element_count() >=
         indexing.operand(0).shape().element_count() / kSlownessOfFaceRows;
}

std::optional<Dims> OrderWithRuns(const Instruction& gather, DimSpan order) {
  const Dims window = WindowOf(gather);
  const Dims dims = FastestFirst(order, gather.operand(0).shape().dims());
  const auto* along =
      std::ranges::find_if(dims, [&](int64_t d) { return window[d] >= kShortestRun; });
  if (along == dims.end() || window[dims[0]] > 1 || !MovesMuchOfItsTable(gather))
    return std::nullopt;
  Dims better(order.begin(), order.end());
  better.erase(std::ranges::find(better, *along));
  better.push_back(*along);
  return better;
}

}  // namespace tilewright::layout
