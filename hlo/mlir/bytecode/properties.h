#ifndef TILEWRIGHT_HLO_MLIR_BYTECODE_PROPERTIES_H_
#define TILEWRIGHT_HLO_MLIR_BYTECODE_PROPERTIES_H_

#include <optional>

#include "absl/strings/string_view.h"

namespace tilewright::mlir {

// Bytecode gives an op's own attributes in the order of their names, and leaves the names out.
// These are the names, with spaces between them, for "gather_v2", "sdy.mesh" and so on. There are
// none for an op that has no attributes, or that is newer than this table.
std::optional<absl::string_view> PropertyNames(absl::string_view versioned_op);

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_BYTECODE_PROPERTIES_H_
