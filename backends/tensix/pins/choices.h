#ifndef TILEWRIGHT_BACKENDS_TENSIX_PINS_CHOICES_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PINS_CHOICES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "backends/tensix/plan/schedule.h"

// A plan as a list of numbers, each of which can be printed, pinned and varied by itself.

namespace tilewright::tensix {

inline constexpr absl::string_view kNoSplit = "none";
inline constexpr int64_t kDeepestBuffer = 4;

struct Choice {
  enum class Kind : uint8_t {
    kSplit,
    kMembersX,
    kMembersY,
    kGroups,
    kMulticastInGroup,
    kMulticastAcrossGroups,
    kAllSendInGroup,
    kAllSendAcrossGroups,
    kWriterMulticast,
    kWriterHelps,
    kEpilogueInDst,
    kBlock,  // `index` is the loop.
    kStreamTiles,
    kPromoted,  // `index` is the value.
    kBufferDepth,
    kDstBits,
  };

  bool operator==(const Choice&) const = default;

  Kind kind = Kind::kSplit;
  int index = 0;
};

// Its name in a pin file.
absl::string_view FieldName(Choice::Kind kind);

// All the loops that a nest runs, and those of them whose blocks a plan sets.
VarSet LoopsOf(const PlacedNest& placed);
VarSet BlockedLoops(const PlacedNest& placed);

std::vector<Choice> ChoicesOf(const PlacedNest& placed);
int64_t ValueOf(const Plan& plan, Choice choice);
// A change in the size of the groups also sets their number, to what the grid has room for.
Plan With(const PlacedNest& placed, Plan plan, Choice choice, int64_t value);
// The values that are worth trying. Not every one gives a plan that can run.
Dims Alternatives(const PlacedNest& placed, const Plan& plan, Choice choice);

// The same schedule, with no more groups and no larger blocks than it uses.
Plan Tightened(const PlacedNest& placed, Plan plan);

// As in a pin file.
std::string ToString(const Nest& nest, Choice choice, int64_t value);
std::string ToString(Holding holding);
// The choices of `plan` that differ from those of `other`, on one line.
std::string Differences(const PlacedNest& placed, const Plan& plan, const Plan& other);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PINS_CHOICES_H_
