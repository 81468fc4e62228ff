#ifndef TILEWRIGHT_HLO_TEXT_PARSER_H_
#define TILEWRIGHT_HLO_TEXT_PARSER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hlo/module.h"
#include "xla/limits.h"

namespace tilewright {

// Reads HLO text, without verifying it. `file_name` only names places in errors.
absl::StatusOr<std::unique_ptr<Module>> ParseModule(absl::string_view text,
                                                    absl::string_view file_name = "<text>",
                                                    const Limits& limits = {});
// The same for a text that CleanText() has been through.
absl::StatusOr<std::unique_ptr<Module>> ParseCleanText(absl::string_view text,
                                                       absl::string_view file_name,
                                                       const Limits& limits);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_TEXT_PARSER_H_
