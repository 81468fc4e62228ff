#ifndef TILEWRIGHT_XLA_PARALLEL_H_
#define TILEWRIGHT_XLA_PARALLEL_H_

#include <cstdint>

#include "absl/functional/function_ref.h"

namespace tilewright {

// `requested`, or for 0 the number of cores that this process may use.
int HostThreadCount(int requested);

// Calls body(0) to body(count - 1), each once and in any order, on up to HostThreadCount(threads)
// threads, of which the caller's is one. Threads start anew for each call, which takes some tens of
// microseconds. An exception from `body`, such as std::bad_alloc, reaches the caller.
void ParallelFor(int64_t count, int threads, absl::FunctionRef<void(int64_t)> body);

// The same over [0, count) in pieces of `grain`: body(begin, end). The pieces do not depend on the
// number of threads.
void ParallelForRanges(int64_t count, int64_t grain, int threads,
                       absl::FunctionRef<void(int64_t, int64_t)> body);

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_PARALLEL_H_
