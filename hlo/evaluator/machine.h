#ifndef TILEWRIGHT_HLO_EVALUATOR_MACHINE_H_
#define TILEWRIGHT_HLO_EVALUATOR_MACHINE_H_

#include <cstdint>
#include <map>
#include <vector>

#include "absl/numeric/int128.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/computation.h"
#include "hlo/evaluator/evaluator.h"
#include "xla/literal.h"

namespace tilewright::evaluator {

// One evaluation: it steps through computations, frees each value after its last use, and keeps
// within the limits.
class Machine {
 public:
  explicit Machine(const EvaluationOptions& options) : options_(options) {}

  // Both move from the values that they are given, so that an update may happen in place.
  absl::StatusOr<Literal> Run(const Computation& computation, absl::Span<Literal> arguments);
  absl::StatusOr<Literal> Run(const Instruction& instruction, absl::Span<Literal> operands);

  // Refuses to go on with `instruction` once the steps are used up.
  absl::Status CheckSteps(const Instruction& instruction) const;

  // The counter behind `rng`, before it advances by `delta`.
  absl::uint128 AdvanceRandomState(uint64_t delta);

 private:
  struct Use {
    int32_t slot;
    bool is_last;
  };
  // The value of a schedule's nth entry lives in slot n.
  struct Entry {
    const Instruction* instruction;
    std::vector<Use> operands;
  };
  struct Schedule {
    std::vector<Entry> entries;
    int32_t root_slot = 0;
  };

  static Schedule MakeSchedule(const Computation& computation);
  absl::StatusOr<Literal> Run(const Schedule& schedule, absl::Span<Literal> arguments);
  absl::Status CheckMemory(const Instruction& instruction);

  EvaluationOptions options_;
  std::map<const Computation*, Schedule> schedules_;
  int64_t steps_ = 0;
  int depth_ = 0;
  int64_t bytes_since_memory_check_ = 0;
  absl::uint128 random_state_ = 0x7012395;  // Where XLA's starts.
};

}  // namespace tilewright::evaluator

#endif  // TILEWRIGHT_HLO_EVALUATOR_MACHINE_H_
