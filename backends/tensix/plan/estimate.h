#ifndef TILEWRIGHT_BACKENDS_TENSIX_PLAN_ESTIMATE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PLAN_ESTIMATE_H_

#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "backends/tensix/plan/schedule.h"

namespace tilewright::tensix {

// Cycles for which each resource is busy.
struct Load {
  Load& operator+=(const Load& other);
  Load operator*(double factor) const;
  double Longest() const;
  absl::string_view Limit() const;

  double compute = 0;
  double reader = 0;
  double writer = 0;
  double dram = 0;
  double noc = 0;  // The one that carries reads and multicasts.
  double write_noc = 0;
};

struct Estimate {
  double cycles = 0;
  Load load;
};

// Predicts a plan's cycles from the device's constants, in about a microsecond. It only ranks
// plans: every time that is reported comes from the simulator.
class Estimator {
 public:
  explicit Estimator(const PlacedNest& placed);

  Estimate operator()(const Schedule& schedule) const;

 private:
  // For one tile.
  struct Transfer {
    // Whether each core works on the tiles that it holds.
    bool StaysAtHome(const Schedule& schedule) const;

    double issue = 0;
    double bytes = 0;
    bool in_l1 = false;
    double pages_together = 1;  // On one core or in one bank.
    // If each core's L1 holds `steps_at_home` whole steps of this loop.
    int home_loop = kNoVariable;
    int64_t steps_at_home = 0;
  };
  struct TileCycles {
    double In(const Schedule& schedule, int stage) const;

    double single = 0;
    double paired = 0;
    int paired_along = kNoVariable;
  };
  struct StageCosts {
    TileCycles formula;
    double finish = 0;  // For each tile of a reduction's results.
    std::vector<TileCycles> prologues;
    Transfer store;
  };
  // One run of a stage, or one arrival of a level's promoted inputs.
  struct Step {
    void AddBlocks(const Load& block, double count, bool double_buffered);

    Load load;
    Load overlapped;     // The transfers that can hide behind the stage's own computing.
    double exposed = 0;  // The time of the others: the first block in, and the last block out.
  };
  class Batch;

  TileCycles FormulaCycles(const Formula& formula, VarSet loops, const DataFormat* packed) const;
  Transfer TransferOf(const Access& access, const TileAccess& how, bool is_store) const;
  double ProductCycles(const Schedule& schedule, int stage) const;
  void AddWrites(const Schedule& schedule, int stage, Step& step) const;
  Step RunOf(const Schedule& schedule, int stage) const;

  const PlacedNest& placed_;
  const Device& device_;
  std::vector<Transfer> inputs_;  // By value.
  std::vector<StageCosts> stages_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PLAN_ESTIMATE_H_
