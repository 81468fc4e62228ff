#ifndef TILEWRIGHT_HLO_EVALUATOR_EVALUATOR_H_
#define TILEWRIGHT_HLO_EVALUATOR_EVALUATOR_H_

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/computation.h"
#include "xla/literal.h"

namespace tilewright {

// The reference meaning of HLO, against which passes and backends are judged.
absl::StatusOr<Literal> Evaluate(const Computation& computation,
                                 absl::Span<const Literal> arguments);

// One instruction, given the values of its operands.
absl::StatusOr<Literal> Evaluate(const Instruction& instruction,
                                 absl::Span<const Literal> operands);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_EVALUATOR_EVALUATOR_H_
