#include "backends/tensix/pins/choices.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backends/tensix/emit/emitter.h"

namespace tilewright::tensix {
namespace {

using enum Choice::Kind;

// A pinned group may be larger than the grid, which Objection() then says.
int MostGroups(const Resources& resources, const Plan& plan) {
  return std::max(plan.RoomForGroups(resources), 1);
}

Dims FromOneTo(int64_t last) {
  Dims values = Sequence(last + 1);
  values.erase(values.begin());
  return values;
}

// The sizes of the parts when `total` is cut evenly. Large and small ones are all there, and those
// between thin out.
Dims EvenParts(int64_t total) {
  Dims sizes;
  for (int64_t n = 1; n <= total; n += 1 + n / 8)
    sizes.insert(sizes.end(), {CeilDivide(total, n), CeilDivide(total, CeilDivide(total, n))});
  for (int64_t n = 1; n <= total; n *= 2) sizes.push_back(CeilDivide(total, n));
  std::ranges::sort(sizes);
  sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());
  return sizes;
}

}  // namespace

absl::string_view FieldName(Choice::Kind kind) {
  constexpr absl::string_view kNames[] = {"split",
                                          "members_x",
                                          "members_y",
                                          "groups",
                                          "multicast_in_group",
                                          "multicast_across_groups",
                                          "all_send_in_group",
                                          "all_send_across_groups",
                                          "writer_multicast",
                                          "writer_helps",
                                          "epilogue_in_dst",
                                          "block",
                                          "stream_tiles",
                                          "input",
                                          "buffer_depth",
                                          "dst_bits"};
  return kNames[static_cast<int>(kind)];
}

VarSet LoopsOf(const PlacedNest& placed) {
  return placed.nest.shared | placed.inner | Only(placed.nest.graph.carried.variable);
}

VarSet BlockedLoops(const PlacedNest& placed) {
  return (LoopsOf(placed) & ~placed.inner) | placed.product_loops;
}

std::vector<Choice> ChoicesOf(const PlacedNest& placed) {
  const Nest& nest = placed.nest;
  std::vector<Choice> choices = {{kSplit}, {kMembersX}, {kMembersY}, {kGroups}};
  if (placed.product_loops != 0)
    choices.insert(choices.end(), {{kMulticastInGroup},
                                   {kMulticastAcrossGroups},
                                   {kAllSendInGroup},
                                   {kAllSendAcrossGroups},
                                   {kWriterMulticast}});
  if (placed.piecemeal_inputs != 0) choices.push_back({kWriterHelps});
  if (placed.has_epilogue) choices.push_back({kEpilogueInDst});
  for (const int v : Members(BlockedLoops(placed))) {
    if (nest.graph.variables[v].steps() > 1) choices.push_back({kBlock, v});
  }
  choices.push_back({kStreamTiles});
  for (int i = 0; i < std::ssize(nest.values); ++i) {
    if (nest.values[i].source == Value::Source::kInput) choices.push_back({kPromoted, i});
  }
  choices.insert(choices.end(), {{kBufferDepth}, {kDstBits}});
  return choices;
}

int64_t ValueOf(const Plan& plan, Choice choice) {
  switch (choice.kind) {
    case kSplit:
      return plan.split;
    case kMembersX:
      return plan.members_x;
    case kMembersY:
      return plan.members_y;
    case kGroups:
      return plan.most_groups;
    case kMulticastInGroup:
      return plan.multicast_in_group ? 1 : 0;
    case kMulticastAcrossGroups:
      return plan.multicast_across_groups ? 1 : 0;
    case kAllSendInGroup:
      return plan.all_send_in_group ? 1 : 0;
    case kAllSendAcrossGroups:
      return plan.all_send_across_groups ? 1 : 0;
    case kWriterMulticast:
      return static_cast<int64_t>(plan.writer_multicast);
    case kWriterHelps:
      return plan.writer_helps ? 1 : 0;
    case kEpilogueInDst:
      return plan.epilogue_in_dst ? 1 : 0;
    case kBlock:
      return plan.blocks[choice.index];
    case kStreamTiles:
      return plan.stream_tiles;
    case kPromoted:
      return static_cast<int64_t>(plan.promoted >> choice.index & 1);
    case kBufferDepth:
      return plan.depth;
    default:
      return plan.wide_dst ? 32 : 16;
  }
}

