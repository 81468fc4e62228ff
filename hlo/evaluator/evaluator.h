#ifndef TILEWRIGHT_HLO_EVALUATOR_EVALUATOR_H_
#define TILEWRIGHT_HLO_EVALUATOR_EVALUATOR_H_

#include <cstdint>
#include <functional>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/computation.h"
#include "xla/limits.h"
#include "xla/literal.h"
#include "xla/watch.h"

namespace tilewright {

class Peer;

// The host's ends of the `send` and `recv` instructions that are host transfers.
class HostChannels {
 public:
  virtual ~HostChannels() = default;

  virtual absl::Status Send(int64_t channel, const Literal& value) = 0;
  virtual absl::StatusOr<Literal> Receive(int64_t channel, const Shape& shape) = 0;
};

struct EvaluationOptions {
  int threads = 0;  // 0 is one for each of the host's cores. Results do not depend on it.
  Limits limits = {};
  Watch watch = {};
  uint64_t rng_seed = 0;         // Chooses the numbers that `rng` gives.
  HostChannels* host = nullptr;  // Without it, host transfers are refused.
  // Counts the numbers drawn, so that one run may span several evaluations. Without it, each
  // evaluation starts from the first.
  uint64_t* rng_position = nullptr;
  // May change the value of each instruction that is not part of a reducer or the like.
  std::function<void(const Instruction&, Literal&)> adjust = {};
  Peer* peer = nullptr;  // The device that evaluates, if the caller runs several.
};

// The reference meaning of HLO, against which passes and backends are judged. The module must have
// been verified.
//
// Each instruction is computed at least as precisely as its type asks, and rounded to that type,
// inside fusions too. A value with a dynamic dimension has its actual size. What cannot run here,
// such as an unknown custom call, or would not fit the host's memory is refused.
//
// An entry computation runs on all the devices of its module. Its arguments and its result are
// whole arrays even if it is partitioned. Replicas get the same arguments, and the first gives the
// result.
absl::StatusOr<Literal> Evaluate(const Computation& computation,
                                 absl::Span<const Literal> arguments,
                                 const EvaluationOptions& options = {});

// One instruction, given the values of its operands.
absl::StatusOr<Literal> Evaluate(const Instruction& instruction, absl::Span<const Literal> operands,
                                 const EvaluationOptions& options = {});

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_EVALUATOR_EVALUATOR_H_
