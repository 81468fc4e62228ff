#ifndef TILEWRIGHT_PASSES_ALGSIMP_ALGSIMP_H_
#define TILEWRIGHT_PASSES_ALGSIMP_ALGSIMP_H_

#include <memory>

#include "passes/pass.h"

namespace tilewright {

std::unique_ptr<Pass> MakeAlgebraicSimplifier();

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_ALGSIMP_ALGSIMP_H_
