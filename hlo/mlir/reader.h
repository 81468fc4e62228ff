#ifndef TILEWRIGHT_HLO_MLIR_READER_H_
#define TILEWRIGHT_HLO_MLIR_READER_H_

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hlo/module.h"
#include "xla/limits.h"

// Reads StableHLO as HLO, without verifying it. `file_name` only names places in errors.

namespace tilewright {

// Whether `text`, which CleanText() has been through, opens as MLIR does.
bool IsMlirText(absl::string_view text);
// In its custom or its generic form. CleanText() has been through it.
absl::StatusOr<std::unique_ptr<Module>> ParseStableHlo(absl::string_view text,
                                                       absl::string_view file_name,
                                                       const Limits& limits = {});

// The bytes themselves if they are MLIR's bytecode, or the bytecode in a serialized `jax.export`.
std::optional<absl::string_view> FindBytecode(absl::string_view bytes);
absl::StatusOr<std::unique_ptr<Module>> ReadStableHloBytecode(absl::string_view bytecode,
                                                              absl::string_view file_name,
                                                              const Limits& limits = {});

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_MLIR_READER_H_
