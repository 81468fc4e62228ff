#ifndef TILEWRIGHT_HLO_MLIR_TO_HLO_RULES_H_
#define TILEWRIGHT_HLO_MLIR_TO_HLO_RULES_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hlo/instruction.h"

// What each op becomes in HLO.

namespace tilewright::mlir {

struct Conversion;

struct Refusal {
  std::string cause;
  std::string remedy;
};

// Nothing for an op that has a rule, or that gives a program its structure.
std::optional<Refusal> RefuseIfUnknown(absl::string_view op_name);

// Converts the op as if it had that name, and returns what stands for its results.
absl::StatusOr<Operands> ApplyRule(absl::string_view op_name, Conversion& conversion);

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_TO_HLO_RULES_H_
