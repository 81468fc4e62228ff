#ifndef TILEWRIGHT_FLAGS_OPTION_TABLE_H_
#define TILEWRIGHT_FLAGS_OPTION_TABLE_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "flags/options.h"

namespace tilewright {

// A row of the one table of options, which drives parsing, --help, dumps and the manual.
struct OptionInfo {
  // The first two can change what is compiled. Dumps are written on the side, and limits only
  // decide what is refused.
  enum class Group : uint8_t { kDevice, kPasses, kDumps, kLimits };

  absl::string_view name;  // "xla_dump_to"
  Group group;
  absl::string_view value_name;  // "DIR". Empty for a switch, which needs no value.
  absl::string_view help;
  // On failure, says what a value must look like.
  absl::Status (*parse)(absl::string_view text, Options& options);
  // As `parse` takes it.
  std::string (*print)(const Options& options);
};

absl::Span<const OptionInfo> OptionTable();
const OptionInfo* FindOption(absl::string_view name);
std::vector<std::string> OptionNames();

// The rows whose values are not the defaults.
std::vector<const OptionInfo*> ChangedOptions(const Options& options);

}  // namespace tilewright

#endif  // TILEWRIGHT_FLAGS_OPTION_TABLE_H_