Plan With(const PlacedNest& placed, Plan plan, Choice choice, int64_t value) {
  const int small = static_cast<int>(value);
  switch (choice.kind) {
    case kSplit:
      plan.split = small;
      break;
    case kMembersX:
    case kMembersY:
      (choice.kind == kMembersX ? plan.members_x : plan.members_y) = small;
      plan.most_groups = MostGroups(placed.resources, plan);
      break;
    case kGroups:
      plan.most_groups = small;
      break;
    case kMulticastInGroup:
      plan.multicast_in_group = value != 0;
      break;
    case kMulticastAcrossGroups:
      plan.multicast_across_groups = value != 0;
      break;
    case kAllSendInGroup:
      plan.all_send_in_group = value != 0;
      break;
    case kAllSendAcrossGroups:
      plan.all_send_across_groups = value != 0;
      break;
    case kWriterMulticast:
      plan.writer_multicast = static_cast<Multicast>(value);
      break;
    case kWriterHelps:
      plan.writer_helps = value != 0;
      break;
    case kEpilogueInDst:
      plan.epilogue_in_dst = value != 0;
      break;
    case kBlock:
      plan.blocks[choice.index] = value;
      break;
    case kStreamTiles:
      plan.stream_tiles = value;
      break;
    case kPromoted:
      plan.promoted ^= static_cast<uint64_t>(value ^ ValueOf(plan, choice)) << choice.index;
      break;
    case kBufferDepth:
      plan.depth = small;
      break;
    case kDstBits:
      plan.wide_dst = value == 32;
  }
  return plan;
}

Dims Alternatives(const PlacedNest& placed, const Plan& plan, Choice choice) {
  switch (choice.kind) {
    case kSplit: {
      Dims loops = {kNoVariable};
      for (const int v : Members(LoopsOf(placed))) loops.push_back(v);
      return loops;
    }
    case kMembersX:
      return FromOneTo(placed.resources.grid_x);
    case kMembersY:
      return FromOneTo(placed.resources.grid_y);
    case kGroups:
      return EvenParts(MostGroups(placed.resources, plan));
    case kBlock:
      return EvenParts(plan.OwnSteps(placed.nest.graph, choice.index));
    case kStreamTiles:
      return {1, 2, 4, 8, 16, 32};
    case kWriterMulticast:
      return {0, 1, 2};
    case kBufferDepth:
      return {1, 2};
    case kDstBits:
      return {32};  // Less precision comes only on request.
    default:
      return {0, 1};
  }
}

Plan Tightened(const PlacedNest& placed, Plan plan) {
  const int groups = Schedule(placed, plan).groups();
  plan.most_groups = groups;
  for (const int v : Members(BlockedLoops(placed)))
    plan.blocks[v] = std::min(plan.blocks[v], plan.OwnSteps(placed.nest.graph, v));
  return plan;
}

std::string ToString(const Nest& nest, Choice choice, int64_t value) {
  const absl::string_view field = FieldName(choice.kind);
  const absl::string_view truth = value != 0 ? "true" : "false";
  switch (choice.kind) {
    case kSplit:
      return absl::StrCat(field, ": \"",
                          value < 0 ? std::string(kNoSplit) : LoopName(static_cast<int>(value)),
                          "\"");
    case kMulticastInGroup:
    case kMulticastAcrossGroups:
    case kAllSendInGroup:
    case kAllSendAcrossGroups:
    case kWriterHelps:
    case kEpilogueInDst:
      return absl::StrCat(field, ": ", truth);
    case kWriterMulticast:
      return absl::StrCat(field, ": ", std::array{"NONE", "IN_GROUP", "ACROSS_GROUPS"}[value]);
    case kBlock:
      return absl::StrCat(field, " { loop: \"", LoopName(choice.index), "\" steps: ", value, " }");
    case kPromoted:
      return absl::StrCat(field, " { name: \"", ValueName(nest, choice.index),
                          "\" promoted: ", truth, " }");
    default:
      return absl::StrCat(field, ": ", value);
  }
}

std::string ToString(Holding holding) {
  constexpr absl::string_view kNames[] = {"WORTHWHILE", "EXPENSIVE", "TINY"};
  return absl::StrCat("holding: ", kNames[static_cast<int>(holding)]);
}

std::string Differences(const PlacedNest& placed, const Plan& plan, const Plan& other) {
  // Under another holding, the values have other numbers.
  const bool is_same_nest = plan.holding == other.holding;
  std::vector<std::string> parts;
  if (!is_same_nest) parts.push_back(ToString(plan.holding));
  for (const Choice choice : ChoicesOf(placed)) {
    const int64_t value = ValueOf(plan, choice);
    if (value != ValueOf(other, choice) || (!is_same_nest && choice.kind == kPromoted))
      parts.push_back(ToString(placed.nest, choice, value));
  }
  return absl::StrJoin(parts, " ");
}

}  // namespace tilewright::tensix
