#ifndef TILEWRIGHT_HLO_CUSTOM_CALLS_H_
#define TILEWRIGHT_HLO_CUSTOM_CALLS_H_

#include <algorithm>
#include <array>

#include "absl/strings/string_view.h"

namespace tilewright {

// Whether a custom call only tells a compiler where or how to keep its operand.
inline bool IsIdentityCall(absl::string_view target) {
  constexpr auto kIdentities = std::to_array<absl::string_view>({
      "Sharding",
      "SPMDFullToShardShape",
      "SPMDShardToFullShape",
      "LayoutConstraint",
      "annotate_device_placement",
      "MoveToHost",
      "MoveToDevice",
      "xla.sdy.FuncResultSharding",
      "xla.sdy.GlobalToLocalShape",
      "xla.sdy.LocalToGlobalShape",
      "xla.sdy.PropagationBarrier",
  });
  return std::ranges::find(kIdentities, target) != kIdentities.end();
}

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_CUSTOM_CALLS_H_
