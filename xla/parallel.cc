#include "xla/parallel.h"

#include <sched.h>

#include <algorithm>
#include <thread>

#include "xla/worker_pool.h"

namespace tilewright {

int HostThreadCount(int requested) {
  if (requested > 0) return requested;
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

void ParallelFor(int64_t count, int threads, absl::FunctionRef<void(int64_t)> body) {
  const int64_t useful = count <= 1 ? 1 : std::min<int64_t>(HostThreadCount(threads), count);
  WorkerPool(static_cast<int>(useful)).ForEach(count, body);
}

void ParallelForRanges(int64_t count, int64_t grain, int threads,
                       absl::FunctionRef<void(int64_t, int64_t)> body) {
  grain = std::max<int64_t>(grain, 1);
  ParallelFor((count + grain - 1) / grain, threads,
              [&](int64_t piece) { body(piece * grain, std::min(count, (piece + 1) * grain)); });
}

}  // namespace tilewright
