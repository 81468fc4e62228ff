#ifndef TILEWRIGHT_TESTS_PLANNER_HARNESS_H_
#define TILEWRIGHT_TESTS_PLANNER_HARNESS_H_

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "backends/tensix/runtime/client.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/planner/modules.h"

namespace tilewright::tensix {

// An error ends the test with an exception.
[[noreturn]] void Abandon(const absl::Status& status);
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) Abandon(result.status());
  return *std::move(result);
}

// In the checking mode. `kernels` is a pin file, "pins", from its second line on.
absl::StatusOr<DeviceProgram> Compile(absl::string_view text, Options options = {},
                                      absl::string_view kernels = "");

std::vector<Literal> InputsFor(absl::string_view text);

// Runs the program, and expects the evaluator's result for `text`. Returns the cycles.
int64_t ExpectRight(const DeviceProgram& program, absl::string_view text,
                    const std::vector<Literal>& arguments);
int64_t ExpectRight(const DeviceProgram& program, absl::string_view text);

// `usual`, times the environment's PLANNER_SEED_FACTOR for a longer search.
int SeedCount(int usual);

// The same numbers with any standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine_() % (high - low + 1));
  }
  bool OneIn(int64_t count) { return Between(1, count) == 1; }
  template <typename List>
  auto Among(const List& values) {
    return values[Between(0, std::ssize(values) - 1)];
  }
  // Often small, and often beside a multiple of 16.
  int64_t Size(int64_t most);

  // Modules whose sizes grow with `scale`.
  std::string Norm(int64_t scale);
  std::string Dot(int64_t scale);
  std::string Convolution(int64_t scale);
  std::string Kernel(int64_t scale);
  Options Machine();

 private:
  absl::string_view Type() { return OneIn(2) ? "f32" : "bf16"; }

  std::mt19937_64 engine_;
};

std::string Flags(const Options& options);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_TESTS_PLANNER_HARNESS_H_
