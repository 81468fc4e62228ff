#ifndef TILEWRIGHT_HLO_MLIR_TO_HLO_ENTRY_H_
#define TILEWRIGHT_HLO_MLIR_TO_HLO_ENTRY_H_

#include <memory>

#include "absl/status/statusor.h"
#include "hlo/mlir/ir.h"
#include "hlo/module.h"
#include "xla/limits.h"

namespace tilewright::mlir {

// The module whose entry is @main, or else the only public function. It has not been verified.
// `text` is what was parsed, if anything, from which errors quote.
absl::StatusOr<std::unique_ptr<Module>> ToHlo(const Program& program, absl::string_view file_name,
                                              absl::string_view text, const Limits& limits);

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_TO_HLO_ENTRY_H_
