#ifndef TILEWRIGHT_HLO_MLIR_BYTECODE_OP_READER_H_
#define TILEWRIGHT_HLO_MLIR_BYTECODE_OP_READER_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "hlo/mlir/ir.h"
#include "xla/limits.h"

namespace tilewright::mlir {

// Reads portable bytecode into `program`, which then points into `bytes`.
absl::Status ReadBytecode(absl::string_view bytes, absl::string_view file_name,
                          const Limits& limits, Program& program);

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_BYTECODE_OP_READER_H_
