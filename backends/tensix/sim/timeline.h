#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_TIMELINE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_TIMELINE_H_

#include <cstdint>
#include <vector>

#include "backends/tensix/sim/profile.h"

namespace tilewright::tensix {

// One unit's account of its time: it has been busy since it started, except for its stalls.
class Timeline {
 public:
  void Start(double time, int64_t max_intervals) {
    start_ = recorded_until_ = time;
    // A stall brings the busy interval before it, and one more closes the timeline.
    room_ = (max_intervals - 1) / 2;
    is_recording_ = max_intervals > 0;
  }

  void AddStall(Stall cause, double begin, double end) {
    stalled_[static_cast<int>(cause)] += end - begin;
    if (is_recording_) Record(cause, begin, end);
  }

  // Adds this unit to the last core of the profile.
  void Finish(Unit unit, double time, KernelProfile& profile);

 private:
  void Record(Stall cause, double begin, double end);
  void RecordBusy(double until);

  bool is_recording_ = false;
  bool is_truncated_ = false;
  std::array<double, kStallCount> stalled_ = {};
  double start_ = 0;
  double recorded_until_ = 0;
  int64_t room_ = 0;
  std::vector<Interval> intervals_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_TIMELINE_H_
