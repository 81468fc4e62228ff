#include "backends/tensix/nest/stages/vector_stages.h"

#include "backends/tensix/vector/repeated_lanes.h"

namespace tilewright::tensix {
namespace {

// The short routines have no loop, and so are longer. A compute thread has room for about 5,000
// instructions, and this many of them may go to that.
constexpr int64_t kMostInstructions = 1280;
// A smaller gain is not worth that room.
constexpr int64_t kLeastCyclesSaved = 64;

// Returns whether it changed anything.
bool Shorten(Body& body, lanes::Repetition repetition, int64_t& room) {
  const int64_t room_before = room;
  for (Body::Operation& operation : body.operations) {
    if (!operation.is_routine()) continue;
    std::optional<VectorRoutine> straight = WithoutRepeatedPasses(operation.routine, repetition);
    if (!straight || std::ssize(straight->body) > room ||
        straight->Cycles() + kLeastCyclesSaved > operation.routine.Cycles())
      continue;
    room -= std::ssize(straight->body);
    operation.routine = *std::move(straight);
  }
  return room < room_before;
}

}  // namespace

void ShortenMapsOfVectors(Nest& nest) {
  int64_t room = kMostInstructions;
  for (Stage& stage : nest.stages) {
    auto* map = std::get_if<MapWork>(&stage.work);
    if (map == nullptr || (stage.row >= 0 && stage.column >= 0)) continue;
    TileCode& code = map->tile_code;
    if (!Shorten(code.interior, {stage.row < 0, stage.column < 0}, room)) continue;
    code.pair.reset();
    code.paired_along = kNoVariable;
  }
}

}  // namespace tilewright::tensix
