#include "backends/tensix/nest/stages/epilogue.h"

#include <algorithm>

namespace tilewright::tensix {
namespace {

using Phase = Stage::Phase;

// Whether it copies the sums as they are to its first slots, before all else and never again.
bool BeginsWith(const Body& body, int sums, int tiles) {
  for (int i = 0; i < std::ssize(body.operations); ++i) {
    const Body::Operation& operation = body.operations[i];
    const Body::Copy& copy = operation.copy;
    const bool copies_sums = operation.kind == Body::Operation::Kind::kCopy && copy.value == sums;
    if (copies_sums != (i < tiles)) return false;
    if (copies_sums && (operation.slot != i || copy.tile != i || copy.transpose ||
                        copy.broadcast != Broadcast::kNone))
      return false;
  }
  return std::ssize(body.operations) >= tiles;
}

bool BeginsWith(const TileCode& code, int sums) {
  return BeginsWith(code.interior, sums, 1) &&
         (!code.at_edge || BeginsWith(*code.at_edge, sums, 1)) &&
         (!code.pair || BeginsWith(*code.pair, sums, 2));
}

// An update runs after the whole carried block. It can run early only if it reads no input, since
// the reader keeps to the usual order.
bool MayRunBeside(const Nest& nest, const Stage& product, const Stage& map) {
  if (product.phase == map.phase) return true;
  return product.phase == Phase::kInside && map.phase == Phase::kUpdate &&
         std::ranges::none_of(map.reads, [&](int read) {
           return nest.values[read].source == Value::Source::kInput;
         });
}

std::optional<int> EpilogueOf(const Nest& nest, int s) {
  const Stage& product = nest.stages[s];
  const int sums = product.results[0];
  const auto reads_sums = [&](const Stage& stage) {
    return std::ranges::count(stage.reads, sums) > 0;
  };
  if (product.contraction()->is_rounded || product.contraction()->lesser_products > 0 ||
      std::ranges::count_if(nest.stages, reads_sums) != 1)
    return std::nullopt;
  const auto map = std::ranges::find_if(nest.stages, reads_sums);
  // The stages between run while the product is in its last block.
  const bool is_interrupted =
      std::any_of(nest.stages.begin() + s + 1, map, [&](const Stage& other) {
        return other.contraction() != nullptr || (other.loops() & product.reduced) != 0;
      });
  if (is_interrupted || map->map() == nullptr || map->parallel != product.parallel ||
      !MayRunBeside(nest, product, *map) || !BeginsWith(*map->tile_code(), sums))
    return std::nullopt;
  return static_cast<int>(map - nest.stages.begin());
}

}  // namespace

void FindEpilogues(Nest& nest) {
  for (int s = 0; s < std::ssize(nest.stages); ++s) {
    if (auto* work = std::get_if<ContractionWork>(&nest.stages[s].work))
      work->epilogue = EpilogueOf(nest, s);
  }
}

}  // namespace tilewright::tensix
