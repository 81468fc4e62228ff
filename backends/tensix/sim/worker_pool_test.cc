#include "backends/tensix/sim/worker_pool.h"

#include <new>

#include "gtest/gtest.h"

namespace tilewright::tensix {
namespace {

TEST(WorkerPoolTest, AnExceptionReachesTheCallerAndThePoolGoesOn) {
  WorkerPool pool(3);
  EXPECT_THROW(pool.ForEach(64, [](int64_t /*i*/) { throw std::bad_alloc(); }), std::bad_alloc);
  std::atomic<int64_t> sum = 0;
  pool.ForEach(64, [&](int64_t i) { sum += i; });
  EXPECT_EQ(sum.load(), 64 * 63 / 2);
}

}  // namespace
}  // namespace tilewright::tensix
