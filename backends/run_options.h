#ifndef TILEWRIGHT_BACKENDS_RUN_OPTIONS_H_
#define TILEWRIGHT_BACKENDS_RUN_OPTIONS_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/evaluator/evaluator.h"
#include "xla/literal.h"

namespace tilewright {

struct Trace;

// One launch of a kernel, with values.
struct KernelRun {
  const Instruction& instruction;
  absl::Span<const Literal> operands;
  const Literal& result;
  // Names the core that wrote an element of a leaf of the result. Empty if that is not known.
  absl::FunctionRef<std::string(int64_t leaf, int64_t position)> writer_of;
};

// Differs for every pair of a --xla_rng_seed and a run that anyone is likely to meet.
inline uint64_t SeedOfRun(uint64_t seed, uint64_t run) { return seed * 0x9e3779b97f4a7c15 + run; }

struct RunOptions {
  EvaluationOptions ForEvaluator() const {
    return {host_threads, limits, watch, rng_seed.value_or(0), host};
  }

  // Keeps time without values: no tensor is allocated, and the result is the empty tuple.
  bool timing_only = false;
  int host_threads = 0;  // 0 is one for each of the host's cores.
  Limits limits = {};
  Watch watch = {};
  bool details = false;    // Adds to the report what only a page shows.
  Trace* trace = nullptr;  // Records what each core does.
  // Sees each launch, unless the program was cached or loaded. An error ends the run.
  std::function<absl::Status(const KernelRun&)> after_kernel = {};
  // Chooses the numbers that `rng` gives. Without it, each run of a program draws new ones.
  std::optional<uint64_t> rng_seed = {};
  HostChannels* host = nullptr;  // Serves `send` and `recv`. Time alone skips them.
};

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_RUN_OPTIONS_H_
