#ifndef TILEWRIGHT_TOOLS_MODULE_FORMATS_H_
#define TILEWRIGHT_TOOLS_MODULE_FORMATS_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hlo/module.h"
#include "hlo/module_reader.h"

// The names by which flags choose how a module is read and written.

namespace tilewright {

// Refuses a `value` of `flag` that is none of `choices`.
absl::Status CheckChoice(absl::string_view flag, absl::string_view value,
                         absl::Span<const std::string> choices);

// An empty name lets the content tell.
absl::StatusOr<ModuleFormat> InputFormatNamed(absl::string_view flag, absl::string_view name);

struct OutputFormat {
  absl::string_view name;
  absl::StatusOr<std::string> (*write)(const Module& module);
  bool is_binary = false;
};

// With an empty `name`, the format that the extension of `path` names, or else HLO text.
absl::StatusOr<const OutputFormat*> ChooseOutputFormat(absl::string_view name,
                                                       absl::string_view path);

}  // namespace tilewright

#endif  // TILEWRIGHT_TOOLS_MODULE_FORMATS_H_
