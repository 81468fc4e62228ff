#include "hlo/mlir/to_hlo/locations.h"

#include <string>
#include <vector>

#include "absl/strings/strip.h"

namespace tilewright::mlir {
namespace {

using Kind = Attribute::Kind;

// Of wrappers around a location. It ends a walk round a cycle.
constexpr int kMostWrappers = 16;

bool Is(const Attribute* location, Kind kind) {
  return location != nullptr && location->kind == kind;
}

const Attribute* Inside(const Attribute& named) {
  return named.items.size() > 1 ? named.items[1] : nullptr;
}

// Of several that were merged, the first.
const Attribute* Unfused(const Attribute* location) {
  for (int i = 0; i < kMostWrappers && Is(location, Kind::kFused); ++i)
    location = location->items.empty() ? nullptr : location->items[0];
  return location;
}

int64_t IdOf(absl::string_view name, absl::flat_hash_map<absl::string_view, int64_t>& ids,
             std::vector<std::string>& table) {
  const auto [place, is_new] = ids.try_emplace(name, std::ssize(table) + 1);
  if (is_new) table.emplace_back(name);
  return place->second;
}

}  // namespace

Metadata LocationConverter::Convert(const Attribute* location) {
  Metadata metadata;
  location = Unfused(location);
  if (Is(location, Kind::kNamed)) {
    absl::string_view name = location->items[0]->text;
    if (absl::ConsumeSuffix(&name, ":")) {
      metadata.op_type = std::string(name);
      location = Inside(*location);
    }
  }
  if (Is(location, Kind::kNamed)) {
    metadata.op_name = std::string(location->items[0]->text);
    location = Unfused(Inside(*location));
  }
  metadata.stack_frame_id = FrameOf(location);
  return metadata;
}

int64_t LocationConverter::FrameOf(const Attribute* stack) {
  std::vector<const Attribute*> unseen;
  while (stack != nullptr && frame_ids_.try_emplace(stack, 0).second) {
    unseen.push_back(stack);
    stack = Is(stack, Kind::kCallSite) ? stack->items[1] : nullptr;
  }
  int64_t frame = stack == nullptr ? 0 : frame_ids_[stack];
  for (; !unseen.empty(); unseen.pop_back()) {
    if (const int64_t place = PlaceOf(unseen.back()); place != 0) {
      tables_.frames.push_back({place, frame});
      frame = std::ssize(tables_.frames);
    }
    frame_ids_[unseen.back()] = frame;
  }
  return frame;
}

int64_t LocationConverter::PlaceOf(const Attribute* frame) {
  absl::string_view function;
  for (int i = 0; i < kMostWrappers && (Is(frame, Kind::kCallSite) || Is(frame, Kind::kNamed));
       ++i) {
    if (frame->kind == Kind::kNamed) function = frame->items[0]->text;
    frame = frame->kind == Kind::kNamed ? Inside(*frame) : frame->items[0];
  }
  if (!Is(frame, Kind::kFileRange)) return 0;
  const int64_t file_id = IdOf(frame->items[0]->text, file_ids_, tables_.file_names);
  const int64_t function_id = IdOf(function, function_ids_, tables_.function_names);
  const Dims& range = frame->integers;
  const auto [place, is_new] = place_ids_.try_emplace(Join({file_id, function_id}, range),
                                                      std::ssize(tables_.locations) + 1);
  if (is_new)
    tables_.locations.push_back({file_id, function_id, range[0], range[2], range[1], range[3]});
  return place->second;
}

}  // namespace tilewright::mlir
