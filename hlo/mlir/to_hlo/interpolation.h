#ifndef TILEWRIGHT_HLO_MLIR_TO_HLO_INTERPOLATION_H_
#define TILEWRIGHT_HLO_MLIR_TO_HLO_INTERPOLATION_H_

#include <vector>

#include "absl/functional/function_ref.h"

namespace tilewright::mlir {

// The shortest polynomial that follows a smooth function on [low, high] to within about `error`
// of the function's least magnitude there. Its variable runs from -1 at `low` to 1 at `high`, and
// the coefficient of the highest power comes first.
std::vector<double> Interpolate(absl::FunctionRef<long double(long double)> function, double low,
                                double high, double error);

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_TO_HLO_INTERPOLATION_H_
