#ifndef TILEWRIGHT_HLO_EVALUATOR_LAPACK_H_
#define TILEWRIGHT_HLO_EVALUATOR_LAPACK_H_

#include <optional>

#include "absl/strings/string_view.h"
#include "hlo/evaluator/operations.h"

// The LAPACK routines that jax.numpy.linalg calls in a program lowered for the CPU.

namespace tilewright::evaluator {

// Gives nothing if the operands do not fit the routine.
using LapackRoutine = std::optional<Literal> (*)(const Invocation& call);

// For a target such as "lapack_sgetrf_ffi". Null if there is none.
LapackRoutine FindLapackRoutine(absl::string_view target);

}  // namespace tilewright::evaluator

#endif  // TILEWRIGHT_HLO_EVALUATOR_LAPACK_H_
