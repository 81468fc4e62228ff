#ifndef TILEWRIGHT_DEBUGGING_REDUCER_H_
#define TILEWRIGHT_DEBUGGING_REDUCER_H_

#include <optional>

#include "absl/functional/function_ref.h"
#include "debugging/test_case.h"

namespace tilewright {

using Trial = absl::FunctionRef<std::optional<Failure>(const TestCase&)>;

// Shrinks a case, in instructions, sizes and options, for as long as `trial` still finds a failure
// of the same kind, and leaves the last in `failure`. The trial sees only verified modules. A case
// may come without arguments, and then stays so.
TestCase Reduce(TestCase test, Failure& failure, Trial trial);

}  // namespace tilewright

#endif  // TILEWRIGHT_DEBUGGING_REDUCER_H_
