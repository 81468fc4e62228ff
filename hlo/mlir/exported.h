#ifndef TILEWRIGHT_HLO_MLIR_EXPORTED_H_
#define TILEWRIGHT_HLO_MLIR_EXPORTED_H_

#include <optional>

#include "absl/strings/string_view.h"

namespace tilewright::mlir {

// The bytecode within what `jax.export.Exported.serialize()` gave. Nothing if it gave not `bytes`.
std::optional<absl::string_view> BytecodeOfExport(absl::string_view bytes);

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_EXPORTED_H_
