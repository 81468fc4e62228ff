#ifndef TILEWRIGHT_HLO_OPERATION_COUNT_H_
#define TILEWRIGHT_HLO_OPERATION_COUNT_H_

#include "hlo/module.h"

namespace tilewright {

struct OperationCount {
  double flops = 0;  // A term of a product is two.
  double transcendentals = 0;
};

// The arithmetic that a module asks for, as XLA's cost analysis counts it: a loop's body once, and
// of a conditional's branches the dearest. Products count the terms that meet padding too.
OperationCount CountOperations(const Module& module);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_OPERATION_COUNT_H_
