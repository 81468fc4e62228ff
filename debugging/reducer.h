#ifndef TILEWRIGHT_DEBUGGING_REDUCER_H_
#define TILEWRIGHT_DEBUGGING_REDUCER_H_

#include "absl/functional/function_ref.h"
#include "debugging/test_case.h"

namespace tilewright {

// Shrinks a case that fails, in instructions, sizes and options, for as long as it still does.
// `fails` sees only verified modules. A case may come without arguments, and then stays so.
TestCase Reduce(TestCase test, absl::FunctionRef<bool(const TestCase&)> fails);

}  // namespace tilewright

#endif  // TILEWRIGHT_DEBUGGING_REDUCER_H_
