#ifndef TILEWRIGHT_BACKENDS_TENSIX_PLAN_ESTIMATE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PLAN_ESTIMATE_H_

#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "backends/tensix/plan/load.h"
#include "backends/tensix/plan/schedule.h"
#include "backends/tensix/plan/tile_costs.h"

namespace tilewright::tensix {

struct Estimate {
  double cycles = 0;
  Load load;
  // The part of `load.compute` that combines the members' results, or that all its members repeat.
  double all_reduce_overhead = 0;
};

// Predicts a plan's cycles from the device's constants, in about a microsecond. It only ranks
// plans: every time that is reported comes from the simulator.
class Estimator {
 public:
  explicit Estimator(const PlacedNest& placed);

  Estimate operator()(const Schedule& schedule) const;

 private:
  // One run of a stage, or one arrival of a level's promoted inputs.
  struct Activity {
    void AddBlocks(const Load& block, double count, bool double_buffered);

    Load load;
    Load overlapped;     // The transfers that can hide behind the stage's own computing.
    double exposed = 0;  // The time of the others: the first block in, and the last block out.
    double all_reduce_overhead = 0;
    double first_for_writer = 0;  // The time of the first block, if the writer fetches it.
    double first_reads = 0;       // Of `exposed`, what earlier stages could hide.
    double last_blocks = 0;       // Its computing after the reader has brought it all.
    double cover = 0;             // Another stage's computing that its transfers can hide behind.
  };
  class Batch;

  // The cycles of a product in one run.
  struct ProductTime {
    double own = 0;
    // With an epilogue in DST: those of `own` that pass beside it, and what it adds to them.
    double beside_epilogue = 0;
    double epilogue = 0;
  };

  // For each tile of the result and step of the sum, in sub-blocks of this shape.
  double StepCycles(const Stage& product, std::pair<int64_t, int64_t> shape) const;
  ProductTime TimeOfProduct(const Schedule& schedule, int stage) const;
  double PrologueCycles(const Schedule& schedule, int stage) const;
  double ExchangeCycles(const Schedule& schedule, const Stage& stage) const;
  void AddReads(const Schedule& schedule, int stage, Activity& activity) const;
  void AddWrites(const Schedule& schedule, int stage, Activity& activity) const;
  // `compute` is without what the stage's blocks and exchanges cost.
  Activity RunOf(const Schedule& schedule, int stage, double compute) const;

  const PlacedNest& placed_;
  const Device& device_;
  std::vector<TransferCost> inputs_;  // By value.
  std::vector<StageCosts> stages_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PLAN_ESTIMATE_H_
