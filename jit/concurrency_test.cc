// These mean most under ThreadSanitizer.

#include <atomic>
#include <future>
#include <thread>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "jit/testing.h"

namespace tilewright {
namespace {

constexpr int kThreads = 6;

void Together(absl::FunctionRef<void(int)> body) {
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int i = 0; i < kThreads; ++i) threads.emplace_back(body, i);
}

TEST(Concurrency, RequestsForOneKeyCompileOnce) {
  const Cache cache = Must(Cache::Open());
  const Compiler compiler = Tensix().WithCache(cache);
  Together([&](int i) {
    const std::string name = absl::StrCat("wide", i % 3);
    const Program program =
        Must(compiler.Compile(absl::StrReplaceAll(kEveryStep, {{"wide", name}}), "t"));
    EXPECT_THAT(Outcome(program).first, testing::HasSubstr(name));
  });
  EXPECT_EQ(cache.counters().misses, 1);
  EXPECT_EQ(cache.counters().memory_hits, kThreads - 1);
}

TEST(Concurrency, AWaiterKeepsItsDeadlineAndOutlivesACancelledCompilation) {
  const Compiler compiler = Tensix().WithCache(Must(Cache::Open()));
  std::promise<void> is_compiling;
  std::promise<void> may_fail;
  const std::jthread first([&] {
    const Watch watch = [&](const Progress& progress) {
      if (progress.doing != "optimizing") return absl::OkStatus();
      is_compiling.set_value();
      may_fail.get_future().wait();
      return absl::CancelledError("gave up");
    };
    EXPECT_THAT(compiler.Compile(kStep, "t", watch),
                Fails(absl::StatusCode::kCancelled, "gave up"));
  });
  is_compiling.get_future().wait();
  const auto is_waiting = [](const Progress& progress) {
    return progress.doing.substr(0, 7) == "waiting";
  };
  const Watch impatient = [&](const Progress& progress) {
    return is_waiting(progress) ? absl::DeadlineExceededError("late") : absl::OkStatus();
  };
  EXPECT_THAT(compiler.Compile(kStep, "t", impatient),
              Fails(absl::StatusCode::kDeadlineExceeded, "late"));
  bool has_waited = false;
  const Watch patient = [&](const Progress& progress) {
    if (is_waiting(progress) && !std::exchange(has_waited, true)) may_fail.set_value();
    return absl::OkStatus();
  };
  EXPECT_EQ(Must(compiler.Compile(kStep, "t", patient)).origin(), Program::Origin::kCompiled);
}

TEST(Concurrency, CachesShareASmallFolder) {
  const CacheOptions options = {.memory_bytes = 0, .folder = NewFolder(), .disk_bytes = 12 << 10};
  Together([&](int i) {
    const Compiler compiler = Tensix().WithCache(Must(Cache::Open(options)));
    for (int round = 0; round < 6; ++round) {
      const int n = (i + round) % 4;
      const std::string text =
          absl::StrCat("HloModule m ENTRY e { x = f32[] parameter(0) c = f32[] constant(", n,
                       ") ROOT r = f32[] add(x, c) }");
      EXPECT_EQ(Outcome(Must(compiler.Compile(text, "t"))).second, Filled(n + 1, {}));
    }
  });
}

TEST(Concurrency, RunsShareAProgramAndItsWeights) {
  const Program program = Must(Tensix().Compile(kStep, "t"));
  const Buffer weights = Must(program.Put(1, Filled(2)));
  Together([&](int i) {
    Buffer state = Must(program.Put(0, Filled(i)));
    Report report;
    for (int step = 0; step < 3; ++step)
      state = Must(program.Execute({state, weights}, {}, report))[0];
    EXPECT_EQ(Must(state.Read()), Filled(i + 6));
    EXPECT_TRUE(program.Save().ok());
    EXPECT_TRUE(program.PrintStage("plan").ok());
  });
}

TEST(Concurrency, ABufferIsDonatedOnceAndNeverSeenHalfUpdated) {
  const Program program = Must(Tensix().Compile(kStep, "t"));
  const Buffer state = Must(program.Put(0, Filled(1)));
  const Buffer weights = Must(program.Put(1, Filled(2)));
  std::atomic<int> runs = 0;
  Together([&](int i) {
    Report report;
    if (i % 2 == 1) {
      runs += program.Execute({state, weights}, {}, report).ok() ? 1 : 0;
      return;
    }
    for (absl::StatusOr<Literal> value; (value = state.Read()).ok();) EXPECT_EQ(*value, Filled(1));
  });
  EXPECT_EQ(runs, 1);
}

TEST(Concurrency, AnotherThreadCancelsALoopThatWouldNotEnd) {
  const Program program = Must(Tensix().Compile(
      absl::StrReplaceAll(kEveryStep, {{"constant(3)", "constant(2000000000)"}}), "t"));
  const Cancellation cancellation;
  std::promise<void> is_running;
  const std::jthread canceller([&] {
    is_running.get_future().wait();
    cancellation.Cancel();
  });
  int calls = 0;
  const Watch watch = [&](const Progress& progress) {
    if (++calls == 20) is_running.set_value();
    return cancellation.watch()(progress);
  };
  Report report;
  EXPECT_THAT(program.Run({Filled(1, {4})}, {.watch = watch}, report),
              Fails(absl::StatusCode::kCancelled, "simulating"));
}

}  // namespace
}  // namespace tilewright
