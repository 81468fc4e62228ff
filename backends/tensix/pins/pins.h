#ifndef TILEWRIGHT_BACKENDS_TENSIX_PINS_PINS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PINS_PINS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "backends/tensix/pins/choices.h"
#include "backends/tensix/pins/distribution_pin.h"
#include "backends/tensix/plan/search.h"

// What a user has decided for the planner. pins.proto explains the fields; each `place` is a line
// of the file.

namespace tilewright::tensix {

inline constexpr int kPinFormatVersion = 1;

struct KernelPin {
  struct Setting {
    Choice::Kind kind = Choice::Kind::kSplit;
    std::string name;  // Of the loop or the input, if it has one.
    int64_t value = 0;
    std::string place;
  };
  struct Memory {
    bool is_result = false;
    int number = 0;
    DistributionPin distribution;
    std::string place;
  };

  std::string name;
  std::string place;
  std::optional<int> grid_x;
  std::optional<int> grid_y;
  std::optional<Holding> holding;
  std::vector<Setting> settings;
  std::vector<Memory> memories;
  // Equal for two pins that ask the same of a plan, and empty for one that asks nothing.
  std::string fingerprint;
};

using Pins = std::vector<KernelPin>;

absl::StatusOr<Pins> ParsePins(absl::string_view text, absl::string_view file_name);

// As SearchPlans(), but the first plan keeps the pin and fits. A pin that cannot work is refused
// with the nearest choice that can.
absl::StatusOr<std::vector<RankedPlan>> PinnedPlans(const Nests& nests, const Resources& resources,
                                                    const SearchOptions& options,
                                                    const KernelPin& pin);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PINS_PINS_H_
