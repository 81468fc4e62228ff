#ifndef TILEWRIGHT_HLO_EVALUATOR_LOOKAHEAD_H_
#define TILEWRIGHT_HLO_EVALUATOR_LOOKAHEAD_H_

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "hlo/evaluator/machine.h"

namespace tilewright::evaluator {

// Runs only the small values that steer a loop, ahead of the loop itself. An endless loop over
// large arrays would take hours to reach the limit on steps; its counter takes seconds.
class Lookahead {
 public:
  // Starts from `state`, as `machine` is about to test it. Null if large values steer the loop.
  static std::unique_ptr<Lookahead> Start(const Instruction& loop, const Literal& state,
                                          Machine& machine);

  // Goes up to `iterations` further, and refuses the loop if it will pass the limit.
  absl::Status Advance(int64_t iterations);

 private:
  using Elements = std::map<int64_t, Literal>;  // Of the loop's state, by index.

  // What a computation needs in order to steer.
  struct Slice {
    explicit Slice(const Computation& computation)
        : needed(computation.id_bound()), values(computation.id_bound()) {}

    std::vector<bool> needed;  // By id, like `values`.
    std::vector<Literal> values;
    std::vector<const Instruction*> order;
  };

  Lookahead(const Instruction& loop, Machine& machine);
  static bool Need(const Instruction& value, Slice& slice, std::vector<int64_t>& elements);
  absl::Status Run(Slice& slice);

  const Instruction& loop_;
  Machine machine_;  // Its own, so that looking ahead uses up no steps.
  Slice body_;
  Slice condition_;
  Elements state_;
  int64_t iterations_left_;
  bool has_seen_the_end_ = false;
};

}  // namespace tilewright::evaluator

#endif  // TILEWRIGHT_HLO_EVALUATOR_LOOKAHEAD_H_
